"""Applies a TransformGraph to examples. It explains faults and finds skew; it never supplies a label."""

import contextlib
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.examples.rows import RowError, Rows


@dataclass(frozen=True, kw_only=True)
class TransformGraph:
    """The preprocessing that Transform saved."""

    saved_model: str  # its folder
    inputs: Mapping[str, Any]  # the feature spec of the raw examples
    outputs: frozenset[str]

    @classmethod
    def load(cls, path: str) -> "TransformGraph":
        """Reads the schemas of a TransformGraph artifact. The graph itself, which is slower, waits for a call."""
        with mock.patch.dict(os.environ):  # the import sets TF_USE_LEGACY_KERAS, which is the user's to choose
            import tensorflow_transform as tft

        artifact = tft.TFTransformOutput(path)
        inputs: Mapping[str, Any] = {}
        outputs: frozenset[str] = frozenset()
        # Not every schema has a feature spec. The graph is then listed as not checked.
        with contextlib.suppress(Exception):
            outputs = frozenset(artifact.transformed_feature_spec())
            inputs = artifact.raw_feature_spec()
        return cls(saved_model=artifact.transform_savedmodel_dir, inputs=inputs, outputs=outputs)

    def __call__(self, rows: Rows) -> dict[str, Any]:
        """The transformed features. Raises RowError if the graph can't be loaded or applied."""
        try:
            with np.printoptions(threshold=0, edgeitems=1):  # TensorFlow prints every input into an error that it drops
                return dict(self._apply(tf.io.parse_example(rows.records, self.inputs)))
        except Exception as error:  # the graph's ops can raise anything
            cause = RowFailure(FailureKind.RAISES, type(error).__name__, function=UnnamedFunction.TRANSFORM_GRAPH)
            raise RowError(cause) from None

    @cached_property
    def _apply(self) -> Callable[[Mapping[str, Any]], Mapping[str, Any]]:
        from tensorflow_transform.saved import saved_transform_io_v2

        return saved_transform_io_v2.SavedModelLoader(self.saved_model).apply_transform_model
