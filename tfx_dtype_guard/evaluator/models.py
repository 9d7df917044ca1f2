"""Loads a model as the Evaluator does, but only once."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import tensorflow as tf
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis.evaluators import keras_util
from tensorflow_model_analysis.proto import config_pb2
from tensorflow_model_analysis.utils import model_util

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.evidence.requirements import requirements_of
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest


@dataclass
class Model:
    path: str
    type: str
    shared: Any = None  # TFMA's EvalSharedModel
    loaded: Any = None
    error: str = ""
    metric_weights: int = 0  # how many its compiled metrics had when it was loaded

    @cached_property
    def signatures(self) -> dict[str, tuple[str, ...]]:
        found = getattr(self.loaded, "signatures", {})
        return {name: tuple(sorted(found[name].structured_outputs)) for name in sorted(found) if name[:2] != "__"}

    @cached_property
    def layers(self) -> tuple[str, ...]:
        """Attributes such as `tft_layer`, which the Evaluator can call on a Keras model."""
        found = []
        for name, value in (
            vars(self.loaded).items() if self.type == ModelType.KERAS and self.loaded is not None else ()
        ):
            with contextlib.suppress(Exception):
                if not name.startswith(("_", "layer")) and model_util.is_callable_fn(value):
                    found.append(name)
        return tuple(found)

    def as_loaded(self) -> Any:
        """The Keras model as a new worker has it. It is loaded again only if a metric has built weights since."""
        unchanged = _metric_weights(self.loaded) == self.metric_weights
        return self.loaded if unchanged else tf.keras.models.load_model(self.path)


def _metric_weights(keras: Any) -> int:
    return sum(len(metric.weights) for metric in keras.metrics)


def user_function(job: CheckRequest, name: str) -> Any:
    """`custom_eval_shared_model` or `custom_extractors`, if the Evaluator's module has it."""
    if not (job.module_file or job.module_path):
        return None
    from tfx.utils import import_utils

    with contextlib.suppress(AttributeError):
        if job.module_path:
            return import_utils.import_func_from_module(job.module_path, name)
        return import_utils.import_func_from_source(job.module_file, name)
    return None


def import_module(job: CheckRequest) -> None:
    try:
        user_function(job, "custom_extractors")
    except Exception as error:  # importing runs the user's code
        raise UsageError(
            f"the module {job.module_file or job.module_path} cannot be imported: {first_line(error)}"
        ) from None


def load(job: CheckRequest, path: str, config: Any, spec: Any) -> Model:
    model = Model(path, spec.model_type or ModelType.GENERIC)
    try:
        if custom := user_function(job, "custom_eval_shared_model"):
            model.shared = custom(
                eval_saved_model_path=path, model_name=spec.name, eval_config=config, add_metrics_callbacks=None
            )
            model.type = model.shared.model_type
        else:
            _default(model, config, spec)
        if model.type == ModelType.JS:
            pass  # TFMA would download a program to run it
        elif model.shared.model_loader:
            loaded = model.shared.model_loader.load()
            if model.type == ModelType.KERAS and not hasattr(loaded, "metrics"):
                raise TypeError(f"it is no Keras 2 export, as `{ModelType.KERAS}` requires")
            model.loaded = loaded
            model.metric_weights = _metric_weights(loaded) if model.type == ModelType.KERAS else 0
        elif model.type != ModelType.STORED and not user_function(job, "custom_extractors"):
            model.error = f"TFMA has no model type `{model.type}`"
    except Exception as error:  # loading runs the model's own code
        model.error = first_line(error)
    return model


def _default(model: Model, config: Any, spec: Any) -> None:
    """TFMA tells a Keras model by loading it, then loads it again. This keeps the first."""
    if not spec.model_type:
        with contextlib.suppress(Exception):  # as in TFMA, which then takes it for a plain SavedModel
            loaded = tf.keras.models.load_model(model.path)
            if isinstance(loaded, tf.keras.models.Model):
                model.type, model.loaded = ModelType.KERAS, loaded
    typed = config_pb2.EvalConfig(model_specs=[spec], options=config.options)
    typed.model_specs[0].model_type = model.type
    model.shared = tfma.default_eval_shared_model(model.path, model_name=spec.name, eval_config=typed)
    if model.loaded is not None:
        model.shared.model_loader.construct_fn = lambda: model.loaded


def compiled_computations(name: str, model: Model, config: Any) -> list[Any]:
    if model.type != ModelType.KERAS or model.loaded is None or not model.shared.include_default_metrics:
        return []
    return keras_util.metric_computations_using_keras_saved_model(name, model.shared.model_loader, config)


def compiled_metrics(name: str, model: Model, computations: list[Any]) -> Iterator[Metric]:
    """The loss and the metrics that were compiled into a Keras model, which the Evaluator adds by itself."""
    keys = [key for computation in computations for key in computation.keys]
    if not keys:
        return
    keras = model.loaded
    several = any(key.output_name for key in keys)
    losses = tf.nest.flatten(getattr(keras.compiled_loss, "_losses", None))
    for output, loss in zip(keras.output_names if several else [""], losses, strict=False):
        if loss is not None:
            yield _compiled(name, output, "loss", loss, True)
    weighted = {id(each) for each in tf.nest.flatten(getattr(keras.compiled_metrics, "_weighted_metrics", None))}
    metrics = keras.compiled_metrics.metrics if keras.compiled_metrics else []
    for metric in metrics:
        key = next(
            (k for k in keys if re.fullmatch(f"({re.escape(k.output_name)}_)*{re.escape(k.name)}", metric.name)),
            keys[0],
        )
        yield _compiled(name, key.output_name, key.name, metric, id(metric) in weighted)


def _compiled(model: str, output: str, name: str, instance: Any, weighted: bool) -> Metric:
    class_name, origin = type(instance).__name__, type(instance)
    if class_name in ("MeanMetricWrapper", "LossFunctionWrapper") or not hasattr(instance, "get_config"):
        origin = getattr(instance, "_fn", None) or getattr(instance, "fn", instance)
        class_name = getattr(origin, "__name__", str(origin)).title().replace("_", "").replace("Matches", "Accuracy")
    settings = {}
    with contextlib.suppress(Exception):  # a user's class need not have a config
        settings = {key: value for key, value in instance.get_config().items() if not callable(value)}
    stock = getattr(origin, "__module__", "keras").partition(".")[0] in ("tf_keras", "keras")
    own = {key: (settings[key],) if settings.get(key) is not None else () for key in ("class_id", "top_k")}
    needs = requirements_of(class_name, settings) if stock else None
    return Metric(
        model=model,
        output=output,
        class_name=class_name,
        name=name,
        requirements=needs,
        settings=settings,
        keras=True,
        class_ids=own["class_id"],
        top_k=own["top_k"],
        weighted=weighted,
    )
