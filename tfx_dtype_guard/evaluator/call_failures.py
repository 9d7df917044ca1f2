"""Says why a call of a model's function failed, or why the Evaluator can't use what it returned."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis.api import types

from tfx_dtype_guard.evaluator.inputs import InputSpecs, feature_for
from tfx_dtype_guard.evaluator.known_names import list_names_and_sizes
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.parse import parse_fault
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.redact import first_line, without_data
from tfx_dtype_guard.words import batch_shape

MAX_ROW_VALUES = 20_000_000  # of one output; profiling more could exhaust the memory

_PARSER_OPENINGS = ("Name: ", "Key: ", "Feature: ")  # of the errors of TensorFlow's example parsers

_LAYOUTS = {
    tf.SparseTensorSpec: "sparse",
    tf.RaggedTensorSpec: "ragged",
    types.VarLenTensorValue: "sparse",
    types.SparseTensorValue: "sparse",
    types.RaggedTensorValue: "ragged",
}


def explain_error(
    error: Exception,
    specs: InputSpecs,
    unfed: Sequence[str],
    features: Mapping[str, Any],
    rows: Rows,
    wording: Collection[str],
) -> RowFailure:
    """`unfed` are the inputs that no feature is named like. With any, the function got serialized examples.

    `wording` has the messages that are written into the model.
    """
    if unfed and not _takes_records(specs):
        return RowFailure(FailureKind.UNFED_INPUT, features=tuple(sorted(set(unfed) & set(specs) or unfed)))
    fed_specs = {} if unfed else specs
    if failure := _fixed_batch_size(specs) or _input_mismatch(fed_specs, features, len(rows)):
        return failure
    is_parsers = first_line(error).startswith(_PARSER_OPENINGS)  # another op may quote a text that looks like one
    if is_parsers and (fault := parse_fault(error)):
        feature, problem = fault
        return RowFailure(FailureKind.PARSE_ERROR, problem, features=(feature,))

    words = without_data(error, {*features, *wording, *list_names_and_sizes(specs)})
    if unranked := tuple(name for name, spec in fed_specs.items() if spec.shape.rank is None):
        return RowFailure(FailureKind.UNKNOWN_RANK, words, features=unranked)
    return RowFailure(FailureKind.RAISES, words)


def _takes_records(specs: InputSpecs) -> bool:
    return [spec.dtype for spec in specs.values()] == [tf.string]


def _fixed_batch_size(specs: InputSpecs) -> RowFailure | None:
    """A size of 1 is no fault: the Evaluator then goes row by row."""
    sizes = {spec.shape[0] for spec in specs.values() if spec.shape.rank} - {None, 1}
    return RowFailure(FailureKind.FIXED_BATCH_SIZE, str(min(sizes))) if sizes else None


def _input_mismatch(specs: InputSpecs, features: Mapping[str, Any], row_count: int) -> RowFailure | None:
    for name, spec in specs.items():
        if words := _mismatch(spec, feature_for(name, features), row_count):
            return RowFailure(FailureKind.INPUT_MISMATCH, words, features=(name,))
    return None


def _mismatch(spec: tf.TypeSpec, value: Any, row_count: int) -> str:
    """How an input differs from its feature. Empty if they fit."""
    wanted = _LAYOUTS.get(type(spec), "dense")
    given = _LAYOUTS.get(type(value), "dense")
    is_made_dense = wanted == "dense" and isinstance(value, types.VarLenTensorValue)
    if wanted != given and not is_made_dense:
        return f"is {wanted}, but the feature arrives {given}"

    column = to_column(value, row_count)
    if not column.values.size:
        return "needs a value, but the feature is missing"
    if column.dtype != spec.dtype.name:
        return f"is {spec.dtype.name}, but the feature is {column.dtype}"
    if wanted == "dense" and spec.shape.rank:
        row_shape = spec.shape[1:]
        if row_shape.num_elements() not in (None, column.row_lengths[0]):
            return f"is {batch_shape(row_shape)}, but the feature has another number of values"
    return ""


def has_axes(output: Any) -> bool:
    shape = getattr(output, "shape", None)
    return shape is not None and bool(shape.rank)


def has_batch_axis(output: Any, row_count: int) -> bool:
    return has_axes(output) and output.shape[0] == row_count


def explain_batch_axis(key: str, output: Any, specs: InputSpecs) -> RowFailure:
    """For an output that lacks one."""
    shape = getattr(output, "shape", None)
    instead = f"a {type(output).__name__}" if shape is None else f"of shape {list(shape)}"
    return _fixed_batch_size(specs) or RowFailure(FailureKind.NO_BATCH_AXIS, instead, output=key)


def unusable_output(key: str, tensor: Any, row_count: int) -> RowFailure | None:
    if isinstance(tensor, tf.SparseTensor) and not _is_ordered(tensor):
        return RowFailure(FailureKind.RAISES, f"the sparse output `{key}` needs tf.sparse.reorder")
    if (tensor.shape.num_elements() or 0) > MAX_ROW_VALUES * row_count:
        return RowFailure(FailureKind.TOO_LARGE, f"`{key}` has more than {MAX_ROW_VALUES:,} values a row")
    return None


def _is_ordered(tensor: tf.SparseTensor) -> bool:
    """The Evaluator makes every output dense, which takes indices in row-major order."""
    inner_sizes = tensor.dense_shape.numpy()[1:]
    strides = np.cumprod([1, *inner_sizes[::-1]])[::-1]
    positions = tensor.indices.numpy() @ strides
    return bool((np.diff(positions) > 0).all())
