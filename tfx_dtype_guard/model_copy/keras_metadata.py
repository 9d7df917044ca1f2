"""Keeps a Keras 2 export one, with its compiled metrics, after it was saved again as a plain SavedModel.

Keras describes its objects in a file of its own, by their numbers in the saved graph. A new save numbers them anew.
"""

from tensorflow.core.protobuf.saved_model_pb2 import SavedModel
from tensorflow.core.protobuf.saved_object_graph_pb2 import SavedObjectGraph
from tf_keras.protobuf.saved_metadata_pb2 import SavedMetadata

from tfx_dtype_guard import files

_METADATA = "keras_metadata.pb"
_GRAPH = "saved_model.pb"
_ROOT = 0


def carry_over_keras(original: str, copy: str) -> None:
    """Takes the folders of both SavedModels. It does nothing for any other kind of model."""
    if not files.exists(files.join(original, _METADATA)):
        return
    metadata = SavedMetadata.FromString(files.read(files.join(original, _METADATA)))
    old_objects = SavedModel.FromString(files.read(files.join(original, _GRAPH))).meta_graphs[0].object_graph_def
    saved_copy = SavedModel.FromString(files.read(files.join(copy, _GRAPH)))
    new_objects = saved_copy.meta_graphs[0].object_graph_def

    new_numbers = _match_objects(old_objects, new_objects)
    for node in metadata.nodes:
        new_number = new_numbers[node.node_id]
        new_objects.nodes[new_number].user_object.CopyFrom(old_objects.nodes[node.node_id].user_object)  # its class
        node.node_id = new_number

    files.write(files.join(copy, _METADATA), metadata.SerializeToString())
    files.write(files.join(copy, _GRAPH), saved_copy.SerializeToString(deterministic=True))
    files.remove(files.join(copy, "fingerprint.pb"))  # the checksum of the graph as it was; it is optional


def _match_objects(old: SavedObjectGraph, new: SavedObjectGraph) -> dict[int, int]:
    """For each old object's number, that of the new object which the same attributes lead to."""
    numbers = {_ROOT: _ROOT}
    pending = [_ROOT]
    while pending:
        parent = pending.pop()
        new_children = {child.local_name: child.node_id for child in new.nodes[numbers[parent]].children}
        for child in old.nodes[parent].children:
            if child.node_id not in numbers and child.local_name in new_children:
                numbers[child.node_id] = new_children[child.local_name]
                pending.append(child.node_id)
    return numbers
