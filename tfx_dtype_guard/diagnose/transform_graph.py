"""Applies a TransformGraph to examples. It explains faults and finds skew; it never supplies a label."""

import contextlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tensorflow as tf

from tfx_dtype_guard import files
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.process_state import keeping_keras_choice, printing_short_arrays
from tfx_dtype_guard.trouble import UserCodeError, user_code


@dataclass(frozen=True, kw_only=True)
class TransformGraph:
    """The preprocessing that Transform saved."""

    saved_model: str  # its folder
    inputs: Mapping[str, Any]  # the feature spec of the raw examples
    outputs: frozenset[str]

    @classmethod
    def load(cls, path: str) -> "TransformGraph":
        """Reads the schemas of a TransformGraph artifact. The graph itself, which is slower, waits for a call."""
        with keeping_keras_choice():
            import tensorflow_transform as tft

        artifact = tft.TFTransformOutput(path)
        inputs: Mapping[str, Any] = {}
        outputs: frozenset[str] = frozenset()
        # Not every schema has a feature spec. The graph is then listed as not checked.
        with contextlib.suppress(UserCodeError), user_code():
            outputs = frozenset(artifact.transformed_feature_spec())
            inputs = artifact.raw_feature_spec()
        return cls(saved_model=artifact.transform_savedmodel_dir, inputs=inputs, outputs=outputs)

    def __call__(self, rows: Rows, features: Collection[str] | None = None) -> dict[str, Any]:
        """The transformed features: all, or those that `features` suffice for.

        Raises RowError if the graph can't be loaded or applied.
        """
        inputs = self.inputs if features is None else {name: self.inputs[name] for name in features}
        try:
            with user_code():
                apply = self._loader.apply_transform_model
            # TensorFlow prints every input into an error that it drops.
            with printing_short_arrays(), user_code(sees_features=True):
                return dict(apply(tf.io.parse_example(rows.records, inputs)))
        except UserCodeError as failed:
            cause = RowFailure(
                FailureKind.RAISES, type(failed.error).__name__, function=UnnamedFunction.TRANSFORM_GRAPH
            )
            raise RowError(cause) from None

    def apply_to_records(self, records: tf.Tensor) -> dict[str, Any]:
        """All the transformed features, for a function that is being traced."""
        return dict(self._loader.apply_transform_model(tf.io.parse_example(records, self.inputs)))

    def saved_parts(self) -> dict[str, Any]:
        """What a model must hold to be saved with such a function, as Transform's own Keras layer does."""
        return dict(vars(self._loader))

    def may_lack(self, feature: str) -> bool:
        """Whether an example parses without this raw feature."""
        spec = self.inputs[feature]
        return not isinstance(spec, tf.io.FixedLenFeature) or spec.default_value is not None

    def traced_outputs(self) -> Mapping[str, Any]:
        """Its outputs as tensors with no values; nothing if it can't be loaded."""
        with contextlib.suppress(UserCodeError), user_code():
            return dict(self._loader.structured_outputs)
        return {}

    @cached_property
    def _loader(self) -> Any:
        from tensorflow_transform.saved import saved_transform_io_v2

        try:
            return saved_transform_io_v2.SavedModelLoader(self.saved_model)
        except Exception:
            files.read_through(self.saved_model)  # TensorFlow words some storage errors as damage
            raise
