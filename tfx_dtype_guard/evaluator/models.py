"""Loads the models as the Evaluator does, but each only once."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import tensorflow as tf
import tensorflow_model_analysis as tfma
from apache_beam.utils.shared import Shared
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow_model_analysis.api.types import EvalSharedModel
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig, ModelSpec
from tensorflow_model_analysis.utils import model_util

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator.config import resolved_config
from tfx_dtype_guard.evaluator.graphs.row_cost import RowCost, read_row_cost
from tfx_dtype_guard.evaluator.graphs.saved_graph import read_meta_graph
from tfx_dtype_guard.evaluator.user_module import user_function
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.trouble import UserCodeError, user_code

_KERAS_OBJECT = b"_tf_keras_"  # how a SavedModel's names for the classes of Keras 2 start


@dataclass(frozen=True, kw_only=True)
class Model:
    """One model in memory, or the reason why it isn't."""

    path: str = ""
    type: str
    shared: EvalSharedModel | None = None  # TFMA's description of it
    loaded: Any = None  # a Keras model, a SavedModel's root object, or whatever the user's loader returns
    error: str = ""
    metric_weights: int = 0  # how many its compiled metrics had when it was loaded

    @property
    def is_keras(self) -> bool:
        """Whether it is loaded, and as a Keras model."""
        return self.type == ModelType.KERAS and self.loaded is not None

    @cached_property
    def signatures(self) -> dict[str, tuple[str, ...]]:
        """With their outputs."""
        signatures = getattr(self.loaded, "signatures", {})
        public = [name for name in sorted(signatures) if not name.startswith("__")]
        return {name: tuple(sorted(signatures[name].structured_outputs)) for name in public}

    @cached_property
    def layers(self) -> tuple[str, ...]:
        """Attributes such as `tft_layer`, which the Evaluator can call on a Keras model."""
        attributes = vars(self.loaded) if self.is_keras else {}
        public = [name for name in attributes if not name.startswith(("_", "layer"))]
        return tuple(name for name in public if _is_callable(attributes[name]))

    @cached_property
    def meta_graph(self) -> MetaGraphDef | None:
        return read_meta_graph(self.path) if self.path else None

    @cached_property
    def row_costs(self) -> dict[str, RowCost]:
        """By signature."""
        graph = self.meta_graph if self.signatures else None
        return {name: read_row_cost(graph, name) for name in self.signatures} if graph else {}

    def fresh_keras_model(self) -> Any:
        """The model as a new worker has it. It is loaded again only if a metric has built weights since."""
        if _count_metric_weights(self.loaded) == self.metric_weights:
            return self.loaded
        return tf.keras.models.load_model(self.path)


def load_models(request: CheckRequest, types: Mapping[str, str] | None = None) -> dict[str, Model]:
    """By the name of their ModelSpec. A Beam worker passes the `types` that were detected, and skips that work."""
    config = resolved_config(request)
    models = {}
    for spec in config.model_specs:
        if types:
            spec.model_type = str(types[spec.name])
        path = request.baseline_model if spec.is_baseline else request.model
        models[spec.name] = _load_model(request, path, config, spec) if path else Model(type=ModelType.STORED)
    return models


@contextlib.contextmanager
def letting_models_go() -> Iterator[None]:
    """TFMA and our job share a model through Beam, which keeps alive whatever was shared last."""
    try:
        yield
    finally:
        Shared().acquire(lambda: None)


def _load_model(request: CheckRequest, path: str, config: EvalConfig, spec: ModelSpec) -> Model:
    """TensorFlow words some storage errors as damage, so a model is broken only if it can be read and fails again."""
    model = _try_loading(request, path, config, spec)
    if not model.error:
        return model
    files.read_through(path)
    return _try_loading(request, path, config, spec)


def _try_loading(request: CheckRequest, path: str, config: EvalConfig, spec: ModelSpec) -> Model:
    model = Model(path=path, type=spec.model_type or ModelType.GENERIC)
    try:
        shared = _shared_model(request, path, config, spec)
        model = replace(model, type=shared.model_type, shared=shared)
        return model if _opens_no_model(request, config) else _with_loaded(request, model, shared)
    except UserCodeError as failed:
        return replace(model, error=first_line(failed.error))


def _opens_no_model(request: CheckRequest, config: EvalConfig) -> bool:
    """TFMA's own extractors take stored predictions from the examples, whatever the Model artifact holds."""
    all_stored = all(spec.model_type == ModelType.STORED for spec in config.model_specs)
    return all_stored and not user_function(request, "custom_extractors")


def _shared_model(request: CheckRequest, path: str, config: EvalConfig, spec: ModelSpec) -> EvalSharedModel:
    if custom := user_function(request, "custom_eval_shared_model"):
        with user_code():
            shared = custom(
                eval_saved_model_path=path, model_name=spec.name, eval_config=config, add_metrics_callbacks=None
            )
            if not isinstance(shared, EvalSharedModel):
                raise TypeError("`custom_eval_shared_model` must return an EvalSharedModel")
        return shared

    # TFMA tells a Keras model by loading it, and then loads it again. We tell it the type, and hand it our copy.
    keras = None if spec.model_type else _try_keras(path)
    typed = EvalConfig(model_specs=[spec], options=config.options)
    typed.model_specs[0].model_type = spec.model_type or str(ModelType.GENERIC if keras is None else ModelType.KERAS)
    with user_code():
        shared = tfma.default_eval_shared_model(path, model_name=spec.name, eval_config=typed)
    if keras is not None:
        shared.model_loader.construct_fn = lambda: keras
    return shared


def _try_keras(path: str) -> Any:
    """None if it doesn't load as Keras. TFMA then takes it for a plain SavedModel."""
    graph_file = files.join(path, "saved_model.pb")
    with contextlib.suppress(UserCodeError), user_code():
        if files.exists(graph_file) and _KERAS_OBJECT not in files.read(graph_file):
            return None  # Keras 2 would load all of it, only to hand back what is no Keras model
        loaded = tf.keras.models.load_model(path)
        if isinstance(loaded, tf.keras.models.Model):
            return loaded
    return None


def _with_loaded(request: CheckRequest, model: Model, shared: EvalSharedModel) -> Model:
    if model.type == ModelType.JS:
        # TFMA would download a program to run it.
        return model if files.is_dir(model.path) else replace(model, error="its folder is not there")
    if not shared.model_loader:
        if model.type == ModelType.STORED or user_function(request, "custom_extractors"):
            return model
        return replace(model, error=f"TFMA has no model type `{model.type}`")

    with user_code():
        loaded = shared.model_loader.load()
    if model.type != ModelType.KERAS:
        return replace(model, loaded=loaded)
    if not hasattr(loaded, "metrics"):
        return replace(model, error=f"it is no Keras 2 export, as `{ModelType.KERAS}` requires")
    return replace(model, loaded=loaded, metric_weights=_count_metric_weights(loaded))


def _count_metric_weights(keras: Any) -> int:
    return sum(len(metric.weights) for metric in keras.metrics)


def _is_callable(attribute: object) -> bool:
    try:
        return model_util.is_callable_fn(attribute)
    except Exception:  # looking at a layer's properties runs its code
        return False
