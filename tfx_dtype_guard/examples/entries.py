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
_HEADER_BYTES = 2  # a tag, and a length under 128
_EMPTY_VALUE_BYTES = 4  # two tags and two lengths: a list with nothing in it
_MORE_BYTES = 0x80  # set in each byte of a length but its last
_MAX_LENGTH_BYTES = 5
_WORD_BYTES = 4  # an entry's tag and length, then its key's, where both lengths are under 128
_SHORT_MASK = 0x80FF80FF  # of such a word, both tags and the top bit of both lengths
_SHORT_ENTRY = 0x000A000A  # what the mask leaves: each tag is that of field 1, and each length has one byte
_FEW_ROWS = 32  # for these, numpy's steps cost more than parsing each


class _Field(NamedTuple):
    """Where one field's content is, for each row."""

    start: np.ndarray
    end: np.ndarray
    is_expected: np.ndarray  # it has the first field's tag


class _Entry(NamedTuple):
    """One entry of each row."""

    end: np.ndarray
    value_bytes: np.ndarray  # with the value's tag and length
    is_regular: np.ndarray  # it starts with its key, and more follows


def count_entries(content: bytes, sizes: np.ndarray) -> np.ndarray:
    """How many features have a value in each record of `content`, or UNKNOWN. It steps through all rows at once."""
    counts = np.full(len(sizes), UNKNOWN)
    if len(content) < _WORD_BYTES:
        return counts
    data = np.frombuffer(content, np.uint8)
    words = np.ndarray(len(data) - _WORD_BYTES + 1, "<u4", content, strides=1)  # one that starts at each byte
    ends = np.cumsum(sizes)
    features = _read_field(data, ends - sizes)
    rows = np.flatnonzero(features.is_expected & (features.end == ends))
    positions, ends, so_far = features.start[rows], ends[rows], np.zeros(len(rows), np.int64)

    while len(rows) > _FEW_ROWS:
        entry = _read_short_entries(words, positions) or _read_entries(data, positions)
        so_far += entry.value_bytes > _EMPTY_VALUE_BYTES
        positions, is_regular = entry.end, entry.is_regular

        goes_on = is_regular & (positions < ends)
        if not goes_on.all():
            is_done = is_regular & (positions == ends)
            counts[rows[is_done]] = so_far[is_done]
            rows, positions, ends, so_far = rows[goes_on], positions[goes_on], ends[goes_on], so_far[goes_on]
    return counts


def _read_short_entries(words: np.ndarray, positions: np.ndarray) -> _Entry | None:
    """The usual case, in a third of the time. None unless every entry is short, and starts with its key."""
    heads = words[np.minimum(positions, len(words) - 1)]
    if not (heads & _SHORT_MASK == _SHORT_ENTRY).all():
        return None
    _, entry_bytes, _, key_bytes = heads.view(np.int8).reshape(-1, _WORD_BYTES).T
    value_bytes = entry_bytes.astype(np.int16) - key_bytes - _HEADER_BYTES
    return _Entry(positions + _HEADER_BYTES + entry_bytes, value_bytes, is_regular=value_bytes > 0)


def _read_entries(data: np.ndarray, positions: np.ndarray) -> _Entry:
    entry = _read_field(data, positions)
    key = _read_field(data, entry.start)
    value_bytes = entry.end - key.end
    return _Entry(entry.end, value_bytes, is_regular=entry.is_expected & key.is_expected & (value_bytes > 0))


def _read_field(data: np.ndarray, positions: np.ndarray) -> _Field:
    """A length has seven bits in each byte, the lowest first."""
    is_expected = data.take(positions, mode="clip") == _FIRST_FIELD
    byte = data.take(positions + 1, mode="clip")
    length = (byte & (_MORE_BYTES - 1)).astype(np.int64)
    start = positions + _HEADER_BYTES
    longer = np.flatnonzero(byte >= _MORE_BYTES)
    for shift in range(7, 7 * _MAX_LENGTH_BYTES, 7):
        if not len(longer):
            break
        byte = data.take(start[longer], mode="clip")
        length[longer] |= (byte & (_MORE_BYTES - 1)).astype(np.int64) << shift
        start[longer] += 1
        longer = longer[byte >= _MORE_BYTES]
    return _Field(start, start + length, is_expected)
