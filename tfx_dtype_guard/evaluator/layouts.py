"""Brings the extracts of custom extractors, in any layout that the Evaluator takes, into one: a batch of arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis.api import types
from tensorflow_model_analysis.utils import util

Extracts = dict[str, Any]

_SPARSE_OR_RAGGED = (types.SparseTensorValue, types.RaggedTensorValue)
_NO_VALUES = np.zeros(0)


def is_batch_of_arrays(value: Any, rows: int) -> bool:
    """Whether it has the layout of TFMA's own extractors, which can be checked without Python for each row."""
    if isinstance(value, Mapping):
        return all(is_batch_of_arrays(part, rows) for part in value.values())
    if isinstance(value, np.ndarray):
        return value.shape[:1] == (rows,) and not _holds_objects(value)
    return value is None or isinstance(value, (types.VarLenTensorValue, *_SPARSE_OR_RAGGED))


def stack(rows: Sequence[Any]) -> Any:
    """The batch of these rows, each of which is a dict, an array, a list, a single value or None."""
    if all(row is None for row in rows):
        return None
    if any(isinstance(row, Mapping) for row in rows):
        dicts = [row if isinstance(row, Mapping) else {} for row in rows]
        keys = dict.fromkeys(key for row in dicts for key in row)
        return {key: stack([row.get(key) for row in dicts]) for key in keys}

    values = [_as_value(row) for row in rows]
    if any(isinstance(value, _SPARSE_OR_RAGGED) for value in values):
        return util.merge_extracts([{"": value} for value in values])[""]
    if len({value.shape for value in values}) == 1:
        return np.stack(values)
    return types.VarLenTensorValue.from_dense_rows(value.ravel() for value in values)


def has_bare_values(row: Any) -> bool:
    """Whether it holds a value that is in none of TFMA's array types."""
    if isinstance(row, Mapping):
        return any(map(has_bare_values, row.values()))
    return row is not None and not isinstance(row, (np.ndarray, *_SPARSE_OR_RAGGED))


def matrix_shapes(row: Any) -> tuple[tuple[int, ...], ...]:
    """Those of its values with several axes. Rows in which they differ lose their axes when they are stacked."""
    if isinstance(row, Mapping):
        return tuple(shape for part in row.values() for shape in matrix_shapes(part))
    value = _as_value(row)
    return (value.shape,) if isinstance(value, np.ndarray) and value.ndim > 1 else ()


def _as_value(row: Any) -> Any:
    if row is None:
        return _NO_VALUES
    if isinstance(row, bytes | str):
        return np.array([row], object)
    try:
        value = util.to_tensor_value(row)
        if isinstance(value, _SPARSE_OR_RAGGED):
            return value
        return _unboxed(np.atleast_1d(value))
    except (ValueError, TypeError):  # it is no array, so only the user's own metric can read it
        boxed = np.empty(1, object)
        boxed[0] = row
        return boxed


def _unboxed(array: np.ndarray) -> np.ndarray:
    """pandas, for one, keeps numbers and arrays in arrays of objects."""
    if not _holds_objects(array):
        return array
    return np.array([item for item in array.tolist() if item is not None])


def _holds_objects(array: np.ndarray) -> bool:
    return array.dtype == object and not set(map(type, array.flat)) <= {bytes, str}
