"""Profiles a batch of labels, of predictions or of weights.

Rows that are empty, are text or are not finite get their flag here. The flags of the others are in `flags.py`.
"""

import math
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from tfx_dtype_guard.evidence.counts import Histogram
from tfx_dtype_guard.evidence.plan import KeyKind
from tfx_dtype_guard.evidence.profile import MAX_TEXTS, Extreme, Profile, ValueFlag
from tfx_dtype_guard.profiling.column import Column, as_numbers, dtype_name, has_broken_character, strings
from tfx_dtype_guard.profiling.counting import MAX_TEXT_BYTES, count_all_rows, count_rows, record_id_of
from tfx_dtype_guard.profiling.flags import Numbers, count_flags, drop_empty

_RULED_OUT_SCORE = -1e30  # stands for -inf: below any real score, yet a row of them has a finite sum in float32
_WIDE_ROW = 256  # argmin copies all of a tensor's read-only values, which then costs more than a pass for each row


def profile(column: Column, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    """The statistics of one column. `kind` decides which flags are counted."""
    first, *others = [_profile_group(group.values, record_ids[group.rows], kind) for group in column.groups()]
    return sum(others, first)


def _profile_group(values: np.ndarray, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    """Profiles rows of one shape."""
    if not values.size:
        return Profile(flags={ValueFlag.MISSING: count_all_rows(record_ids)})
    dtype = dtype_name(values)
    if dtype == "string":
        content = _profile_strings(values, record_ids, kind)
    else:
        content = _profile_numbers(values, record_ids, kind)
    shapes = {values.shape[1:]: count_all_rows(record_ids, values)}
    return replace(content, dtypes=frozenset([dtype]), shapes=shapes)


def _profile_strings(values: np.ndarray, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    """Rows whose strings all spell integers are profiled as numbers too."""
    numbers = as_numbers(values)
    is_text = np.isnan(numbers)
    flags = {
        ValueFlag.TEXT: count_rows(record_ids, is_text, values),
        ValueFlag.BROKEN_UTF8: count_rows(record_ids, has_broken_character(values), values),
    }
    as_text = Profile(flags=drop_empty(flags), texts=_count_texts(values), has_str=isinstance(values.flat[0], str))

    numeric_rows = _rows_without(is_text, record_ids)
    if not numeric_rows.any():
        return as_text
    return as_text + _profile_numbers(numbers[numeric_rows], record_ids[numeric_rows], kind)


def _count_texts(values: np.ndarray) -> dict[bytes, int]:
    """Counts the strings that sort first. Those, unlike the commonest, are the same in any order of merging."""
    counts = pc.value_counts(strings(values))
    first = pc.sort_indices(counts.field("values"))[:MAX_TEXTS]
    return {entry["values"][:MAX_TEXT_BYTES]: entry["counts"] for entry in counts.take(first).to_pylist()}


def _profile_numbers(values: np.ndarray, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    if values.dtype.kind not in "if" or values.dtype == np.float16:  # bools, unsigned and half floats sum badly
        values = values.astype(np.float64)

    # argmin and argmax stop at a NaN, so the extremes also tell whether every value is finite.
    by_row = values.reshape(len(record_ids), -1)
    is_wide = by_row.shape[1] >= _WIDE_ROW
    lows, highs = (by_row.min(axis=1), by_row.max(axis=1)) if is_wide else (by_row, by_row)
    lowest = _extreme_at(lows.argmin(), lows, record_ids)
    highest = _extreme_at(highs.argmax(), highs, record_ids)
    if not (math.isfinite(lowest.value) and math.isfinite(highest.value)):
        return _profile_not_finite(values, record_ids, kind)

    numbers = Numbers(kind=kind, values=values, record_ids=record_ids, low=lowest.value, high=highest.value)
    return Profile(flags=count_flags(numbers), lowest=lowest, highest=highest, histogram=_make_histogram(numbers))


def _profile_not_finite(values: np.ndarray, record_ids: np.ndarray, kind: KeyKind) -> Profile:
    """Flags the rows with a NaN or an infinity, and profiles the others."""
    not_finite = ~np.isfinite(values)
    if kind == "prediction" and values.shape[-1] > 1:
        not_finite &= ~np.isneginf(values)  # the score of a class that the model rules out
    flags = {ValueFlag.NOT_FINITE: count_rows(record_ids, not_finite, values)}
    if kind == "prediction":
        flags[ValueFlag.NAN] = count_rows(record_ids, np.isnan(values))
    flagged = Profile(flags=drop_empty(flags))

    sound_rows = _rows_without(not_finite, record_ids)
    if not sound_rows.any():
        return flagged
    finite = np.nan_to_num(values[sound_rows], neginf=_RULED_OUT_SCORE)
    return flagged + _profile_numbers(finite, record_ids[sound_rows], kind)


def _rows_without(cells: np.ndarray, record_ids: np.ndarray) -> np.ndarray:
    """A mask of the rows that have no true cell."""
    return np.logical_not(cells.reshape(len(record_ids), -1).any(axis=1))


def _extreme_at(cell: np.integer, values: np.ndarray, record_ids: np.ndarray) -> Extreme:
    row = cell // values[0].size
    return Extreme(float(values.flat[cell]), record_id_of(record_ids, row))


def _make_histogram(numbers: Numbers) -> Histogram:
    if numbers.width > 1:  # vectors are drawn by class
        return Histogram()
    exponent = Histogram.exponent_for(numbers.low, numbers.high)
    first_bin = math.floor(math.ldexp(numbers.low, -exponent))
    bins = np.floor(numbers.values.ravel().astype(np.float64) * 2.0**-exponent) - first_bin
    counts = np.bincount(bins.astype(np.int64)).tolist()
    return Histogram(exponent, {index: count for index, count in enumerate(counts, first_bin) if count})
