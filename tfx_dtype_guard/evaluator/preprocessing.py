"""The Evaluator's steps before it predicts: it calls the preprocessing functions, and picks labels and weights."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import tensorflow as tf
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tensorflow_model_analysis.utils import model_util

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.shortcut import Pruning
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.plan import KeyKind, ModelPlan, Plan
from tfx_dtype_guard.examples.rows import RowError

_DEFAULT_FUNCTIONS = ("transformed_features", "transformed_labels")  # TFMA tries them where the config names none


class _ModelPreprocessing:
    """The preprocessing functions of one model."""

    def __init__(self, model_plan: ModelPlan, model: Model, has_schema: bool) -> None:
        names = model_plan.functions or _DEFAULT_FUNCTIONS
        wanted = [ModelFunction(model_plan.name, model.loaded, name, has_schema=has_schema) for name in names]
        absent = tuple(function.name for function in wanted if not function.exists)
        self.functions = [function for function in wanted if function.exists]
        self.missing = absent if model_plan.functions else ()
        # TFMA asks for the serialized examples before it finds that a default function isn't there.
        self.needs_records = bool(absent) and not model_plan.functions


class Preprocessing:
    """The preprocessing functions of the models that are loaded."""

    def __init__(self, plan: Plan, models: Mapping[str, Model], has_schema: bool) -> None:
        self._model_names = [model_plan.name for model_plan in plan.models]
        self._by_model = {
            name: _ModelPreprocessing(plan.model(name), model, has_schema)
            for name, model in models.items()
            if model.loaded is not None
        }

    def functions(self, model: str) -> list[ModelFunction]:
        return self._by_model[model].functions if model in self._by_model else []

    def missing_functions(self, model: str) -> tuple[str, ...]:
        """Those that the config names, and the model lacks."""
        return self._by_model[model].missing if model in self._by_model else ()

    @property
    def features(self) -> set[str]:
        """The raw features that any of them may be fed."""
        return {key for model in self._by_model for function in self.functions(model) for key in function.features}

    def apply(
        self,
        batch: ExtractedBatch,
        keys: Collection[str] | None,
        prunings: Mapping[str, Pruning],
        *,
        keeps_tensors: bool,
    ) -> ExtractedBatch:
        """Adds the transformed features. To save time only those in `keys` are converted; None stands for all.

        `prunings` are by model.
        """
        arrays, origins, unpadded, all_tensors = {}, {}, {}, {}
        for model, preprocessing in self._by_model.items():
            if preprocessing.needs_records and batch.rows.records is None:
                raise RowError(RowFailure(FailureKind.NO_RECORDS, model=model))
            if preprocessing.functions:
                tensors, origins[model] = _call_all(preprocessing.functions, batch, prunings.get(model))
                all_tensors[model] = tensors if keeps_tensors else {}
                kept = {key: tensor for key, tensor in tensors.items() if keys is None or key in keys}
                arrays[model] = {key: dense(tensor) for key, tensor in kept.items()}
                unpadded[model] = {key: tensor for key, tensor in kept.items() if not isinstance(tensor, tf.Tensor)}

        size = sum(array.nbytes for by_key in arrays.values() for array in by_key.values())
        extract: Mapping[str, Any] = arrays
        if len(arrays) == 1:  # TFMA then leaves out the model's name, and so both models use these features
            (only,) = arrays
            extract = arrays[only]
            origins = dict.fromkeys(self._model_names, origins[only])
            unpadded = dict.fromkeys(self._model_names, unpadded[only])
        batch = batch.with_extract(constants.TRANSFORMED_FEATURES_KEY, extract, size)
        return replace(batch, origins=origins, unpadded=unpadded, tensors=all_tensors)


def _call_all(
    functions: list[ModelFunction], batch: ExtractedBatch, pruning: Pruning | None
) -> tuple[dict[str, Any], dict[str, str]]:
    """The outputs, and the function that gave each. Where two return one key, the later one wins."""
    tensors: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for function in functions:
        outputs = function(batch.features, batch.rows, batch.parsed, pruning)
        tensors.update(outputs)
        origins.update(dict.fromkeys(outputs, function.name))
    return tensors, origins


def with_labels_and_weights(batch: ExtractedBatch, config: EvalConfig) -> ExtractedBatch:
    batch = batch.with_extract(constants.LABELS_KEY, pick_features(batch, config, "label"))
    weights = pick_features(batch, config, "example_weight")
    return batch if weights is None else batch.with_extract(constants.EXAMPLE_WEIGHTS_KEY, weights)


def pick_features(batch: ExtractedBatch, config: EvalConfig, kind: KeyKind) -> Any:
    """The features that the ModelSpecs name as one kind of key. A transformed one hides a raw one of its name."""
    return model_util.get_feature_values_for_model_spec_field(
        list(config.model_specs), f"{kind}_key", f"{kind}_keys", batch.extracts, allow_missing=kind == "label"
    )
