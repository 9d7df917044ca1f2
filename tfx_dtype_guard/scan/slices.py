"""Counts the rows in each slice and each query, without building the slices."""

import numpy as np
import pyarrow as pa

from tfx_dtype_guard.evaluator.functions import Features
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.profiling.column import Column, strings
from tfx_dtype_guard.profiling.counting import count_rows
from tfx_dtype_guard.scan.slice_keys import Key, Keys, no_rows, rows_in_slice, rows_with


def count_slices(plan: Plan, keys: Keys, raw: Features, record_ids: np.ndarray) -> Scan:
    """The counts of a Scan that concern slices and queries."""
    rows = len(record_ids)
    slicing_keys = {name for spec in plan.computed_slices for name in spec.features}
    return Scan(
        failures=_count_not_utf8(plan, keys, record_ids),
        rows_with_key={name: count_rows(record_ids, key.present) for name, key in keys.items()},
        rows_lacking_key=_count_lacking(plan, keys, raw, record_ids),
        rows_with_indicator={name: count_rows(record_ids, _rows_with_indicator(keys[name])) for name in slicing_keys},
        rows_in_slice={spec: count_rows(record_ids, rows_in_slice(spec, keys, rows)) for spec in plan.slices},
    )


def _rows_with_indicator(key: Key) -> np.ndarray:
    """A mask of the rows that hold a one-hot or multi-hot vector."""
    column = key.columns[0]
    is_vector = column.row_lengths > 1
    if column.is_string or not is_vector.any():
        return no_rows(column)
    return is_vector & ~rows_with(column, ~np.isin(column.values.ravel(), (0, 1)))


def _count_not_utf8(plan: Plan, keys: Keys, record_ids: np.ndarray) -> dict[RowFailure, RowCount]:
    """TFMA decodes each value of a key that it slices by."""
    failures = {}
    for name in {name for spec in plan.computed_slices for name in spec.keys}:
        not_utf8 = np.any([_rows_not_utf8(column) for column in keys[name].columns], axis=0)
        if count := count_rows(record_ids, not_utf8):
            failures[RowFailure(FailureKind.SLICE_NOT_UTF8, "", features=(name,))] = count
    return failures


def _rows_not_utf8(column: Column) -> np.ndarray:
    if not column.is_string:
        return no_rows(column)
    try:
        strings(column.values).cast(pa.large_string())
    except pa.ArrowInvalid:  # Arrow doesn't say which, so only a faulty batch is read cell by cell
        faulty = [cell.decode(errors="ignore").encode() != cell for cell in column.values.flat]
        return rows_with(column, np.array(faulty))
    return no_rows(column)


def _count_lacking(plan: Plan, keys: Keys, raw: Features, record_ids: np.ndarray) -> dict[str, RowCount]:
    """The rows that have no gain, and those that have not exactly one value of a raw query key."""
    lacking = {name: ~keys[name].present for name in plan.gain_keys}
    for name in {metric.query_key for metric in plan.metrics if metric.query_key}:
        lacking[name] = to_column(raw.get(name), len(record_ids)).row_lengths != 1
    return {name: count_rows(record_ids, mask) for name, mask in lacking.items()}
