"""Loads a Keras 2 export as Keras, and compares it with the graph that was saved."""

import re
from typing import NamedTuple

import tensorflow as tf
import tf_keras
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.python.saved_model import nested_structure_coder

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence.export import ReloadFault, ReloadFaultKind
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.trouble import UserCodeError, user_code

# The ways in which Keras and TensorFlow word these faults. Each alternative captures at most one name.
_CUSTOM_OBJECT = re.compile(
    r"Unknown [\w ]+: '?([\w>]+)"
    r"|Unable to restore custom object of class \"?([\w>]+)"
    r"|Could not locate \w+ '(\w+)'"
)
_LAYER = re.compile(r"calling layer [\"'](.+?)[\"']|'(tf_op_layer_\w+)/")
_DTYPE_MISMATCH = re.compile(
    r"does not match type|Inconsistent values for attr|requested dtype|must have the same type"
)


class Reloaded(NamedTuple):
    """The Keras model, if there is one to be had, and what is wrong with it."""

    keras: tf_keras.Model | None
    fault: ReloadFault | None


def reload(model: Model, meta_graph: MetaGraphDef | None) -> Reloaded:
    """Loads the model as Keras 2, unless the Evaluator's way of loading has done so already."""
    if not files.exists(files.join(model.path, "keras_metadata.pb")):
        return Reloaded(keras=None, fault=None)
    if model.type == ModelType.KERAS and model.loaded is not None:
        keras = model.loaded
    else:
        try:
            with user_code():
                keras = tf_keras.models.load_model(model.path)
        except UserCodeError as failed:
            files.read_through(model.path)  # TensorFlow words some storage errors as damage
            return Reloaded(_load_uncompiled(model.path), _explain_error(failed.error))
    return Reloaded(keras, _find_changed_dtype(keras, meta_graph) if meta_graph else None)


def _load_uncompiled(path: str) -> tf_keras.Model | None:
    """Where only a custom loss or metric is in the way, the layers still load."""
    try:
        with user_code():
            return tf_keras.models.load_model(path, compile=False)
    except UserCodeError:
        return None


def _explain_error(error: Exception) -> ReloadFault:
    text = str(error)
    if custom_object := _find_name(_CUSTOM_OBJECT, text):
        return ReloadFault(ReloadFaultKind.CUSTOM_OBJECT, custom_object, first_line(error))
    kind = ReloadFaultKind.CONSTANT_DTYPE if _DTYPE_MISMATCH.search(text) else ReloadFaultKind.OTHER
    return ReloadFault(kind, _find_name(_LAYER, text), first_line(error))


def _find_name(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text)
    return next(name for name in match.groups() if name) if match else ""


def _find_changed_dtype(keras: tf_keras.Model, meta_graph: MetaGraphDef) -> ReloadFault | None:
    outputs = getattr(keras, "outputs", None) or ()  # a subclassed model has none
    for saved, output in zip(_saved_output_specs(meta_graph), outputs, strict=False):
        if saved.dtype != output.dtype:
            detail = f"saved as {saved.dtype.name}, reloads as {output.dtype.name}"
            return ReloadFault(ReloadFaultKind.OUTPUT_DTYPE, output.node.layer.name, detail)
    return None


def _saved_output_specs(meta_graph: MetaGraphDef) -> list[tf.TypeSpec]:
    """What the model's `__call__` returned when it was first traced."""
    objects = meta_graph.object_graph_def
    root = objects.nodes[0]
    for child in root.children:
        if child.local_name != "__call__":
            continue
        traces = objects.nodes[child.node_id].function.concrete_functions
        if traces:
            signature = objects.concrete_functions[traces[0]].output_signature
            return tf.nest.flatten(nested_structure_coder.decode_proto(signature))
    return []
