"""Writes a copy of a trained model that has the signature `transform_features`, made from its TransformGraph.

The model is loaded as a plain SavedModel, so its functions are saved again as they are, without the user's Python.
"""

from collections.abc import Collection
from typing import Any

import tensorflow as tf

from tfx_dtype_guard import files
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evaluator.graphs.saved_graph import read_meta_graph
from tfx_dtype_guard.evidence.models import SERVING_FOLDER
from tfx_dtype_guard.model_copy.keras_metadata import carry_over_keras
from tfx_dtype_guard.model_copy.origin import find_mismatch
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.rules.core.export_advice import SIGNATURE
from tfx_dtype_guard.trouble import UserCodeError, user_code

_RECORDS = tf.TensorSpec([None], tf.string, name="examples")
_OF_THE_OLD_GRAPH = ("variables", "fingerprint.pb", "debug", "saved_model.pbtxt")  # void once it is saved again


class CannotMend(UsageError):
    """This model and this TransformGraph make no copy. The text says why."""


def write_mended_artifact(model: str, saved_model: str, transform_graph: str, destination: str) -> None:
    """`destination` becomes a Model artifact's folder. `model` is one too, or else it is `saved_model` itself."""
    write_mended_copy(saved_model, transform_graph, files.join(destination, SERVING_FOLDER))
    if serving_folder := saved_model.removeprefix(model).strip("/").partition("/")[0]:
        _copy_missing_files(model, destination, skip=[serving_folder])  # whatever else the Trainer wrote


def write_mended_copy(saved_model: str, transform_graph: str, destination: str) -> None:
    """`saved_model` and `destination` are the SavedModels' own folders, such as `Format-Serving`.

    A model whose signature already returns all that the graph does is copied as it is.
    """
    if read_meta_graph(saved_model) is None:
        raise CannotMend(f"{saved_model} holds no SavedModel")
    if not files.is_dir(files.join(transform_graph, "transform_fn")):
        raise CannotMend(f"{transform_graph} holds no TransformGraph")
    graph = TransformGraph.load(transform_graph)
    if not graph.inputs or not graph.traced_outputs():
        raise CannotMend(f"the TransformGraph at {transform_graph} does not load, or reads no tf.Example")

    model = _load(saved_model)
    if mismatch := find_mismatch(model, saved_model, graph):
        raise CannotMend(f"the model was not trained with this TransformGraph: {mismatch}")
    old_signature = model.signatures.get(SIGNATURE)
    if old_signature is not None and old_signature.structured_outputs.keys() >= graph.traced_outputs().keys():
        _copy_missing_files(saved_model, destination)
        return

    model.mended_transform_graph = graph.saved_parts()  # TensorFlow saves the tables and assets that it can reach
    signatures = {**model.signatures, SIGNATURE: _make_signature(graph, old_signature)}
    try:
        with user_code():
            tf.saved_model.save(model, destination, signatures)
    except UserCodeError as failed:
        raise CannotMend(f"TensorFlow cannot save the model again: {first_line(failed.error)}") from failed.error
    carry_over_keras(saved_model, destination)
    _copy_missing_files(saved_model, destination, skip=_OF_THE_OLD_GRAPH)  # such as a server's warm-up requests


def _copy_missing_files(folder: str, destination: str, skip: Collection[str] = ()) -> None:
    """Copies all that is below `folder`, and overwrites nothing. `skip` names entries of the folder itself."""
    tf.io.gfile.makedirs(destination)
    for path in files.children(folder):
        target = files.join(destination, files.name(path))
        if files.name(path) in skip:
            continue
        if files.is_dir(path):
            _copy_missing_files(path, target)
        elif not files.exists(target):
            tf.io.gfile.copy(path, target)


def _load(saved_model: str) -> Any:
    try:
        with user_code():
            return tf.saved_model.load(saved_model)
    except UserCodeError as failed:
        files.read_through(saved_model)  # TensorFlow words some storage errors as damage
        raise CannotMend(f"the model does not load: {first_line(failed.error)}") from failed.error


def _make_signature(graph: TransformGraph, old_signature: Any) -> Any:
    """What the old signature returned stays as it was, such as a weight that the user added."""
    argument = _RECORDS.name if old_signature is None else _find_records_argument(old_signature)

    @tf.function(input_signature=[tf.TensorSpec(_RECORDS.shape, _RECORDS.dtype, name=argument)])
    def transform_features(records: tf.Tensor) -> dict[str, Any]:
        old_outputs = {} if old_signature is None else old_signature(**{argument: records})
        return {**graph.apply_to_records(records), **old_outputs}

    return transform_features


def _find_records_argument(signature: Any) -> str:
    _, arguments = signature.structured_input_signature
    specs = list(arguments.values())
    if len(specs) != 1 or not _RECORDS.is_compatible_with(specs[0]):
        raise CannotMend(f"the model's own `{SIGNATURE}` takes no serialized examples, so it cannot be extended")
    return next(iter(arguments))
