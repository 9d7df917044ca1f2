"""Predictions from a TFLite model."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import replace

from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.base import PredictionCall, Predictor
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.rows import RowError
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.trouble import UserCodeError, user_code


class LitePredictor(Predictor):
    """Runs TFMA's own TFLite step."""

    can_be_spared = True

    def __init__(self, step: tfma_private.LiteStep, inputs: Mapping[str, list[str]]) -> None:
        self._step = step
        self._inputs = inputs  # by model
        self._lock = threading.Lock()  # an interpreter takes one batch at a time

    @classmethod
    def load(cls, config: EvalConfig, models: Mapping[str, Model]) -> "LitePredictor":
        step = tfma_private.load_lite_step(config, {name: model.shared for name, model in models.items()})
        return cls(step, {name: tfma_private.lite_inputs(step, name) for name in models})

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        try:
            with self._lock, user_code(sees_features=True):
                return replace(batch, extracts=tfma_private.run_lite_step(self._step, dict(batch.extracts)))
        except UserCodeError as failed:
            first_model = next(iter(self._inputs))  # the step doesn't say which one failed
            words = without_data(failed.error, self.features)
            failure = RowFailure(FailureKind.RAISES, words, model=first_model, function="tflite")
            raise RowError(failure) from None

    @property
    def features(self) -> set[str]:
        return {name for inputs in self._inputs.values() for name in inputs}

    def describe(self, model: str, features: Collection[str]) -> PredictionCall:
        return PredictionCall(unfed_inputs=tuple(name for name in self._inputs[model] if name not in features))
