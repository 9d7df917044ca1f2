"""Counts the rows in each slice, without building the slices."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.counts import merged
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.plan import Plan, Slice
from tfx_dtype_guard.evidence.scan import MAX_GROUPS, QueryId, Scan, SliceId
from tfx_dtype_guard.profiling.column import Column, strings
from tfx_dtype_guard.profiling.counting import count_rows


def count_slices(
    plan: Plan, raw: Mapping[str, Any], transformed: Sequence[Mapping[str, Any]], record_ids: np.ndarray
) -> Scan:
    rows = len(record_ids)
    # Each model's transformed feature counts, and hides the raw one.
    columns = {
        key: [to_column(value, rows) for value in [each[key] for each in transformed if key in each] or [raw.get(key)]]
        for key in plan.grouping_keys
    }
    present = {key: np.any([column.row_lengths > 0 for column in found], axis=0) for key, found in columns.items()}
    slices, sizes, failures = {}, {}, {}
    for each in plan.slices:
        inside = np.ones(rows, bool)
        for key in each.keys:
            inside &= present[key]
        for key, value in each.values:
            inside &= np.any([_has(column, value) for column in columns[key]], axis=0)
        slices[each] = count_rows(record_ids, inside)
        if plan.min_slice_size > 1 and plan.thresholds and each in plan.computed_slices:
            sizes.update({SliceId(hashed, each): size for hashed, size in _sizes(each, columns, inside).items()})
    for key in {key for each in plan.computed_slices for key in each.keys}:
        if found := count_rows(record_ids, np.any([_not_utf8(column) for column in columns[key]], axis=0)):
            failures[RowFailure(FailureKind.SLICE_NOT_UTF8, "", features=(key,))] = found
    queries = {metric.query_key for metric in plan.metrics} - {""}
    uneven = {key: ~present[key] for key in plan.gain_keys}
    uneven |= {key: to_column(raw.get(key), rows).row_lengths != 1 for key in queries}
    ranked = {metric.query_key for metric in plan.metrics if metric.top_k} - {""}
    query_sizes = {
        QueryId(hashed, key): size
        for key in ranked
        for hashed, size in _sizes(Slice((key,)), columns, present[key]).items()
    }
    return Scan(
        failures=failures,
        rows_with_key={key: count_rows(record_ids, has) for key, has in present.items()},
        rows_lacking_key={key: count_rows(record_ids, lacking) for key, lacking in uneven.items()},
        query_sizes=merged({}, query_sizes, MAX_GROUPS),
        rows_in_slice=slices,
        slice_sizes=merged({}, sizes, MAX_GROUPS),
    )


def _rows_with(column: Column, cells: np.ndarray) -> np.ndarray:
    return np.bincount(column.row_of_cell[cells], minlength=len(column.row_lengths)) > 0


def _has(column: Column, text: str) -> np.ndarray:
    """TFMA reads a slice value that looks like a number as one, so it never equals a string feature."""
    value, cells = tfma_private.slice_value(text), column.values.ravel()
    if isinstance(value, str) != (column.dtype == "string"):
        return np.zeros(len(column.row_lengths), bool)
    if isinstance(value, str):
        return _rows_with(column, cells == np.array(value.encode(), object))
    return _rows_with(column, (cells.astype(np.float64) if cells.dtype.kind == "f" else cells) == value)


def _not_utf8(column: Column) -> np.ndarray:
    try:
        if column.dtype == "string":
            strings(column.values).cast(pa.large_string())
        return np.zeros(len(column.row_lengths), bool)
    except pa.ArrowInvalid:
        return _rows_with(
            column, np.array([cell.decode(errors="ignore").encode() != cell for cell in column.values.flat])
        )


def _sizes(each: Slice, columns: Mapping[str, list[Column]], inside: np.ndarray) -> dict[int, int]:
    """Rows for each combination of the slice's keys, by a hash of it, so that no feature value is kept."""
    table = pd.DataFrame({"row": np.flatnonzero(inside)})
    for i, key in enumerate(each.keys):
        cells = [pd.DataFrame({"row": c.row_of_cell, i: _hashes(c)}) for c in columns[key]]
        table = table.merge(pd.concat(cells).drop_duplicates(), on="row")
    hashes = pd.util.hash_pandas_object(table.assign(row=0), index=False).to_numpy()
    values, counts = np.unique(hashes, return_counts=True)
    return dict(zip(values[:MAX_GROUPS].tolist(), counts.tolist(), strict=False))


def _hashes(column: Column) -> np.ndarray:
    return pd.util.hash_array(column.values.ravel())
