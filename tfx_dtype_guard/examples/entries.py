"""Counts the features of serialized tf.Examples, without parsing them.

TensorFlow's parser is fast, but sees only the features that it is told of. Arrow's decoder sees all, in five times the
time. This count shows which rows have more than the parser saw, so that only those need the decoder.

An Example is one field, `features`, which holds an entry for each feature: its key, then its value. Each of these is a
tag of one byte, a length, and that many bytes.
"""

from typing import NamedTuple

import numpy as np

UNKNOWN = -1  # the count of a row that is laid out in another way, or is no example

_FIRST_FIELD = 0x0A  # the tag of `features`, of an entry, and of its key
_SECOND_FIELD = 0x12  # the tag of its value
_EMPTY_VALUE_BYTES = 4  # two tags and two lengths: a list with nothing in it
_MORE_BYTES = 0x80  # set in each byte of a length but its last
_MAX_LENGTH_BYTES = 5
_FEW_ROWS = 32  # for these, numpy's steps cost more than parsing each


class _Field(NamedTuple):
    """Where one field's content is, for each row."""

    start: np.ndarray
    end: np.ndarray
    is_expected: np.ndarray  # it has the first field's tag


def count_entries(content: bytes, sizes: np.ndarray) -> np.ndarray:
    """How many features have a value in each record of `content`, or UNKNOWN. It steps through all rows at once."""
    counts = np.full(len(sizes), UNKNOWN)
    if not content:
        return counts
    data = np.frombuffer(content, np.uint8)
    ends = np.cumsum(sizes)
    features = _read_field(data, ends - sizes)
    rows = np.flatnonzero(features.is_expected & (features.end == ends))
    positions, ends, so_far = features.start[rows], ends[rows], np.zeros(len(rows), np.int64)

    while len(rows) > _FEW_ROWS:
        entry = _read_field(data, positions)
        key = _read_field(data, entry.start)
        has_value = data.take(key.end, mode="clip") == _SECOND_FIELD
        is_regular = entry.is_expected & key.is_expected & has_value & (key.end < entry.end)
        so_far += entry.end - key.end > _EMPTY_VALUE_BYTES
        positions = entry.end

        goes_on = is_regular & (positions < ends)
        if not goes_on.all():
            is_done = is_regular & (positions == ends)
            counts[rows[is_done]] = so_far[is_done]
            rows, positions, ends, so_far = rows[goes_on], positions[goes_on], ends[goes_on], so_far[goes_on]
    return counts


def _read_field(data: np.ndarray, positions: np.ndarray) -> _Field:
    """A length has seven bits in each byte, the lowest first."""
    is_expected = data.take(positions, mode="clip") == _FIRST_FIELD
    byte = data.take(positions + 1, mode="clip")
    length = (byte & (_MORE_BYTES - 1)).astype(np.int64)
    start = positions + 2
    longer = np.flatnonzero(byte >= _MORE_BYTES)
    for shift in range(7, 7 * _MAX_LENGTH_BYTES, 7):
        if not len(longer):
            break
        byte = data.take(start[longer], mode="clip")
        length[longer] |= (byte & (_MORE_BYTES - 1)).astype(np.int64) << shift
        start[longer] += 1
        longer = longer[byte >= _MORE_BYTES]
    return _Field(start, start + length, is_expected)
