"""The ways in which the Evaluator gets its predictions. Each is a `Predictor`, in a file of its own."""

from collections.abc import Mapping

from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evaluator.predictors.custom import CustomExtractorsPredictor
from tfx_dtype_guard.evaluator.predictors.lite import LitePredictor
from tfx_dtype_guard.evaluator.predictors.saved_model import SavedModelPredictor
from tfx_dtype_guard.evaluator.predictors.stored import StoredPredictor
from tfx_dtype_guard.evaluator.user_module import user_function
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.request import CheckRequest


def choose_predictor(
    request: CheckRequest, config: EvalConfig, models: Mapping[str, Model], decoder: Decoder
) -> Predictor:
    """As the Evaluator chooses its extractors: by the user's module, or else by the models' type."""
    if make_extractors := user_function(request, "custom_extractors"):
        return CustomExtractorsPredictor(request, make_extractors, config, models, decoder)
    if all(model.type == ModelType.STORED for model in models.values()):
        return StoredPredictor(config)
    if all(model.type == ModelType.LITE and model.loaded is not None for model in models.values()):
        return LitePredictor.load(config, models)
    return SavedModelPredictor(config, models, has_schema=request.schema is not None)
