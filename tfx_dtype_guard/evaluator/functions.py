"""Calls a model's function as the Evaluator does, and says why where that fails."""

import contextlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis.api import types
from tensorflow_model_analysis.experimental import preprocessing_functions
from tensorflow_model_analysis.utils import model_util, util

from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.examples.decode import parse_fault
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.words import batch_shape

KERAS_CALL = UnnamedFunction.KERAS_MODEL
MAX_ROW_VALUES = 20_000_000
_RETRIED = (ValueError, TypeError, RuntimeError, tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError)


class Uneven(Exception):
    """A dense input got rows of several lengths. The Evaluator goes on row by row; we go on length by length."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.lengths = lengths


class ModelFunction:
    """A signature, a layer, one of TFMA's `name@feature` functions, or (with no name) the model's default."""

    def __init__(self, model_name: str, model: Any, name: str, has_schema: bool = False) -> None:
        self._model_name, self._model, self.name = model_name, model, name
        builtin, _, feature = name.partition("@")
        self._builtin = getattr(preprocessing_functions, builtin, None) if feature else None
        if self._builtin:
            self.name, self.specs = builtin, {feature: self._builtin.input_signature[0]}
            self.exists = True
        else:
            self.specs = model_util.get_input_specs(model, name, required=False) or {}
            self.exists = model_util.get_callable(model, name, required=False) is not None
        # With no schema, whether a feature is sparse depends on the batch. A dense input must then take every row
        # dense.
        self._tries_sparse = has_schema or any(not isinstance(spec, tf.TensorSpec) for spec in self.specs.values())

    @property
    def wanted(self) -> set[str]:
        return {name for given in self.specs for name in (given, given.removesuffix("_input"))}

    def unfed(self, features: Mapping[str, Any] | set[str]) -> list[str]:
        return [name for name in self.specs if model_util.find_input_name_in_features(features, name) is None]

    def target(self, features: Mapping[str, Any] | set[str]) -> str:
        """What is called: a Keras model that can't be fed from the features gives way to its signature."""
        if self.name:
            return self.name
        if model_util.is_callable_fn(self._model) and self.specs and not self.unfed(features):
            return KERAS_CALL
        return model_util.get_default_signature_name_from_model(self._model)

    def __call__(self, features: Mapping[str, Any], rows: Rows) -> dict[str, Any]:
        """The outputs by name, sparse and ragged ones as they are."""
        name, count = self.target(features), len(rows)
        named = bool(self.specs) and not self.unfed(features)
        if not named and rows.records is None:
            raise RowError(RowFailure(FailureKind.NO_RECORDS, "", self._model_name, name))
        try:
            outputs = self._on_features(features, count, name) if named else self._call(rows.records, name)
        except Uneven:
            raise
        except Exception as error:  # the model's code can raise anything
            raise RowError(self._diagnose(error, name, features, rows), isinstance(error, _RETRIED)) from None
        for key, value in outputs.items():
            shape = getattr(value, "shape", None)
            if shape is None or not shape.rank or shape[0] != count:
                if sizes := self._batch_sizes(name) - {1}:
                    raise RowError(RowFailure(FailureKind.FIXED_BATCH_SIZE, str(min(sizes)), self._model_name, name))
                seen = f"a {type(value).__name__}" if shape is None else f"of shape {list(shape)}"
                raise RowError(
                    RowFailure(FailureKind.NO_BATCH_AXIS, seen, self._model_name, name, output=key),
                    bool(shape and shape.rank),
                )
            if isinstance(value, tf.SparseTensor) and not _in_order(value):
                raise RowError(
                    RowFailure(
                        FailureKind.RAISES, f"the sparse output `{key}` needs tf.sparse.reorder", self._model_name, name
                    )
                )
            if (shape.num_elements() or 0) > MAX_ROW_VALUES * count:
                raise RowError(
                    RowFailure(
                        FailureKind.TOO_LARGE,
                        f"`{key}` has more than {MAX_ROW_VALUES:,} values a row",
                        self._model_name,
                    )
                )
        return outputs

    def _on_features(self, features: Mapping[str, Any], count: int, name: str) -> dict[str, Any]:
        """The Evaluator passes a variable-length feature as sparse, and if that fails, row by row as dense."""
        fed = {key: _feature(features, key) for key in self.specs}
        varying = [key for key, value in fed.items() if isinstance(value, types.VarLenTensorValue)]
        if varying and self._tries_sparse:
            with contextlib.suppress(*_RETRIED):
                return self._call({key: _tensor(fed[key], spec) for key, spec in self.specs.items()}, name)
        for key in varying:
            lengths = to_column(fed[key], count).row_lengths
            if lengths.min() != lengths.max():
                raise Uneven(lengths)
            fed[key] = fed[key].values.reshape(count, lengths[0])
        outputs = self._call({key: _tensor(fed[key], spec) for key, spec in self.specs.items()}, name)
        self._tries_sparse &= not varying  # the failed try is slow
        return outputs

    def _call(self, inputs: Any, name: str) -> dict[str, Any]:
        function = self._builtin or model_util.get_callable(self._model, "" if name == KERAS_CALL else name)
        if not isinstance(inputs, dict) and len(specs := self._specs_of(name)) == 1 and name in self._model.signatures:
            inputs = dict.fromkeys(specs, inputs)  # by position, TensorFlow first spends long on wording an error
        if self._builtin:
            outputs = function(*inputs.values())
        elif isinstance(inputs, dict) and hasattr(function, "structured_input_signature"):
            outputs = function(**inputs)
        else:
            outputs = function(inputs)
        return outputs if isinstance(outputs, dict) else {name: outputs}

    def _specs_of(self, name: str) -> Mapping[str, Any]:
        if name in (self.name, KERAS_CALL):
            return self.specs
        return model_util.get_input_specs(self._model, name, required=False) or {}

    def _batch_sizes(self, name: str) -> set[int]:
        return {spec.shape[0] for spec in self._specs_of(name).values() if spec.shape.rank} - {None}

    def _diagnose(self, error: Exception, name: str, features: Mapping[str, Any], rows: Rows) -> RowFailure:
        def cause(kind: FailureKind, detail: str, *keys: str) -> RowFailure:
            return RowFailure(kind, detail, self._model_name, name, keys)

        specs = self._specs_of(name)
        takes_records = len(specs) == 1 and next(iter(specs.values())).dtype == tf.string
        unfed = self.unfed(features)
        if unfed and not takes_records:
            return cause(FailureKind.UNFED_INPUT, "", *sorted(set(unfed) & set(specs) or unfed))
        if sizes := self._batch_sizes(name) - {1}:
            return cause(FailureKind.FIXED_BATCH_SIZE, str(min(sizes)))
        for key, spec in specs.items() if not unfed else ():
            if misfit := _misfit(_feature(features, key), spec, len(rows)):
                return cause(FailureKind.INPUT_MISMATCH, misfit, key)
        if fault := parse_fault(error):
            return cause(FailureKind.PARSE_ERROR, fault[1], fault[0])
        words = without_data(
            error, repr(rows.data[:1].to_pydict()).encode() if rows.records is None else rows.records[0].numpy()
        )
        if unranked := [key for key, spec in specs.items() if spec.shape.rank is None and not unfed]:
            return cause(FailureKind.UNKNOWN_RANK, words, *unranked)
        return cause(FailureKind.RAISES, words)


