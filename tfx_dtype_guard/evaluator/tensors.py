"""Turns the dense, variable-length, sparse and ragged values of TFMA and TensorFlow into numpy's."""

from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis.api import types
from tensorflow_model_analysis.utils import util

from tfx_dtype_guard.profiling.column import Column

_SHARED_DTYPES = (tf.float32, tf.int64)  # numpy reads these in place, with no copy


def to_column(value: Any, rows: int) -> Column:
    """A feature or an output of a batch of `rows` rows. None stands for one that no row has."""
    if value is None:
        return Column.missing(rows)
    if isinstance(value, tf.SparseTensor):
        return _variable_length(value.values.numpy(), value.indices.numpy(), rows)
    if isinstance(value, types.VarLenTensorValue):
        return _variable_length(_numbers_or_strings(value.values), value.indices, rows)
    if isinstance(value, types.SparseTensorValue):
        ordered = tf.sparse.reorder(util.to_tensorflow_tensor(value))
        return Column(tf.sparse.to_dense(ordered).numpy())
    if isinstance(value, types.RaggedTensorValue):
        value = util.to_tensorflow_tensor(value)
    if isinstance(value, tf.RaggedTensor):
        flat_rows = value.merge_dims(1, -1)
        return Column(flat_rows.values.numpy(), flat_rows.row_lengths().numpy())
    return _fixed_length(_numbers_or_strings(np.asarray(value)), rows)


def to_sparse_column(value: Any, rows: int) -> Column:
    """Like `to_column`, but a schema's sparse feature keeps only its own values. It may be millions wide."""
    if isinstance(value, types.SparseTensorValue):
        return _variable_length(_numbers_or_strings(value.values), value.indices, rows)
    return to_column(value, rows)


def _numbers_or_strings(array: np.ndarray) -> np.ndarray:
    """TensorFlow's strings are objects. Custom extractors may also give numpy's own kinds, and any other object."""
    if array.dtype.kind in "SU":
        return array.astype(object)
    if array.dtype == object and array.size and not isinstance(array.flat[0], bytes | str | None):
        return np.full(array.shape, f"<{type(array.flat[0]).__name__}>".encode(), object)  # which is no number
    return array


def _variable_length(values: np.ndarray, indices: np.ndarray, rows: int) -> Column:
    row_of_value = indices[:, 0].astype(np.int64)
    return Column(values, np.bincount(row_of_value, minlength=rows))


def _fixed_length(array: np.ndarray, rows: int) -> Column:
    if array.dtype == object and array.size and array.flat[0] is None:
        return Column.missing(rows)
    return Column(array if array.ndim > 1 else array.reshape(-1, 1))


def dense(tensor: Any) -> np.ndarray:
    """An output as the Evaluator hands it on: a sparse or ragged one is filled with zeros."""
    if isinstance(tensor, tf.SparseTensor):
        tensor = tf.sparse.to_dense(tensor)
    elif isinstance(tensor, tf.RaggedTensor):
        tensor = tensor.to_tensor()
    if tensor.dtype in _SHARED_DTYPES and tensor.shape.num_elements():
        return np.asarray(memoryview(tensor))
    return np.asarray(tensor)


def flat_values(tensor: Any) -> np.ndarray:
    """The values that an output holds, end to end, with no padding."""
    if isinstance(tensor, tf.SparseTensor):
        tensor = tensor.values
    elif isinstance(tensor, tf.RaggedTensor):
        tensor = tensor.flat_values
    return dense(tensor).ravel()
