"""Calls a function of a model as the Evaluator does.

It follows TFMA's DoFn and doesn't run it. That would hide sparse outputs, convert every feature, and put whole records
into its errors.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis.api import types
from tensorflow_model_analysis.experimental import preprocessing_functions
from tensorflow_model_analysis.utils import model_util, util

from tfx_dtype_guard.evaluator import call_failures
from tfx_dtype_guard.evaluator.inputs import InputSpecs, feature_for, feature_names, unfed_inputs
from tfx_dtype_guard.evaluator.known_names import list_assertion_messages
from tfx_dtype_guard.evaluator.shortcut import Pruning, Shortcut
from tfx_dtype_guard.evaluator.shortcut.signature_graph import Signature
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.examples.parse import ParsedFeatures
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven
from tfx_dtype_guard.trouble import UserCodeError, user_code

Features = Mapping[str, Any]  # of a batch, in TFMA's types
Outputs = dict[str, Any]  # tensors; sparse and ragged ones as they are

# On these the Evaluator tries a batch again, row by row.
_RETRIED = (ValueError, TypeError, RuntimeError, tf.errors.InvalidArgumentError, tf.errors.ResourceExhaustedError)


class ModelFunction:
    """A signature, a layer, one of TFMA's `name@feature` functions, or, with no name, the model's default."""

    def __init__(self, model_name: str, model: Any, name: str, *, has_schema: bool = False) -> None:
        self._model_name = model_name
        self._model = model
        self._has_schema = has_schema
        self._shortcuts: dict[tuple[str, bool], Shortcut] = {}  # by signature, and whether it is pruned
        self.name, _, feature = name.partition("@")  # where TFMA has no such function, it asks the model for one
        self._builtin = getattr(preprocessing_functions, self.name, None) if feature else None
        if self._builtin:
            self.exists = True
            self._specs: InputSpecs = {feature: self._builtin.input_signature[0]}
        else:
            self.exists = model_util.get_callable(model, self.name, required=False) is not None
            self._specs = model_util.get_input_specs(model, self.name, required=False) or {}

    @property
    def features(self) -> set[str]:
        """The raw features that it may be fed."""
        return feature_names(self._specs)

    def resolve(self, features: Collection[str]) -> str:
        """What is called. The default is the Keras model if the features can feed it, and otherwise a signature."""
        if self.name:
            return self.name
        if model_util.is_callable_fn(self._model) and self._takes(features):
            return UnnamedFunction.KERAS_MODEL
        return model_util.get_default_signature_name_from_model(self._model)

    def signature_for_records(self, features: Collection[str]) -> Signature | None:
        """What is called, if that is a signature whose only input is the serialized examples."""
        name = self.resolve(features)
        if self._takes(features) or len(self._specs_of(name)) != 1:
            return None
        return getattr(self._model, "signatures", {}).get(name)

    def __call__(
        self, features: Features, rows: Rows, parsed: ParsedFeatures | None = None, pruning: Pruning | None = None
    ) -> Outputs:
        """Feeds it the features if it has an input for each, and otherwise the serialized examples.

        With `parsed`, a signature may be spared parsing those, and with `pruning` too, computing some outputs.
        """
        name = self.resolve(features)
        takes_features = self._takes(features)
        if not takes_features and rows.records is None:
            raise self._error(name, RowFailure(FailureKind.NO_RECORDS), retried=True)
        try:
            if takes_features:
                outputs = self._call_on_features(name, features, len(rows))
            else:
                outputs = self._call_on_records(name, rows.records, parsed, pruning)
        except UserCodeError as failed:
            error = failed.error
            unfed = unfed_inputs(self._specs, features)
            failure = call_failures.explain_error(error, self._specs_of(name), unfed, features, rows, self._wording)
            raise self._error(name, failure, retried=isinstance(error, _RETRIED)) from None
        self._verify(name, outputs, len(rows))
        return outputs

    @cached_property
    def _wording(self) -> set[str]:
        """The messages of its assertions. A Keras model has the same ones as its default signature."""
        signature = getattr(self._model, "signatures", {}).get(self.resolve(()))
        return list_assertion_messages(signature) if signature else set()

    def _takes(self, features: Collection[str]) -> bool:
        return bool(self._specs) and not unfed_inputs(self._specs, features)

    def _call_on_records(
        self, name: str, records: tf.Tensor, parsed: ParsedFeatures | None, pruning: Pruning | None
    ) -> Outputs:
        specs = self._specs_of(name)
        if len(specs) != 1 or name not in getattr(self._model, "signatures", ()):
            return self._call(name, records)
        if parsed and (outputs := self._shortcut(name, pruning)(records, parsed)) is not None:
            return outputs
        # By name: given by position, TensorFlow first spends long on wording an error that it then drops.
        return self._call(name, dict.fromkeys(specs, records))

    def _shortcut(self, name: str, pruning: Pruning | None) -> Shortcut:
        return self._shortcuts.setdefault((name, bool(pruning)), Shortcut(self._model.signatures[name], pruning))

    def _call_on_features(self, name: str, features: Features, row_count: int) -> Outputs:
        """The Evaluator passes a variable-length feature as sparse, and if that fails, row by row as dense."""
        values = {key: feature_for(key, features) for key in self._specs}
        varying = [key for key, value in values.items() if isinstance(value, types.VarLenTensorValue)]
        if varying and self._may_take_sparse(name, varying):
            try:
                return self._call(name, self._as_tensors(values))
            except UserCodeError as failed:
                if not isinstance(failed.error, _RETRIED):
                    raise
        stacked = {key: _stacked(values[key], row_count) for key in varying}
        return self._call(name, self._as_tensors(values | stacked))

    def _may_take_sparse(self, name: str, keys: Collection[str]) -> bool:
        """A try that fails is slow, so it is left out where it can't help."""
        dense_inputs = {key for key, spec in self._specs.items() if isinstance(spec, tf.TensorSpec)}
        if _is_signature(self._callable(name)):
            return dense_inputs.isdisjoint(keys)  # a signature holds to its specs; a Keras layer may not
        # With no schema, whether a feature is sparse depends on the batch, so dense inputs must take every row dense.
        return self._has_schema or len(dense_inputs) < len(self._specs)

    def _as_tensors(self, values: Features) -> dict[str, Any]:
        with user_code(sees_features=True):  # a feature may not fit its input
            return {key: _as_tensor(values[key], spec) for key, spec in self._specs.items()}

    def _callable(self, name: str) -> Any:
        return self._builtin or model_util.get_callable(
            self._model, "" if name is UnnamedFunction.KERAS_MODEL else name
        )

    def _call(self, name: str, inputs: Any) -> Outputs:
        with user_code():
            function = self._callable(name)
        takes_keywords = isinstance(inputs, dict) and _is_signature(function)
        with user_code(sees_features=True):
            if self._builtin:
                outputs = function(*inputs.values())
            elif takes_keywords:
                outputs = function(**inputs)
            else:
                outputs = function(inputs)
        return outputs if isinstance(outputs, dict) else {name: outputs}

    def _specs_of(self, name: str) -> InputSpecs:
        """The inputs of what is called. They are not the Keras model's where that gave way to a signature."""
        if name in (self.name, UnnamedFunction.KERAS_MODEL):
            return self._specs
        return model_util.get_input_specs(self._model, name, required=False) or {}

    def _verify(self, name: str, outputs: Outputs, row_count: int) -> None:
        for key, tensor in outputs.items():
            if not call_failures.has_batch_axis(tensor, row_count):
                failure = call_failures.explain_batch_axis(key, tensor, self._specs_of(name))
                retried = failure.kind is FailureKind.FIXED_BATCH_SIZE or call_failures.has_axes(tensor)
                raise self._error(name, failure, retried=retried)
            if unusable := call_failures.unusable_output(key, tensor, row_count):
                raise self._error(name, unusable, retried=True)

    def _error(self, name: str, failure: RowFailure, *, retried: bool) -> RowError:
        return RowError(replace(failure, model=self._model_name, function=name), retried=retried)


def _is_signature(function: object) -> bool:
    return hasattr(function, "structured_input_signature")


def _stacked(value: types.VarLenTensorValue, row_count: int) -> np.ndarray:
    lengths = to_column(value, row_count).row_lengths
    if lengths.min() != lengths.max():
        raise Uneven(lengths)
    return value.values.reshape(row_count, lengths[0])


def _as_tensor(value: Any, spec: tf.TypeSpec) -> Any:
    """Reshaped, but not cast. TFMA's own helper would log every feature where one doesn't fit."""
    if isinstance(spec, tf.TensorSpec) and spec.shape and isinstance(value, np.ndarray):
        row_shape = [-1 if size is None else size for size in spec.shape[1:]]
        value = value.reshape(len(value), *row_shape)
    return util.to_tensorflow_tensor(value)