def _feature(features: Mapping[str, Any], key: str) -> Any:
    return features.get(key, features.get(key.removesuffix("_input")))


def _tensor(value: Any, spec: Any) -> Any:
    """Reshaped, but not cast. TFMA's own helper would log every feature where one doesn't fit."""
    if isinstance(spec, tf.TensorSpec) and spec.shape and isinstance(value, np.ndarray):
        value = value.reshape(len(value), *(-1 if size is None else size for size in spec.shape[1:]))
    return util.to_tensorflow_tensor(value)


def _in_order(tensor: Any) -> bool:
    """The Evaluator makes every output dense, which takes ordered indices."""
    strides = np.cumprod([1, *tensor.dense_shape.numpy()[:0:-1]])[::-1]
    return bool((np.diff(tensor.indices.numpy() @ strides) > 0).all())


def _misfit(value: Any, spec: Any, count: int) -> str:
    column = to_column(value, count)
    kinds = {tf.SparseTensorSpec: "sparse", tf.RaggedTensorSpec: "ragged"}
    given = {types.VarLenTensorValue: "sparse", types.SparseTensorValue: "sparse", types.RaggedTensorValue: "ragged"}
    wanted, seen = kinds.get(type(spec), "dense"), given.get(type(value), "dense")
    if wanted != seen and not (wanted == "dense" and isinstance(value, types.VarLenTensorValue)):
        return f"is {wanted}, but the feature arrives {seen}"
    if not column.values.size:
        return "needs a value, but the feature is missing"
    if column.dtype != spec.dtype.name:
        return f"is {spec.dtype.name}, but the feature is {column.dtype}"
    row = spec.shape[1:] if spec.shape.rank else None
    if wanted == "dense" and row is not None and row.num_elements() not in (None, column.row_lengths[0]):
        return f"is {batch_shape(row)}, but the feature has another number of values"
    return ""
