"""One form for the dense, variable-length, sparse and ragged values that TFMA passes around."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


@dataclass(frozen=True)
class Column:
    values: np.ndarray  # [rows, ...]; or all rows' values end to end, where `lengths` is given
    lengths: np.ndarray | None = None

    @classmethod
    def missing(cls, rows: int) -> "Column":
        """A column in which no row has a value."""
        return cls(np.zeros(0), np.zeros(rows, np.int64))

    @property
    def dtype(self) -> str:
        return dtype_name(self.values)

    @property
    def row_lengths(self) -> np.ndarray:
        return np.full(len(self.values), self.values[:1].size) if self.lengths is None else self.lengths

    @property
    def row_of_cell(self) -> np.ndarray:
        lengths = self.row_lengths
        return np.repeat(np.arange(len(lengths)), lengths)

    @property
    def dense(self) -> np.ndarray | None:
        """The rows stacked, if they all have one shape."""
        groups = list(self.groups())
        return groups[0][1] if len(groups) == 1 and groups[0][1].size else None

    def groups(self) -> Iterator[tuple[Any, np.ndarray]]:
        """The rows of each shape: an index for them, and their values stacked."""
        if self.lengths is None:
            yield slice(None), self.values
            return
        starts = np.cumsum(self.lengths) - self.lengths
        for length in np.unique(self.lengths):
            at = np.flatnonzero(self.lengths == length)
            yield at, self.values[starts[at, None] + np.arange(length)]


def dtype_name(values: np.ndarray) -> str:
    return "string" if values.dtype.kind in "OSU" else values.dtype.name


def strings(values: np.ndarray) -> pa.Array:
    return pa.array(values.ravel(), pa.large_binary())


def as_ids(values: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Each string's position in the vocabulary, or -1."""
    return np.asarray(pc.index_in(strings(values), strings(vocabulary)).fill_null(-1), np.int64).reshape(values.shape)


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Strings that spell an integer as that number, which TFMA's one-hot step accepts; NaN for the others."""
    column = strings(values)
    digits = pc.if_else(pc.match_substring_regex(column, r"^-?[0-9]{1,15}$"), column, None)
    return digits.cast(pa.large_string()).cast(pa.float64()).to_numpy(zero_copy_only=False).reshape(values.shape)
