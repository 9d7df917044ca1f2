"""Estimates the length that a model would pad each row to: its longest list, or the words of its longest text."""

import contextlib
from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tfx_dtype_guard.examples.parse import ParsedFeature

_WORD_BYTES = 5  # with its space


def lengths_of_parsed(features: Iterable[ParsedFeature], rows: int) -> np.ndarray:
    return _longest([_measure_parsed(feature, rows) for feature in features], rows)


def lengths_of_arrow(batch: pa.RecordBatch) -> np.ndarray:
    """For columns of lists."""
    return _longest([_measure_column(column) for column in batch.columns], batch.num_rows)


def _longest(by_feature: list[np.ndarray], rows: int) -> np.ndarray:
    """A long feature of one length, such as an embedding, is hardly what gets padded where another one varies."""
    varying = [lengths for lengths in by_feature if lengths.min() < lengths.max()]
    return np.max([np.ones(rows, np.int64), *(varying or by_feature)], axis=0)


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
    return np.maximum(counts, row_bytes.astype(np.int64) // _WORD_BYTES)


def _is_text(string: bytes) -> bool:
    with contextlib.suppress(UnicodeDecodeError):
        return bool(string.decode())
    return False
