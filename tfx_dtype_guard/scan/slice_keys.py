"""Finds the features that a batch is sliced or grouped by, and the rows of each slice, as TFMA would."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.functions import Features
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.plan import Plan, Slice
from tfx_dtype_guard.profiling.column import Column


@dataclass(frozen=True)
class Key:
    """A slicing, query or gain key, in one batch."""

    columns: list[Column]  # one from each model that transforms it, or else the raw feature
    present: np.ndarray  # a mask of the rows that have a value in any of them

    @cached_property
    def hashed(self) -> pd.DataFrame:
        """A line for each distinct value of each row, with its `row` and its `hash`."""
        rows = np.concatenate([column.row_of_cell for column in self.columns])
        hashes = np.concatenate([pd.util.hash_array(column.values.ravel()) for column in self.columns])
        table = pd.DataFrame({"row": rows, "hash": hashes})
        return table.drop_duplicates() if len(table) > self.present.sum() else table


Keys = Mapping[str, Key]


def find_keys(plan: Plan, raw: Features, transformed: Sequence[Features], rows: int) -> Keys:
    """`transformed` has the features of each model."""
    return {name: _find_key(name, raw, transformed, rows) for name in plan.grouping_keys}


def _find_key(name: str, raw: Features, transformed: Sequence[Features], rows: int) -> Key:
    """As in TFMA, each model's transformed feature counts, and hides the raw one."""
    values = [features[name] for features in transformed if name in features] or [raw.get(name)]
    columns = [to_column(value, rows) for value in values]
    return Key(columns, present=np.any([column.row_lengths > 0 for column in columns], axis=0))


def rows_in_slice(spec: Slice, keys: Keys, rows: int) -> np.ndarray:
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
        return no_rows(column)
    cells = column.values.ravel()
    if isinstance(value, str):
        is_str = cells.size and isinstance(cells[0], str)  # from a custom extractor
        return rows_with(column, cells == np.array(value if is_str else value.encode(), object))
    if cells.dtype.kind == "f":
        cells = cells.astype(np.float64)  # TFMA compares Python's floats, among which a float32's 0.1 is not 0.1
    return rows_with(column, cells == value)


def rows_with(column: Column, cells: np.ndarray) -> np.ndarray:
    """A mask of the rows that have a true cell."""
    return np.bincount(column.row_of_cell[cells], minlength=len(column.row_lengths)) > 0


def no_rows(column: Column) -> np.ndarray:
    return np.zeros(len(column.row_lengths), bool)
