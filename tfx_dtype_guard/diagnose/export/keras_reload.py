"""Loads a Keras 2 export as Keras, and compares it with the graph that was saved."""

import re
from typing import Any

import tensorflow as tf
import tf_keras
from tensorflow.python.saved_model import nested_structure_coder

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose.export.saved_graph import meta_graph
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence.export import ReloadFault, ReloadFaultKind
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.redact import first_line


def reload(model: Model) -> tuple[Any, ReloadFault | None]:
    """The Keras model, if there is one to be had, and what is wrong with it."""
    if not files.exists(files.join(model.path, "keras_metadata.pb")):
        return None, None
    try:
        keras = (
            model.loaded
            if model.type == ModelType.KERAS and model.loaded is not None
            else tf_keras.models.load_model(model.path)
        )
    except Exception as error:  # loading runs the model's own code
        return _uncompiled(model.path), _fault(error)
    return keras, _changed_dtype(keras, model.path)


def _uncompiled(path: str) -> Any:
    try:
        return tf_keras.models.load_model(path, compile=False)
    except Exception:
        return None


def _fault(error: Exception) -> ReloadFault:
    text = str(error)
    if found := re.search(
        r"Unknown [\w ]+: '?([\w>]+)|Unable to restore custom object of class \"?([\w>]+)|Could not locate \w+ '(\w+)'",
        text,
    ):
        return ReloadFault(ReloadFaultKind.CUSTOM_OBJECT, next(filter(None, found.groups())), first_line(error))
    layer = re.search(r"calling layer [\"'](.+?)[\"']|'(tf_op_layer_\w+)/", text)
    mismatch = re.search(
        r"does not match type|Inconsistent values for attr|requested dtype|must have the same type", text
    )
    return ReloadFault(
        ReloadFaultKind.CONSTANT_DTYPE if mismatch else ReloadFaultKind.OTHER,
        next(filter(None, layer.groups())) if layer else "",
        first_line(error),
    )


def _changed_dtype(keras: Any, path: str) -> ReloadFault | None:
    graph = meta_graph(path).object_graph_def
    for child in graph.nodes[0].children:
        if child.local_name == "__call__":
            for name in graph.nodes[child.node_id].function.concrete_functions[:1]:
                saved = tf.nest.flatten(
                    nested_structure_coder.decode_proto(graph.concrete_functions[name].output_signature)
                )
                for spec, output in zip(saved, getattr(keras, "outputs", None) or (), strict=False):
                    if spec.dtype != output.dtype:
                        layer = output.node.layer.name
                        return ReloadFault(
                            ReloadFaultKind.OUTPUT_DTYPE,
                            layer,
                            f"saved as {spec.dtype.name}, reloads as {output.dtype.name}",
                        )
    return None
