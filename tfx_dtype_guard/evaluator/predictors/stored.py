"""Predictions that are stored in the examples."""

from tensorflow_model_analysis import constants
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evaluator.preprocessing import pick_features


class StoredPredictor(Predictor):
    """There is no model: `prediction_key` names a feature."""

    gives_read_only = True

    def __init__(self, config: EvalConfig) -> None:
        self._config = config

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        predictions = pick_features(batch, self._config, "prediction")
        return batch if predictions is None else batch.with_extract(constants.PREDICTIONS_KEY, predictions)

    @property
    def named_features(self) -> set[str]:
        specs = self._config.model_specs
        return {key for spec in specs for key in (spec.prediction_key, *spec.prediction_keys.values()) if key}
