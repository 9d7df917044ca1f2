"""Finds transformed features that lose their values when the model casts them to its inputs' dtypes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.export.saved_graph import producer, reachable
from tfx_dtype_guard.evidence.export import Narrowing
from tfx_dtype_guard.profiling.column import Column

Cast = tuple[str, np.dtype, bool]  # feature, the dtype that it is cast to, whether it is then used as an id
_ID_LAYERS = ("Embedding", "IntegerLookup", "Hashing", "CategoryEncoding", "HashedCrossing")
_PLAIN_LAYERS = ("Reshape", "Flatten", "Identity", "TFOpLambda", "SlicingOpLambda")
_ID_OPS = ("ResourceGather", "GatherV2", "LookupTableFindV2", "AsString", "OneHot", "DenseBincount")
_PLAIN_OPS = ("SelectV2", "Cast", "Identity", "Reshape", "ExpandDims", "Squeeze")


def keras_casts(keras: Any) -> Iterator[Cast]:
    def looked_up(layer: Any) -> bool:
        users = [node.outbound_layer for node in layer.outbound_nodes]
        return any(
            type(u).__name__ in _ID_LAYERS or (type(u).__name__ in _PLAIN_LAYERS and looked_up(u)) for u in users
        )

    for name, tensor in zip(keras.input_names, keras.inputs, strict=True):
        yield name, np.dtype(tensor.dtype.as_numpy_dtype), looked_up(tensor.node.layer)


def graph_casts(meta: Any, signature: str, features: Mapping[str, Any], labels: set[str]) -> Iterator[Cast]:
    """For exports without Keras metadata: casts of what the Transform layer's call returns, in key order."""
    orders = [
        [(key, part) for key in sorted(set(features) - dropped) for part in tf.nest.flatten(features[key], True)]
        for dropped in (set(), labels)
    ]
    for nodes in reachable(meta, signature).values():
        users = defaultdict(list)
        for node in nodes:
            for edge in node.input:
                users[producer(edge)].append(node)
        for call in (node for node in nodes if node.op.endswith("PartitionedCall")):
            dtypes = list(call.attr["Tout"].list.type)
            order = next((o for o in orders if [part.dtype.as_datatype_enum for _, part in o] == dtypes), None)
            for cast in users[call.name] if order else ():
                if cast.op == "Cast" and order:
                    key = order[int(cast.input[0].rpartition(":")[2])][0]
                    yield key, np.dtype(tf.as_dtype(cast.attr["DstT"].type).as_numpy_dtype), _looked_up(cast, users)


def _looked_up(node: Any, users: Mapping[str, list[Any]]) -> bool:
    return any(u.op in _ID_OPS or (u.op in _PLAIN_OPS and _looked_up(u, users)) for u in users.get(node.name, ()))


def narrowing(cast: Cast, column: Column) -> Narrowing | None:
    key, target, looked_up = cast
    values = column.values.ravel()
    if values.dtype.kind not in "if" or target.kind not in "iuf" or np.can_cast(values.dtype, target):
        return None
    if target.kind == "f" and not (looked_up and values.dtype.kind == "i"):
        return None  # a magnitude, such as a timestamp, is merely rounded
    with np.errstate(invalid="ignore"):
        after = values.astype(target)
        changed = after.astype(values.dtype) != values
    if not changed.any():
        return None
    collides = values.dtype.kind == "i" and len(np.unique(after)) < len(np.unique(values))
    return Narrowing(key, values.dtype.name, target.name, len(np.unique(column.row_of_cell[changed])), collides)
