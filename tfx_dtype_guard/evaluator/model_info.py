"""Describes the loaded models for the rules."""

from collections.abc import Mapping

import tensorflow as tf
import tf_keras

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.custom import CUSTOM_EXTRACTORS
from tfx_dtype_guard.evaluator.user_module import find_ignored_error, user_function
from tfx_dtype_guard.evidence.models import FolderContent, ModelInfo, Models, ModelType

_ENDINGS = {
    FolderContent.KERAS_FILE: (".keras", ".h5"),
    FolderContent.CHECKPOINT: ("checkpoint", ".index"),
    FolderContent.LITE_MODEL: ("tflite",),
    FolderContent.FOREIGN_MODEL: (".pkl", ".pickle", ".joblib", ".bst", ".ubj", ".pt", ".pth", ".onnx", ".safetensors"),
}


def describe_models(extractor: BatchExtractor, batch: ExtractedBatch | None) -> Models:
    """`batch` is the sample, if the models could be called on it."""
    return {name: _describe(name, extractor, batch) for name in extractor.models}


def _describe(name: str, extractor: BatchExtractor, batch: ExtractedBatch | None) -> ModelInfo:
    model = extractor.models[name]
    call = extractor.predictor.describe(name, extractor.raw_features)
    missing = extractor.preprocessing.missing_functions(name) + call.missing_functions
    has_own_loader = user_function(extractor.request, "custom_eval_shared_model") is not None
    return ModelInfo(
        path=model.path,
        type=model.type,
        untrained=bool(model.path) and extractor.request.untrained and name == extractor.plan.candidate.name,
        load_error=model.error,
        folder_content=_folder_content(model),
        has_own_loader=has_own_loader,
        module_error=find_ignored_error(extractor.request) if model.error and not has_own_loader else "",
        needs_keras_2=_needs_keras_2(model, extractor.plan.model(name).model_type),
        signatures=model.signatures,
        layers=model.layers,
        compiled_metrics=extractor.compiled[name].metrics,
        predicts_with=call.function,
        transformed=_transformed(name, extractor, batch),
        missing_functions=missing,
        uncallable_attributes=tuple(function for function in missing if hasattr(model.loaded, function)),
        unfed_inputs=call.unfed_inputs,
    )


def _needs_keras_2(model: Model, asked_type: str) -> bool:
    if not model.path or asked_type not in ("", ModelType.KERAS) or tf.keras.Model is tf_keras.Model:
        return False
    return files.exists(files.join(model.path, "keras_metadata.pb"))


def _transformed(name: str, extractor: BatchExtractor, batch: ExtractedBatch | None) -> Mapping[str, str]:
    if batch:
        return batch.origins.get(name) or dict.fromkeys(batch.transformed(name), CUSTOM_EXTRACTORS)
    # With no call to learn from, the signatures say what they would return.
    signatures = extractor.models[name].signatures
    functions = [function.name for function in extractor.preprocessing.functions(name)]
    return {key: function for function in functions for key in signatures.get(function, ())}


def _folder_content(model: Model) -> FolderContent | None:
    if not model.error:
        return None
    if not files.is_dir(model.path):
        return FolderContent.NO_FOLDER
    return None if model.type == ModelType.LITE else _guess_content(model.path)


def _guess_content(folder: str) -> FolderContent | None:
    entries = [files.name(entry) for entry in files.children(folder)]
    if any(entry.startswith("saved_model.pb") for entry in entries):
        return None
    if any(files.match(files.join(folder, folders, "saved_model.pb")) for folders in ("*", "*/*")):
        return FolderContent.NESTED_MODELS
    for content, endings in _ENDINGS.items():
        if any(entry.endswith(endings) for entry in entries):
            return content
    return FolderContent.NO_MODEL
