"""The Evaluator's steps on one batch: decode, preprocess, pick labels and weights, predict."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.metrics import metric_util
from tensorflow_model_analysis.utils import model_util, util

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator import models as loading
from tfx_dtype_guard.evaluator.compiled_metrics import read_compiled_metrics
from tfx_dtype_guard.evaluator.config import resolved_config
from tfx_dtype_guard.evaluator.custom_extractors import CustomExtractors
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evaluator.tensors import dense, to_column
from tfx_dtype_guard.evaluator.user_module import user_function
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.evidence.output import LookupFault, PredictionLookup
from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.examples.decode import Decoder, Kinds
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.profiling.column import Column, as_ids
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.words import clip, printable

IMPLICIT = ("transformed_features", "transformed_labels")


@dataclass
class ExtractedBatch:
    rows: Rows
    extracts: dict[str, Any]  # as TFMA's extractors leave them
    origins: dict[str, dict[str, str]] = field(default_factory=dict)  # model -> transformed feature -> function
    unpadded: dict[int, Any] = field(default_factory=dict)  # id of an array -> the sparse or ragged tensor behind it
    output_bytes: int = 0

    @property
    def features(self) -> Mapping[str, Any]:
        return self.extracts.get(constants.FEATURES_KEY) or {}

    def transformed(self, model: str) -> Mapping[str, Any]:
        found = self.extracts.get(constants.TRANSFORMED_FEATURES_KEY) or {}
        return found.get(model, found)


class BatchExtractor:
    def __init__(self, job: CheckRequest, plan: Plan, models: Mapping[str, loading.Model], kinds: Kinds) -> None:
        self.job, self.plan, self.models = job, plan, models
        self.config = resolved_config(job)
        self.decoder = Decoder(job, kinds)
        self.unseen: set[str] = set()
        self.preprocessing: dict[str, list[ModelFunction]] = {}
        self.prediction: dict[str, ModelFunction] = {}
        self.custom: CustomExtractors | None = None
        self.lite: tfma_private.LitePredictor | None = None
        self.serial = threading.Lock()  # for those two, which take one batch at a time
        self.absent: dict[str, list[str]] = {name: [] for name in models}
        self.stored = all(model.type == ModelType.STORED for model in models.values())

        working = {name: model for name, model in models.items() if model.loaded is not None}
        if make := user_function(job, "custom_extractors"):
            self.custom = CustomExtractors(make, [m.shared for m in models.values() if m.shared], self.config)
            working = {}
        for name, model in working.items():
            self._find_functions(name, model)
        if len(working) == len(models) and all(model.type == ModelType.LITE for model in models.values()):
            self.lite = tfma_private.LitePredictor(self.config, {name: m.shared for name, m in models.items()})

        self.keys = plan.grouping_keys.union(*(m.all_keys(k) for m in plan.models for k in ("label", "example_weight")))
        self.keys |= {key for m in plan.models for key in m.all_keys("prediction") if self.stored}
        functions = [*self.prediction.values(), *(f for each in self.preprocessing.values() for f in each)]
        self._wanted = self.keys.union(*(function.features for function in functions))
        self._wanted |= {key for name in models for key in self.lite.inputs(name)} if self.lite else set()

        compiled = {
            name: read_compiled_metrics(name, model, self.config)
            for name, model in models.items()
            if plan.includes_compiled_metrics
        }
        self.compiled = {name: each.computations for name, each in compiled.items()}
        self.compiled_metrics = tuple(metric for each in compiled.values() for metric in each.metrics)
        self.pairs = list(dict.fromkeys(m.output_key for m in plan.metrics + self.compiled_metrics))

    def _find_functions(self, name: str, model: loading.Model) -> None:
        spec, has_schema = self.plan.model(name), self.job.schema is not None
        functions = [
            ModelFunction(name, model.loaded, each, has_schema=has_schema) for each in spec.functions or IMPLICIT
        ]
        self.preprocessing[name] = [function for function in functions if function.exists]
        self.absent[name] = [function.name for function in functions if spec.functions and not function.exists]
        if model.type != ModelType.LITE:
            function = ModelFunction(name, model.loaded, spec.signature, has_schema=has_schema)
            if function.exists:
                self.prediction[name] = function
            else:
                self.absent[name].append(spec.signature or "serving_default")

    @property
    def predicts(self) -> bool:
        """Whether the metrics get all that they would get in the Evaluator."""
        ready = self.custom or self.lite or self.stored or len(self.prediction) == len(self.models)
        return bool(ready) and not any(self.absent.values()) and not any(m.error for m in self.models.values())

    def extract(self, rows: Rows, every_feature: bool = False) -> ExtractedBatch:
        if self.custom:
            with self.serial:
                extracts, rows = self.custom(rows, self.decoder)
            return ExtractedBatch(rows, extracts)
        features = self.decoder(rows, None if every_feature else self._wanted, self.unseen)
        done = ExtractedBatch(rows, {constants.FEATURES_KEY: features})
        self._preprocess(done, every_feature)
        fields = {constants.LABELS_KEY: "label", constants.EXAMPLE_WEIGHTS_KEY: "example_weight"}
        for key, kind in (fields | ({constants.PREDICTIONS_KEY: "prediction"} if self.stored else {})).items():
            specs = list(self.config.model_specs)
            values = model_util.get_feature_values_for_model_spec_field(
                specs, f"{kind}_key", f"{kind}_keys", done.extracts, kind == "label"
            )
            if values is not None or kind == "label":
                done.extracts[key] = values
        self._predict(done)
        return done

    def _preprocess(self, done: ExtractedBatch, every_feature: bool) -> None:
        transformed: dict[str, dict[str, np.ndarray]] = {}
        for name, functions in self.preprocessing.items():
            if done.rows.records is None and not self.plan.model(name).functions and len(functions) < len(IMPLICIT):
                raise RowError(
                    RowFailure(FailureKind.NO_RECORDS, "", name)
                )  # TFMA wants them before it looks for the function
            for function in functions:
                outputs = function(done.features, done.rows)
                done.origins.setdefault(name, {}).update(dict.fromkeys(outputs, function.name))
                arrays = transformed.setdefault(name, {})
                for key in outputs if every_feature else self.keys.intersection(outputs):
                    arrays[key] = dense(outputs[key])
                    done.output_bytes += arrays[key].nbytes
                    if not isinstance(outputs[key], tf.Tensor):
                        done.unpadded[id(arrays[key])] = outputs[key]
        if len(transformed) == 1:  # then both models use it
            done.origins = dict.fromkeys(self.models, *done.origins.values())
        done.extracts[constants.TRANSFORMED_FEATURES_KEY] = (
            next(iter(transformed.values())) if len(transformed) == 1 else transformed
        )

    def _predict(self, done: ExtractedBatch) -> None:
        if self.lite:
            try:
                with self.serial:
                    done.extracts = self.lite(done.extracts)
            except Exception as error:
                raise RowError(
                    RowFailure(FailureKind.RAISES, without_data(error, b""), next(iter(self.models)), "tflite")
                ) from None
        predictions = {}
        for name, function in self.prediction.items():
            outputs = {key: dense(value) for key, value in function(done.features, done.rows).items()}
            done.output_bytes += sum(array.nbytes for array in outputs.values())
            predictions[name] = outputs if len(outputs) > 1 else next(iter(outputs.values()))
        if predictions:
            done.extracts[constants.PREDICTIONS_KEY] = predictions.get("", predictions)

    def columns(self, done: ExtractedBatch, key: OutputKey) -> tuple[Column, Column, Column, PredictionLookup]:
        """An output's label, prediction and weight, picked as TFMA picks them for each row."""
        count = len(done.rows)
        label, weight = (
            _narrow(done.extracts.get(k), key) for k in (constants.LABELS_KEY, constants.EXAMPLE_WEIGHTS_KEY)
        )
        prediction, vocabulary, how = self._pick(done.extracts.get(constants.PREDICTIONS_KEY), key)
        scores = to_column(prediction, count)
        unpadded = done.unpadded.get(id(label))
        is_vector = isinstance(unpadded, tf.SparseTensor) and 1 < label[0].size == scores.row_lengths[0]
        labels = to_column(label if unpadded is None or is_vector else unpadded, count)
        if vocabulary is not None and labels.dtype == "string":
            labels = Column(as_ids(labels.values, vocabulary), labels.lengths)
        return labels, scores, to_column(weight, count), how

    def _pick(self, prediction: Any, key: OutputKey) -> tuple[Any, np.ndarray | None, PredictionLookup]:
        model, output = key
        if model:
            prediction = (prediction or {}).get(model)
        if prediction is None:
            return None, None, PredictionLookup()
        offered = tuple(sorted(prediction)) if isinstance(prediction, Mapping) else ()
        if (
            output
            and (prediction := util.get_by_keys(prediction, [output], optional=True) if offered else None) is None
        ):
            return None, None, PredictionLookup(fault=LookupFault.UNKNOWN_OUTPUT, offered=offered)
        if not isinstance(prediction, Mapping):
            return prediction, None, PredictionLookup(offered=offered)
        offered = tuple(sorted(prediction))
        try:
            single = self.plan.model(model).keys["prediction"]
            picked = metric_util.prepare_labels_and_predictions(
                None, prediction, single if isinstance(single, str) else ""
            )[1]
        except ValueError:
            return None, None, PredictionLookup(fault=LookupFault.UNKNOWN_KEY, offered=offered)
        classes = prediction.get("all_classes", prediction.get("classes") if "scores" in prediction else None)
        vocabulary = None if classes is None or classes.dtype != object else classes.reshape(-1, classes.shape[-1])[0]
        shown = () if vocabulary is None else tuple(clip(printable(name), 60) for name in vocabulary[:1000])
        chosen = next((name for name, value in prediction.items() if value is picked), "")
        return picked, vocabulary, PredictionLookup(offered=offered, chosen=chosen, class_names=shown)


def _narrow(value: Any, key: OutputKey) -> Any:
    for name in filter(None, key):
        if isinstance(value, Mapping):
            value = value.get(name, value)
    return None if isinstance(value, Mapping) else value
