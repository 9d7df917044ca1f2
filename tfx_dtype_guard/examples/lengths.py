"""Estimates the length that a model would pad each row to: its longest list, or the words of its longest text."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tfx_dtype_guard.examples.parse import ParsedFeature

WORD_BYTES = 5  # with its space
_JUDGED_BYTES = 4096  # of a string, to tell whether it is text
_MIN_PRINTABLE_SHARE = 0.7  # of a text that is not UTF-8; a JPEG has about 0.4


class _Measured(NamedTuple):
    """One feature of a batch."""

    lengths: np.ndarray
    is_float: bool

    @property
    def varies(self) -> bool:
        """Whether some rows have more values than others. One that is only missing from some doesn't vary."""
        return self.lengths.max() > self.lengths.min(initial=self.lengths.max(), where=self.lengths > 0)


def lengths_of_parsed(features: Iterable[ParsedFeature], rows: int) -> np.ndarray:
    measured = [_Measured(_measure_parsed(feature, rows), feature.values.dtype.is_floating) for feature in features]
    return _longest(measured, rows)


def lengths_of_arrow(batch: pa.RecordBatch) -> np.ndarray:
    """For columns of lists."""
    measured = [
        _Measured(_measure_column(column), pa.types.is_floating(column.type.value_type)) for column in batch.columns
    ]
    return _longest(measured, batch.num_rows)


def _longest(features: list[_Measured], rows: int) -> np.ndarray:
    """Floats of one length, such as an embedding, are hardly what gets padded where another feature varies."""
    if any(feature.varies for feature in features):
        features = [feature for feature in features if feature.varies or not feature.is_float]
    return np.max([np.ones(rows, np.int64), *(feature.lengths for feature in features)], axis=0)


def _measure_parsed(feature: ParsedFeature, rows: int) -> np.ndarray:
    counts = np.diff(np.asarray(feature.row_splits)) if feature.length is None else np.full(rows, feature.length)
    if feature.values.dtype != tf.string:
        return counts
    strings = tf.reshape(feature.values, [-1])
    return _with_words(counts, tf.strings.length(strings).numpy(), lambda position: strings[position].numpy())


def _measure_column(column: pa.Array) -> np.ndarray:
    counts = pc.list_value_length(column).fill_null(0).to_numpy()
    values = column.flatten()
    if values.type not in (pa.binary(), pa.large_binary(), pa.string(), pa.large_string()):
        return counts
    sizes = pc.binary_length(values).fill_null(0).to_numpy()
    return _with_words(counts, sizes, lambda position: values[position].as_buffer().to_pybytes())


def _with_words(counts: np.ndarray, sizes: np.ndarray, string_at: Callable[[int], bytes]) -> np.ndarray:
    """`counts` are each row's strings, and `sizes` each string's bytes. A JPEG's bytes say nothing of a length."""
    if not sizes.any() or not _is_text(string_at(int(sizes.argmax()))):
        return counts
    row_bytes = np.bincount(np.repeat(np.arange(len(counts)), counts), sizes, minlength=len(counts))
    return np.maximum(counts, row_bytes.astype(np.int64) // WORD_BYTES)


def _is_text(string: bytes) -> bool:
    """In UTF-8, or in an encoding such as Latin-1."""
    try:
        string.decode()
    except UnicodeDecodeError:
        start = np.frombuffer(string[:_JUDGED_BYTES], np.uint8)
        return bool(np.mean((start >= ord(" ")) & (start <= ord("~"))) >= _MIN_PRINTABLE_SHARE)
    return True
