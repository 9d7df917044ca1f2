"""Profiles a batch of labels, of predictions or of weights with numpy."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tfx_dtype_guard.evidence.counts import Histogram, RowCount
from tfx_dtype_guard.evidence.plan import KeyKind
from tfx_dtype_guard.evidence.profile import MAX_TEXTS, Extreme, Profile, ValueFlag
from tfx_dtype_guard.profiling.column import Column, as_numbers, strings
from tfx_dtype_guard.profiling.counting import count_rows, count_with_range, record_id_of

_SLACK = 1e-4  # for rounding in a model's arithmetic
_SUM_SLACK = 0.05  # half-precision scores and rounded soft labels add up no better


def profile(column: Column, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    parts = [_profile(values, record_ids[at], column.dtype, kind) for at, values in column.groups()]
    return sum(parts[1:], parts[0])


def _profile(values: np.ndarray, record_ids: np.ndarray, dtype: str, kind: KeyKind) -> Profile:
    everywhere = np.ones(len(record_ids), bool)
    if not values.size:
        return Profile(flags={ValueFlag.MISSING: count_rows(record_ids, everywhere)})
    seen = Profile(frozenset([dtype]), {values.shape[1:]: count_rows(record_ids, everywhere, values)})
    if dtype != "string":
        return _numbers(seen, values, record_ids, kind)
    counts = pc.value_counts(strings(values))
    first = counts.take(pc.sort_indices(counts.field("values"))[:MAX_TEXTS]).to_pylist()
    numbers = as_numbers(values)
    text = np.isnan(numbers)
    seen = replace(seen, texts={each["values"][:200]: each["counts"] for each in first})
    if not (usable := ~text.reshape(len(record_ids), -1).any(axis=1)).all():
        seen = replace(seen, flags={ValueFlag.TEXT: count_rows(record_ids, text, values)})
    return seen + _numbers(Profile(), numbers[usable], record_ids[usable], kind) if usable.any() else seen


def _numbers(seen: Profile, values: np.ndarray, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    if values.dtype.kind not in "if" or values.dtype == np.float16:
        values = values.astype(np.float64)
    flags: dict[ValueFlag, RowCount] = {}
    width = values.shape[-1]
    lowest, highest = values.argmin(), values.argmax()  # either stops at a NaN
    low, high = values.flat[lowest], values.flat[highest]
    if not (np.isfinite(low) and np.isfinite(high)):
        bad = ~np.isfinite(values)
        masked = np.isneginf(values) & (kind == "prediction" and width > 1)  # a class that the model rules out
        flags[ValueFlag.NOT_FINITE] = count_rows(record_ids, bad & ~masked, values)
        usable = ~(bad & ~masked).reshape(len(record_ids), -1).any(axis=1)
        rest = (
            _numbers(Profile(), np.nan_to_num(values[usable], neginf=-1e30), record_ids[usable], kind)
            if usable.any()
            else Profile()
        )
        return replace(seen, flags=found_flags(flags)) + rest

    if low < -_SLACK * (kind == "prediction") or high > 1 + _SLACK * (kind == "prediction"):
        slack = _SLACK * (kind == "prediction")
        outside = (values < -slack) | (values > 1 + slack)
        flags[ValueFlag.OUTSIDE_0_1] = (count_with_range if kind == "label" else count_rows)(
            record_ids, outside, values
        )
    if values.dtype.kind == "f":
        flat = values.reshape(len(record_ids), -1)
        fractional = flat[:, 0] != np.rint(flat[:, 0])
        if flat.shape[1] > 1:  # most wide rows are settled by their first cell
            fractional[~fractional] = (flat[~fractional] != np.rint(flat[~fractional])).any(axis=1)
        flags[ValueFlag.FRACTIONAL] = count_rows(record_ids, fractional, values)
    if kind == "example_weight" and low < 0:
        flags[ValueFlag.NEGATIVE] = count_rows(record_ids, values < 0, values)
    if kind == "prediction" and low < 0 and width > 1:
        ranked = np.count_nonzero(values >= 0, axis=-1)
        flags[ValueFlag.NEGATIVE] = count_with_range(record_ids, ranked < width, ranked)
    if kind == "label" and low <= 0 <= high:
        flags[ValueFlag.ZERO] = count_rows(record_ids, values == 0, values)
    if width > 1 and kind != "example_weight":
        sums = np.einsum("...k->...", values)
        flags[ValueFlag.SUM_BELOW_1] = count_rows(record_ids, sums < 1 - _SUM_SLACK, values)
        flags[ValueFlag.SUM_ABOVE_1] = count_rows(record_ids, sums > 1 + _SUM_SLACK, values)

    row_size = values[0].size
    return replace(
        seen,
        flags=found_flags(flags),
        lowest=Extreme(float(low), record_id_of(record_ids, lowest // row_size)),
        highest=Extreme(float(high), record_id_of(record_ids, highest // row_size)),
        histogram=_histogram(values, float(low), float(high)) if width == 1 else Histogram(),
    )


def found_flags(flags: Mapping[ValueFlag, RowCount]) -> dict[ValueFlag, RowCount]:
    return {mark: found for mark, found in flags.items() if found}


def _histogram(values: np.ndarray, low: float, high: float) -> Histogram:
    exponent = Histogram.exponent_for(low, high)
    first = math.floor(math.ldexp(low, -exponent))
    bins = np.floor(values.ravel().astype(np.float64) * 2.0**-exponent) - first
    return Histogram(exponent, {first + i: n for i, n in enumerate(np.bincount(bins.astype(np.int64)).tolist()) if n})
