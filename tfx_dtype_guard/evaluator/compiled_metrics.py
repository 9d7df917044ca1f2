"""The loss and the metrics that were compiled into a Keras model. The Evaluator adds them to the config's."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf
from tensorflow_model_analysis.evaluators import keras_util
from tensorflow_model_analysis.metrics.metric_types import MetricComputation, MetricKey
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.metrics_specs import find_scale, is_stock, own_setting
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence.plan import Metric, OutputKey
from tfx_dtype_guard.evidence.requirements import requirements_of

_LOSS = "loss"  # the name of its result
_FUNCTION_WRAPPERS = ("MeanMetricWrapper", "LossFunctionWrapper")


@dataclass(frozen=True)
class CompiledMetrics:
    """One model's compiled metrics: as TFMA runs them, and as the rules see them."""

    computations: Sequence[MetricComputation] = ()
    metrics: tuple[Metric, ...] = ()


def read_compiled_metrics(name: str, model: Model, config: EvalConfig) -> CompiledMetrics:
    if not (model.is_keras and model.shared and model.shared.include_default_metrics):
        return CompiledMetrics()
    computations = keras_util.metric_computations_using_keras_saved_model(name, model.shared.model_loader, config)
    keys = [key for computation in computations for key in computation.keys]
    if not keys:
        return CompiledMetrics(computations)
    metrics = [*_losses(name, model.loaded, keys), *_metrics(name, model.loaded, keys)]
    if any(computation.preprocessors for computation in computations):
        output = metrics[0].output if metrics else ""
        metrics += _added_metrics(OutputKey(name, output), model.loaded)
    return CompiledMetrics(computations, tuple(metrics))


def _added_metrics(output_key: OutputKey, keras: Any) -> Iterator[Metric]:
    """Those of `add_metric`, for which TFMA runs the whole model again."""
    containers = filter(None, (keras.compiled_loss, keras.compiled_metrics))
    compiled = {id(instance) for container in containers for instance in container.metrics}
    for instance in keras.metrics:
        if id(instance) not in compiled:
            model, output = output_key
            yield Metric(
                model=model, output=output, class_name=instance.name, name=instance.name, requirements=None, keras=True
            )


def _losses(model_name: str, keras: Any, keys: Sequence[MetricKey]) -> Iterator[Metric]:
    outputs = keras.output_names if any(key.output_name for key in keys) else [""]
    losses = tf.nest.flatten(getattr(keras.compiled_loss, "_losses", None))
    for output, loss in zip(outputs, losses, strict=False):
        if loss is not None:
            yield _metric(OutputKey(model_name, output), _LOSS, loss, weighted=True)


def _metrics(model_name: str, keras: Any, keys: Sequence[MetricKey]) -> Iterator[Metric]:
    weighted = tf.nest.flatten(getattr(keras.compiled_metrics, "_weighted_metrics", None))
    for instance in keras.compiled_metrics.metrics if keras.compiled_metrics else []:
        key = next((key for key in keys if _is_key_of(key, instance.name)), keys[0])
        is_weighted = any(instance is other for other in weighted)
        yield _metric(OutputKey(model_name, key.output_name), key.name, instance, weighted=is_weighted)


def _is_key_of(key: MetricKey, keras_name: str) -> bool:
    """Keras puts the output's name before a metric's, and does so again when it reloads the model."""
    return bool(re.fullmatch(f"({re.escape(key.output_name)}_)*{re.escape(key.name)}", keras_name))


def _metric(output_key: OutputKey, name: str, instance: Any, *, weighted: bool) -> Metric:
    origin = type(instance)
    class_name = origin.__name__
    if class_name in _FUNCTION_WRAPPERS or not hasattr(instance, "get_config"):
        origin = getattr(instance, "_fn", None) or getattr(instance, "fn", instance)
        class_name = _class_name_of(origin)
    settings = _settings(instance)
    return Metric(
        model=output_key.model,
        output=output_key.output,
        class_name=class_name,
        name=name,
        requirements=requirements_of(class_name, settings) if is_stock(origin) else None,
        scale=find_scale(class_name, origin, is_loss=name == _LOSS or _is_from_losses(origin)),
        settings=settings,
        keras=True,
        class_ids=own_setting(settings, "class_id"),
        top_k=own_setting(settings, "top_k"),
        weighted=weighted,
    )


def _is_from_losses(class_or_function: object) -> bool:
    """Keras takes its losses as metrics too."""
    return is_stock(class_or_function) and getattr(class_or_function, "__module__", "").endswith(".losses")


def _class_name_of(function: object) -> str:
    """The class that does what a Keras function does: SparseCategoricalAccuracy for sparse_categorical_matches."""
    name = getattr(function, "__name__", str(function))
    return name.title().replace("_", "").replace("Matches", "Accuracy")


def _settings(instance: Any) -> dict[str, Any]:
    try:
        return {key: value for key, value in instance.get_config().items() if not callable(value)}
    except Exception:  # a user's class need not have a config
        return {}
