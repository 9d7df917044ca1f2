"""Predictions from a SavedModel's signature, or from a Keras model that is called directly."""

from collections.abc import Collection, Mapping

from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.base import PredictionCall, Predictor
from tfx_dtype_guard.evaluator.shortcut.signature_graph import Signature
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING, ModelType


class SavedModelPredictor(Predictor):
    """It leaves out a model that isn't loaded or lacks the signature, so that the labels can still be checked."""

    can_be_spared = True

    def __init__(self, config: EvalConfig, models: Mapping[str, Model], *, has_schema: bool) -> None:
        self._model_count = len(models)
        self._functions: dict[str, ModelFunction] = {}
        self._missing: dict[str, str] = {}
        for spec in config.model_specs:
            model = models[spec.name]
            if model.loaded is None or model.type == ModelType.LITE:
                continue
            function = ModelFunction(spec.name, model.loaded, spec.signature_name, has_schema=has_schema)
            if function.exists:
                self._functions[spec.name] = function
            else:
                self._missing[spec.name] = spec.signature_name or SERVING

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        predictions = {}
        for model, function in self._functions.items():
            outputs = function(batch.features, batch.rows, batch.parsed)
            predictions[model] = {key: dense(tensor) for key, tensor in outputs.items()}
        return batch.with_predictions(predictions) if predictions else batch

    @property
    def features(self) -> set[str]:
        return {key for function in self._functions.values() for key in function.features}

    @property
    def covers_all_models(self) -> bool:
        return len(self._functions) == self._model_count

    def signatures_for_records(self, features: Collection[str]) -> dict[str, Signature]:
        signatures = {model: function.signature_for_records(features) for model, function in self._functions.items()}
        return {model: signature for model, signature in signatures.items() if signature}

    def describe(self, model: str, features: Collection[str]) -> PredictionCall:
        if model in self._functions:
            return PredictionCall(function=self._functions[model].resolve(features))
        if model in self._missing:
            return PredictionCall(missing_functions=(self._missing[model],))
        return PredictionCall()
