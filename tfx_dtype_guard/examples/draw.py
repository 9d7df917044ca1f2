"""Draws rows by a hash of their content, so that every order and sharding of the same rows gives the same ones."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tfx_dtype_guard import files
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, Rows
from tfx_dtype_guard.examples.units import Unit, read_unit
from tfx_dtype_guard.request import CheckRequest

SAMPLE_ROWS = 1000  # enough for a correlation, and quick to call any function on

# A pass that only reads stops at these, which keeps an early verdict to seconds.
MAX_READ_BYTES = 256 << 20
MAX_READ_FILES = 200

_HASH_RANGE = 2**63 - 1


def _no_numbers() -> np.ndarray:
    return np.zeros(0, np.int64)


@dataclass(frozen=True)
class Draw:
    """The distinct rows with the smallest hashes, in that order. Two draws add up to the draw of all their rows."""

    rows: Rows = field(default_factory=lambda: Rows.of({}), repr=False)
    hashes: np.ndarray = field(default_factory=_no_numbers)
    counts: np.ndarray = field(default_factory=_no_numbers)  # how often each row was seen

    @classmethod
    def of(cls, rows: Rows) -> "Draw":
        return cls._smallest(rows, hash_rows(rows), np.ones(len(rows), np.int64))

    def __add__(self, other: "Draw") -> "Draw":
        if not len(self.rows) or not len(other.rows):
            return self if len(self.rows) else other
        rows = Rows.joined([self.rows, other.rows])
        return self._smallest(rows, np.append(self.hashes, other.hashes), np.append(self.counts, other.counts))

    @classmethod
    def _smallest(cls, rows: Rows, hashes: np.ndarray, counts: np.ndarray) -> "Draw":
        drawn = _find_smallest(hashes)
        distinct, first_seen, groups = np.unique(hashes[drawn], return_index=True, return_inverse=True)
        positions = drawn[first_seen]
        totals = np.bincount(groups, counts[drawn]).astype(np.int64)
        # The row that crosses the bound stays. If it went, a later merge could put rows in its place.
        sizes = rows.sizes[positions]
        kept = np.count_nonzero(np.cumsum(sizes) - sizes <= MAX_BATCH_BYTES)
        return cls(rows.take(positions[:kept]), distinct[:kept], totals[:kept])


def _find_smallest(hashes: np.ndarray) -> np.ndarray:
    """The positions of the sample's hashes, with their repeats. `np.unique` would take five times as long."""
    ordered = np.sort(hashes)
    later_distinct = ordered[1:][ordered[1:] != ordered[:-1]]
    if len(later_distinct) < SAMPLE_ROWS:
        return np.arange(len(hashes))
    return np.flatnonzero(hashes < later_distinct[SAMPLE_ROWS - 1])


def draw_by_reading(request: CheckRequest, batch_rows: int) -> Draw:
    return sum(map(Draw.of, read_within_bound(request, batch_rows)), Draw())


def read_within_bound(request: CheckRequest, batch_rows: int) -> Iterator[Rows]:
    """All rows where they fit `MAX_READ_BYTES`, and otherwise an equal share of each file."""
    file_count = len(request.files)
    spread = np.linspace(0, file_count - 1, min(file_count, MAX_READ_FILES)).astype(int).tolist()
    pending = sorted(spread, key=lambda index: -files.size(request.files[index]))
    bytes_left = MAX_READ_BYTES
    while pending:  # the smallest file first, so that larger ones get what it doesn't use
        share = bytes_left // len(pending)
        bytes_read = 0
        # A full scan reports damage, once the error that ended this check is mended.
        for rows in read_unit(request, Unit((pending.pop(),)), batch_rows, on_damage=lambda error: None):
            yield rows
            bytes_read += int(rows.sizes.sum())
            if bytes_read > share:
                break
        bytes_left -= min(bytes_read, share)


def share_of(rows: Rows, share: float) -> Rows:
    """Those that fall into the first so large a share of all possible hashes."""
    return rows.take(np.flatnonzero(hash_rows(rows) % _HASH_RANGE < share * _HASH_RANGE))


def hash_rows(rows: Rows) -> np.ndarray:
    """A number for each row that is the same in every process."""
    if rows.records is not None:
        return tf.strings.to_hash_bucket_fast(rows.records, _HASH_RANGE).numpy()
    hashes = np.zeros(len(rows), np.uint64)
    for name in sorted(rows.data.column_names):
        hashes = pd.util.hash_array(hashes + _hash_column(rows.data[name].combine_chunks()))
    return hashes.view(np.int64)


def _hash_column(column: pa.Array) -> np.ndarray:
    hashes = np.zeros(len(column), np.uint64)
    if not pa.types.is_nested(column.type):
        return pd.util.hash_array(column.to_numpy(zero_copy_only=False))
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):  # the Evaluator drops other columns
        row_of_cell = pc.list_parent_indices(column).to_numpy()
        place_in_row = np.arange(len(row_of_cell)) - np.searchsorted(row_of_cell, row_of_cell)
        cells = pd.util.hash_array(_hash_column(column.flatten()) + place_in_row.astype(np.uint64))
        np.add.at(hashes, row_of_cell, cells)
    return hashes
