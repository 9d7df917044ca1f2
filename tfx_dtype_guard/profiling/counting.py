"""Counts the rows that have some property, and keeps the first few for a finding to point at.

`record_ids` is always an array of [rows, 2]: each row's file and record.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from tfx_dtype_guard.evidence.counts import MAX_SAMPLES, RecordId, RowCount, RowSample
from tfx_dtype_guard.words import clip, printable

MAX_TEXT_BYTES = 200  # kept of a string, so that a long document doesn't bloat the counts
_SHOWN_CHARACTERS = 60  # of a string, so that a sample fits on a line
_SHOWN_VALUES = 5  # of a row, likewise
_RECORD_BITS = 40  # room for 10**12 records in each of 8 million files


def count_rows(record_ids: np.ndarray, cells: np.ndarray, values: np.ndarray | None = None) -> RowCount:
    """Counts the rows that have a true cell. `values`, where given, are shown in the samples."""
    cells = cells.reshape(len(record_ids), -1)
    hits = np.flatnonzero(cells[:, 0] if cells.shape[1] == 1 else cells.any(axis=1))
    if len(hits) > 1:  # the steps of a sequence share their row's id, and count once
        starts_a_record = np.append(True, np.diff(packed(record_ids[hits])) != 0)
        hits = hits[starts_a_record]

    first_hits = hits[:MAX_SAMPLES]
    if values is None or not len(hits):
        samples = [RowSample(record_id_of(record_ids, row)) for row in first_hits]
    else:
        values = values.reshape(len(record_ids), -1)
        samples = [RowSample(record_id_of(record_ids, row), _show_row(values[row], cells[row])) for row in first_hits]
    return RowCount(len(hits), tuple(samples))


def count_all_rows(record_ids: np.ndarray, values: np.ndarray | None = None) -> RowCount:
    """Like `count_rows`, for a property that every row has."""
    return count_rows(record_ids, np.ones(len(record_ids), bool), values)


def count_with_range(record_ids: np.ndarray, cells: np.ndarray, values: np.ndarray) -> RowCount:
    """Like `count_rows`, with the lowest and the highest value among the true cells."""
    count = count_rows(record_ids, cells, values)
    if not count:
        return count
    concerned = values[cells]
    return replace(count, low=float(concerned.min()), high=float(concerned.max()))


def packed(record_ids: np.ndarray) -> np.ndarray:
    """Each record id as one integer, which numpy can compare and search."""
    return record_ids[:, 0] << _RECORD_BITS | record_ids[:, 1]


def unpacked(numbers: np.ndarray) -> np.ndarray:
    return np.stack(np.divmod(numbers, 1 << _RECORD_BITS), axis=1)


def record_id_of(record_ids: np.ndarray, row: int | np.integer) -> RecordId:
    file, record = record_ids[row].tolist()
    return RecordId(file, record)


def _show_row(values: np.ndarray, cells: np.ndarray) -> str:
    """The values of the true cells, where each value has a cell of its own; otherwise the whole row."""
    shown = values[cells] if values.shape == cells.shape else values
    parts = [_show_value(value) for value in shown[:_SHOWN_VALUES].tolist()]
    if len(shown) > _SHOWN_VALUES:
        parts.append("...")
    listed = ", ".join(parts)
    if len(shown) < len(values):
        return f"{listed} ({len(shown):,} of its {len(values):,} values)"
    return listed if len(values) == 1 else f"[{listed}]"


def _show_value(value: Any) -> str:
    if isinstance(value, bytes | str):
        return f'"{clip(printable(value[:MAX_TEXT_BYTES]), _SHOWN_CHARACTERS)}"'
    if isinstance(value, float):
        return f"{value:.6g}"
    return str(value)
