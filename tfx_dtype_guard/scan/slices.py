"""Counts the rows in each slice and each query, without building the slices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.functions import Features
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.groups import Grouping, groupings
from tfx_dtype_guard.evidence.plan import OutputKey, Plan, Slice
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.profiling.column import Column, strings
from tfx_dtype_guard.profiling.counting import count_rows
from tfx_dtype_guard.profiling.groups import GroupTable

Weights = Mapping[OutputKey, Column]


@dataclass(frozen=True)
class _Key:
    """A slicing, query or gain key, in one batch."""

    columns: list[Column]  # one from each model that transforms it, or else the raw feature
    present: np.ndarray  # a mask of the rows that have a value in any of them


_Keys = Mapping[str, _Key]


def count_slices(
    plan: Plan, raw: Features, transformed: Sequence[Features], weights: Weights, record_ids: np.ndarray
) -> tuple[Scan, dict[Grouping, GroupTable]]:
    """The counts of a Scan that concern slices and queries, and the tables of their groups.

    `transformed` has the features of each model.
    """
    rows = len(record_ids)
    keys = {name: _find_key(name, raw, transformed, rows) for name in plan.grouping_keys}
    in_slice = {spec: _rows_in_slice(spec, keys, rows) for spec in plan.slices}
    scan = Scan(
        failures=_count_not_utf8(plan, keys, record_ids),
        rows_with_key={name: count_rows(record_ids, key.present) for name, key in keys.items()},
        rows_lacking_key=_count_lacking(plan, keys, raw, record_ids),
        rows_in_slice={spec: count_rows(record_ids, mask) for spec, mask in in_slice.items()},
    )
    tables = {grouping: _tabulate(grouping, keys, in_slice, weights, record_ids) for grouping in groupings(plan)}
    return scan, {grouping: table for grouping, table in tables.items() if table}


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


def _tabulate(
    grouping: Grouping, keys: _Keys, in_slice: Mapping[Slice, np.ndarray], weights: Weights, record_ids: np.ndarray
) -> GroupTable | None:
    """None where no row is in a group, or where the weights have a fault that another rule reports."""
    if isinstance(grouping.by, Slice):
        rows, hashes = _find_groups([keys[name] for name in grouping.by.keys], in_slice[grouping.by])
    else:
        rows, hashes = _find_groups([keys[grouping.by]], keys[grouping.by].present)
    row_weights = np.ones(len(record_ids))
    if grouping.weights_of is not None:
        column = weights[grouping.weights_of]
        if column.is_string or column.dense is None:
            return None
        row_weights = column.dense
    if not len(rows):
        return None
    return GroupTable.of_rows(hashes, record_ids[rows], row_weights.reshape(len(record_ids), -1)[rows])


def _find_groups(keys: Sequence[_Key], mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows, each with a hash of its values of the keys, so that no feature value is kept.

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
    return table["row"].to_numpy(), hashes
