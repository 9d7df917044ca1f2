"""Makes the inputs of a signature from the sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.diagnose.targets.messages import Arrays
from tfx_dtype_guard.evaluator.tensors import dense

_MAX_ROWS = 64  # a signature with a batch size of 1 takes a call for each, on both sides
_UNKNOWN = -1  # the size of an axis, for reshape


def make_feeds(
    specs: Mapping[str, tf.TensorSpec], sample: SampleOutputs, transformed: Mapping[str, Any]
) -> list[Arrays]:
    """Batches of equal size, from rows all over the sample. Raises KeyError for an input that nothing fits."""
    inputs = {}
    for name, spec in specs.items():
        values = _find_values(name, spec, sample, transformed, is_only_input=len(specs) == 1)
        inputs[name] = values.astype(spec.dtype.as_numpy_dtype).reshape(len(sample.rows), *_row_shape(spec, values))

    rows = min(_MAX_ROWS, len(sample.rows))
    batch_size = _fixed_batch_size(specs) or rows
    batch_count = max(rows // batch_size, 1)
    picked = np.linspace(0, len(sample.rows) - 1, batch_count * batch_size).astype(int)
    batches = picked.reshape(batch_count, batch_size)
    return [{name: values[batch] for name, values in inputs.items()} for batch in batches]


def _find_values(
    name: str, spec: tf.TensorSpec, sample: SampleOutputs, transformed: Mapping[str, Any], is_only_input: bool
) -> np.ndarray:
    """A transformed feature of the input's name, or else a raw one, or else the serialized examples."""
    keys = (name, name.removesuffix("_input"))  # Keras adds the suffix to the input of a Sequential model
    choices: list[np.ndarray | None] = [dense(transformed[key]) for key in keys if key in transformed]
    choices += [sample.column(sample.features[key]).dense for key in keys if key in sample.features]
    if is_only_input and sample.rows.records is not None:
        choices.append(sample.rows.records.numpy())

    takes_strings = spec.dtype == tf.string
    for values in choices:
        if values is not None and (values.dtype == object) == takes_strings:
            return values
    raise KeyError(name)


def _row_shape(spec: tf.TensorSpec, values: np.ndarray) -> tuple[int, ...]:
    """The spec's shape of a row, or the values' own where the spec leaves more open than reshape can work out."""
    if not spec.shape.rank:
        return values.shape[1:]
    shape = tuple(_UNKNOWN if size is None else size for size in spec.shape[1:])
    return values.shape[1:] if shape.count(_UNKNOWN) > 1 else shape


def _fixed_batch_size(specs: Mapping[str, tf.TensorSpec]) -> int | None:
    for spec in specs.values():
        if spec.shape.rank and spec.shape[0]:
            return spec.shape[0]
    return None
