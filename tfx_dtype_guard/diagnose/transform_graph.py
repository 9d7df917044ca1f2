"""Applies a TransformGraph to examples. It explains faults and finds skew; it never supplies a label."""

import contextlib
import os
from functools import cached_property
from typing import Any
from unittest import mock

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.rows import RowError, Rows


class TransformGraph:
    def __init__(self, path: str) -> None:
        with mock.patch.dict(os.environ):  # the import sets TF_USE_LEGACY_KERAS, which is the user's to choose
            import tensorflow_transform as tft
        self._output = tft.TFTransformOutput(path)
        self.inputs: dict[str, Any] = {}
        self.outputs: frozenset[str] = frozenset()
        with contextlib.suppress(
            Exception
        ):  # not every schema has a feature spec; the graph is then listed as not checked
            self.outputs = frozenset(self._output.transformed_feature_spec())
            self.inputs = self._output.raw_feature_spec()

    @cached_property
    def _apply(self) -> Any:
        from tensorflow_transform.saved import saved_transform_io_v2

        return saved_transform_io_v2.SavedModelLoader(self._output.transform_savedmodel_dir).apply_transform_model

    def __call__(self, rows: Rows) -> dict[str, Any]:
        try:
            with np.printoptions(threshold=0, edgeitems=1):  # TensorFlow prints every input into an error that it drops
                return dict(self._apply(tf.io.parse_example(rows.records, self.inputs)))
        except Exception as error:  # the graph's ops can raise anything
            raise RowError(
                RowFailure(FailureKind.RAISES, type(error).__name__, function="the TransformGraph")
            ) from None
