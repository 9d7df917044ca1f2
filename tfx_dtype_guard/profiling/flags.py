"""Counts the rows that have each ValueFlag of finite numbers.

A new flag is one function here, and one line in `count_flags`. Where `low` and `high` show that no row can have
the flag, the function returns before it reads the values.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.plan import KeyKind
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.profiling.counting import count_rows, count_with_range

_SCORE_SLACK = 1e-4  # for rounding in a model's arithmetic
_SUM_SLACK = 0.05  # half-precision scores and rounded soft labels add up no better


@dataclass(frozen=True, kw_only=True)
class Numbers:
    """Rows of one shape, whose values are all finite."""

    kind: KeyKind
    values: np.ndarray  # [rows, ..., width]
    record_ids: np.ndarray
    low: float
    high: float

    @property
    def width(self) -> int:
        return self.values.shape[-1]


def count_flags(numbers: Numbers) -> dict[ValueFlag, RowCount]:
    """The flags that some row has."""
    counts = {
        ValueFlag.OUTSIDE_0_1: _count_outside_0_1(numbers),
        ValueFlag.FRACTIONAL: _count_fractional(numbers),
        ValueFlag.NEGATIVE: _count_negative(numbers),
        ValueFlag.NEGATIVE_SCORES: _count_negative_scores(numbers),
        ValueFlag.ZERO: _count_zero(numbers),
        **_count_wrong_sums(numbers),
    }
    return drop_empty(counts)


def drop_empty(counts: Mapping[ValueFlag, RowCount]) -> dict[ValueFlag, RowCount]:
    """A Profile holds only flags that some row has, since it takes a witness from each."""
    return {flag: count for flag, count in counts.items() if count}


def _count_outside_0_1(numbers: Numbers) -> RowCount:
    slack = _SCORE_SLACK if numbers.kind == "prediction" else 0
    if numbers.low >= -slack and numbers.high <= 1 + slack:
        return RowCount()
    outside = (numbers.values < -slack) | (numbers.values > 1 + slack)
    if numbers.kind == "label":
        return count_with_range(numbers.record_ids, outside, numbers.values)
    return count_rows(numbers.record_ids, outside, numbers.values)


def _count_fractional(numbers: Numbers) -> RowCount:
    if numbers.values.dtype.kind != "f":
        return RowCount()
    rows = numbers.values.reshape(len(numbers.record_ids), -1)
    fractional = rows[:, 0] != np.rint(rows[:, 0])
    if rows.shape[1] > 1:  # most wide rows are settled by their first cell, so only the others are read whole
        unsettled = rows[~fractional]
        fractional[~fractional] = (unsettled != np.rint(unsettled)).any(axis=1)
    return count_rows(numbers.record_ids, fractional, numbers.values)


def _count_negative(numbers: Numbers) -> RowCount:
    if numbers.kind != "example_weight" or numbers.low >= 0:
        return RowCount()
    return count_rows(numbers.record_ids, numbers.values < 0, numbers.values)


def _count_negative_scores(numbers: Numbers) -> RowCount:
    if numbers.kind != "prediction" or numbers.width == 1 or numbers.low >= 0:
        return RowCount()
    not_negative = np.count_nonzero(numbers.values >= 0, axis=-1)
    return count_with_range(numbers.record_ids, not_negative < numbers.width, not_negative)


def _count_zero(numbers: Numbers) -> RowCount:
    if numbers.kind != "label" or numbers.low > 0 or numbers.high < 0:
        return RowCount()
    return count_rows(numbers.record_ids, numbers.values == 0, numbers.values)


def _count_wrong_sums(numbers: Numbers) -> dict[ValueFlag, RowCount]:
    if numbers.width == 1 or numbers.kind == "example_weight":
        return {}
    sums = np.einsum("...k->...", numbers.values)  # faster than sum() over a short last axis
    return {
        ValueFlag.SUM_BELOW_1: count_rows(numbers.record_ids, sums < 1 - _SUM_SLACK, numbers.values),
        ValueFlag.SUM_ABOVE_1: count_rows(numbers.record_ids, sums > 1 + _SUM_SLACK, numbers.values),
    }
