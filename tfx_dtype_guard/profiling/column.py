"""One form for the dense, variable-length, sparse and ragged values that TFMA passes around."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_INTEGER = r"^-?[0-9]{1,15}$"  # a float64 holds 15 digits exactly

# In UTF-8, a first byte says how many follow it.
_WHOLE_CHARACTERS = r"^([\x00-\x7f]|[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3})*$"


class RowGroup(NamedTuple):
    """The rows of a column that have one shape."""

    rows: slice | np.ndarray  # an index for them; a slice where they are all the rows, so that indexing copies nothing
    values: np.ndarray  # [rows, ...]


@dataclass(frozen=True)
class Column:
    """One feature or output, for a batch of rows. A cell is one value of one row."""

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
    def is_string(self) -> bool:
        return self.dtype == "string"

    @property
    def row_lengths(self) -> np.ndarray:
        """How many cells each row has."""
        if self.lengths is not None:
            return self.lengths
        return np.full(len(self.values), self.values[:1].size)

    @property
    def row_of_cell(self) -> np.ndarray:
        """For each of the flattened values, the row that it is in."""
        lengths = self.row_lengths
        return np.repeat(np.arange(len(lengths)), lengths)

    @property
    def dense(self) -> np.ndarray | None:
        """The rows stacked, if they all have one shape and are not empty."""
        groups = list(self.groups())
        if len(groups) != 1 or not groups[0].values.size:
            return None
        return groups[0].values

    def groups(self) -> Iterator[RowGroup]:
        """The rows of each shape, so that numpy can work on a whole group at once."""
        if self.lengths is None:
            yield RowGroup(slice(None), self.values)
            return
        starts = np.cumsum(self.lengths) - self.lengths
        for length in np.unique(self.lengths):
            rows = np.flatnonzero(self.lengths == length)
            yield RowGroup(rows, self.values[starts[rows, None] + np.arange(length)])


def dtype_name(values: np.ndarray) -> str:
    """The dtype as TensorFlow names it."""
    return "string" if values.dtype.kind in "OSU" else values.dtype.name


def strings(values: np.ndarray) -> pa.Array:
    """The flattened values as Arrow's strings, which can be searched and counted without a Python loop."""
    return pa.array(values.ravel(), pa.large_binary())


def has_broken_character(values: np.ndarray) -> np.ndarray:
    """A mask of the strings that hold a part of a UTF-8 character, as one that was cut to a length may."""
    is_whole = pc.match_substring_regex(strings(values), _WHOLE_CHARACTERS)
    return ~is_whole.to_numpy(zero_copy_only=False).reshape(values.shape)


def as_ids(values: np.ndarray, vocabulary: np.ndarray) -> np.ndarray:
    """Each string's position in the vocabulary, or -1."""
    positions = pc.index_in(strings(values), strings(vocabulary)).fill_null(-1)
    return np.asarray(positions, np.int64).reshape(values.shape)


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Strings that spell an integer as that number, which TFMA's one-hot step accepts; NaN for the others."""
    texts = strings(values)
    integers = pc.if_else(pc.match_substring_regex(texts, _INTEGER), texts, None)
    numbers = integers.cast(pa.large_string()).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False).reshape(values.shape)
