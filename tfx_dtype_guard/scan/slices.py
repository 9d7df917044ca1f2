"""Counts the rows in each slice and each query, without building the slices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.counts import RowCount, merged
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.plan import Plan, Slice
from tfx_dtype_guard.evidence.scan import MAX_GROUPS, QueryId, Scan, SliceId
from tfx_dtype_guard.profiling.column import Column, strings
from tfx_dtype_guard.profiling.counting import count_rows

Features = Mapping[str, Any]  # by name, in the values that TFMA passes around


@dataclass(frozen=True)
class _Key:
    """A slicing, query or gain key, in one batch."""

    columns: list[Column]  # one from each model that transforms it, or else the raw feature
    present: np.ndarray  # a mask of the rows that have a value in any of them


_Keys = Mapping[str, _Key]


def count_slices(plan: Plan, raw: Features, transformed: Sequence[Features], record_ids: np.ndarray) -> Scan:
    """The counts of a Scan that concern slices and queries. `transformed` has the features of each model."""
    rows = len(record_ids)
    keys = {name: _find_key(name, raw, transformed, rows) for name in plan.grouping_keys}
    slice_masks = {spec: _rows_in_slice(spec, keys, rows) for spec in plan.slices}
    return Scan(
        failures=_count_not_utf8(plan, keys, record_ids),
        rows_with_key={name: count_rows(record_ids, key.present) for name, key in keys.items()},
        rows_lacking_key=_count_lacking(plan, keys, raw, record_ids),
        rows_in_slice={spec: count_rows(record_ids, mask) for spec, mask in slice_masks.items()},
        slice_sizes=_count_slice_sizes(plan, keys, slice_masks),
        query_sizes=_count_query_sizes(plan, keys),
    )


def _find_key(name: str, raw: Features, transformed: Sequence[Features], rows: int) -> _Key:
    """As in TFMA, each model's transformed feature counts, and hides the raw one."""
    values = [features[name] for features in transformed if name in features] or [raw.get(name)]
    columns = [to_column(value, rows) for value in values]
    return _Key(columns, present=np.any([column.row_lengths > 0 for column in columns], axis=0))


def _rows_in_slice(spec: Slice, keys: _Keys, rows: int) -> np.ndarray:
    """A mask of the rows that fall into any slice that the spec makes."""
    inside = np.ones(rows, bool)
    for name in spec.keys:
        inside &= keys[name].present
    for name, text in spec.values:
        inside &= np.any([_rows_with_value(column, text) for column in keys[name].columns], axis=0)
    return inside


def _rows_with_value(column: Column, text: str) -> np.ndarray:
    """TFMA reads a slice value that looks like a number as one, so it never equals a string feature."""
    value = tfma_private.slice_value(text)
    if isinstance(value, str) != column.is_string:
        return _no_rows(column)
    cells = column.values.ravel()
    if isinstance(value, str):
        is_str = cells.size and isinstance(cells[0], str)  # from a custom extractor
        return _rows_with(column, cells == np.array(value if is_str else value.encode(), object))
    if cells.dtype.kind == "f":
        cells = cells.astype(np.float64)  # TFMA compares Python's floats, among which a float32's 0.1 is not 0.1
    return _rows_with(column, cells == value)


def _count_not_utf8(plan: Plan, keys: _Keys, record_ids: np.ndarray) -> dict[RowFailure, RowCount]:
    """TFMA decodes each value of a key that it slices by."""
    failures = {}
    for name in {name for spec in plan.computed_slices for name in spec.keys}:
        not_utf8 = np.any([_rows_not_utf8(column) for column in keys[name].columns], axis=0)
        if count := count_rows(record_ids, not_utf8):
            failures[RowFailure(FailureKind.SLICE_NOT_UTF8, "", features=(name,))] = count
    return failures


def _rows_not_utf8(column: Column) -> np.ndarray:
    if not column.is_string:
        return _no_rows(column)
    try:
        strings(column.values).cast(pa.large_string())
    except pa.ArrowInvalid:  # Arrow doesn't say which, so only a faulty batch is read cell by cell
        faulty = [cell.decode(errors="ignore").encode() != cell for cell in column.values.flat]
        return _rows_with(column, np.array(faulty))
    return _no_rows(column)


def _rows_with(column: Column, cells: np.ndarray) -> np.ndarray:
    """A mask of the rows that have a true cell."""
    return np.bincount(column.row_of_cell[cells], minlength=len(column.row_lengths)) > 0


def _no_rows(column: Column) -> np.ndarray:
    return np.zeros(len(column.row_lengths), bool)


def _count_lacking(plan: Plan, keys: _Keys, raw: Features, record_ids: np.ndarray) -> dict[str, RowCount]:
    """The rows that have no gain, and those that have not exactly one value of a raw query key."""
    lacking = {name: ~keys[name].present for name in plan.gain_keys}
    for name in {metric.query_key for metric in plan.metrics if metric.query_key}:
        lacking[name] = to_column(raw.get(name), len(record_ids)).row_lengths != 1
    return {name: count_rows(record_ids, mask) for name, mask in lacking.items()}


def _count_slice_sizes(plan: Plan, keys: _Keys, slice_masks: Mapping[Slice, np.ndarray]) -> dict[SliceId, int]:
    """Counted only where TFMA could drop a small slice that a threshold needs."""
    if plan.min_slice_size <= 1 or not plan.thresholds:
        return {}
    sizes = {}
    for spec, mask in slice_masks.items():
        if spec not in plan.computed_slices:
            continue
        for value_hash, size in _count_groups([keys[name] for name in spec.keys], mask).items():
            sizes[SliceId(value_hash, spec)] = size
    return merged({}, sizes, MAX_GROUPS)


def _count_query_sizes(plan: Plan, keys: _Keys) -> dict[QueryId, int]:
    """Counted only for metrics that take a query's top k rows."""
    sizes = {}
    for name in {metric.query_key for metric in plan.metrics if metric.query_key and metric.top_k}:
        for value_hash, size in _count_groups([keys[name]], keys[name].present).items():
            sizes[QueryId(value_hash, name)] = size
    return merged({}, sizes, MAX_GROUPS)


def _count_groups(keys: Sequence[_Key], mask: np.ndarray) -> dict[int, int]:
    """Rows for each combination of the keys' values, by a hash of it, so that no feature value is kept.

    A row with several values of a key is in a group for each of them, which a join on the row gives.
    """
    table = pd.DataFrame({"row": np.flatnonzero(mask)})
    for position, key in enumerate(keys):
        cells = [
            pd.DataFrame({"row": column.row_of_cell, position: pd.util.hash_array(column.values.ravel())})
            for column in key.columns
        ]
        table = table.merge(pd.concat(cells).drop_duplicates(), on="row")
    # The row must not enter the hash. It is blanked and not dropped, since with no keys it is the only column.
    hashes = pd.util.hash_pandas_object(table.assign(row=0), index=False).to_numpy()
    groups, sizes = np.unique(hashes, return_counts=True)
    return dict(zip(groups[:MAX_GROUPS].tolist(), sizes[:MAX_GROUPS].tolist(), strict=True))
