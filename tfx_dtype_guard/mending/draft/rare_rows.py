"""Finds the rows in which a column leaves its usual value. With one positive in 5,000, the sample has none."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfx_dtype_guard.diagnose.other_columns import NamedColumn
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evidence.chance import MIN_TELLING_ROWS
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS, Draw, hash_rows, read_within_bound
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.mending.draft.table import Feature
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.request import CheckRequest

_LOPSIDED_SHARE = 0.15  # the few rows that lineage tries may hold no value that is rarer than this
_ROWS_PER_COLUMN = 100  # enough for a correlation
_GROUP_ROWS = 8  # odd rows, and as many others: lineage swaps the features of each of so few


@dataclass(frozen=True, kw_only=True)
class RareValues:
    """One column's rows that don't hold its usual value."""

    usual: Any = field(repr=False)
    draw: Draw = field(default_factory=Draw)
    odd_rows: int = 0
    all_rows: int = 0

    def adding(self, rows: Rows, column: Column) -> "RareValues":
        odd = rows.take(np.flatnonzero(_is_odd(column, self.usual)))
        draw = self.draw + Draw.of(odd) if len(odd) else self.draw
        return replace(self, draw=draw, odd_rows=self.odd_rows + len(odd), all_rows=self.all_rows + len(rows))

    def shares(self, column: Column) -> np.ndarray:
        """For each of the column's rows, so that the odd ones count as much as they do in all the data."""
        is_odd = _is_odd(column, self.usual)
        odd_share = self.odd_rows / self.all_rows
        return np.where(is_odd, odd_share / max(1, is_odd.sum()), (1 - odd_share) / max(1, (~is_odd).sum()))


def find_rare_values(
    request: CheckRequest, features: Iterable[Feature], outputs_for: Callable[[Rows], SampleOutputs], batch_rows: int
) -> dict[tuple[str, str], RareValues]:
    """By function and key, for the features that hardly vary in the sample. It reads the files only if some do."""
    rare = {
        (feature.function, feature.key): RareValues(usual=_commonest(feature.column.values))
        for feature in features
        if _hardly_varies(feature.column)
    }
    for rows in read_within_bound(request, batch_rows) if rare else ():
        outputs = outputs_for(rows)
        for (function, key), values in rare.items():
            tensors = outputs.outputs(function) if function else outputs.features
            rare[function, key] = values.adding(rows, outputs.column(tensors.get(key)))

    rare = {name: values for name, values in rare.items() if values.odd_rows}
    most = min(_ROWS_PER_COLUMN, max(1, min(batch_rows, SAMPLE_ROWS) // max(1, len(rare))))
    return {name: replace(values, draw=Draw.of(values.draw.rows.first(most))) for name, values in rare.items()}


def with_rare_rows(rows: Rows, rare: Iterable[RareValues]) -> Rows:
    """The rows, followed by the rare ones that they lack."""
    joined = Rows.joined([rows, *(values.draw.rows for values in rare)])
    _, firsts = np.unique(hash_rows(joined), return_index=True)
    return joined.take(np.union1d(np.arange(len(rows)), firsts))


def telling_rows(columns: Iterable[NamedColumn], row_count: int) -> Iterator[np.ndarray]:
    """Small groups of rows, in one of which each lopsided column takes a second value."""
    odd_rows: list[int] = []
    for named in columns:
        is_odd = _differs_from_commonest(named.column)
        if 0 < is_odd.mean() < _LOPSIDED_SHARE and not is_odd[odd_rows].any():
            odd_rows.append(int(is_odd.argmax()))
    ordinary = np.arange(min(_GROUP_ROWS, row_count))
    for start in range(0, len(odd_rows), _GROUP_ROWS):
        yield np.append(odd_rows[start : start + _GROUP_ROWS], ordinary)


def _hardly_varies(column: Column) -> bool:
    """Only of one value a row. A vector with a rare class has others to go by."""
    if column.row_lengths.max() != 1:
        return False
    is_odd = _is_odd(column, _commonest(column.values))
    return bool(is_odd.sum() < MIN_TELLING_ROWS and is_odd.mean() < _LOPSIDED_SHARE)


def _commonest(values: np.ndarray) -> Any:
    distinct, counts = np.unique(values, return_counts=True)
    return distinct[counts.argmax()]


def _is_odd(column: Column, usual: Any) -> np.ndarray:
    is_odd = np.zeros(len(column.row_lengths), bool)
    is_odd[column.row_of_cell[column.values.ravel() != usual]] = True
    return is_odd


def _differs_from_commonest(column: Column) -> np.ndarray:
    """For each row. Whole rows are compared, by their hashes."""
    rows = np.split(column.values.ravel(), np.cumsum(column.row_lengths)[:-1])
    hashes = np.array([hash(tuple(row) if column.is_string else row.tobytes()) for row in rows])
    return hashes != _commonest(hashes)
