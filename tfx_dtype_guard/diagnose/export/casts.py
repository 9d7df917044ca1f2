"""Finds the dtype that a model casts each of its input features to, from its Keras layers or from its saved graph."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import tensorflow as tf
import tf_keras
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard.diagnose.export.candidate import Tensors
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer, reachable_bodies
from tfx_dtype_guard.evidence.models import SERVING

# An id layer or op takes its input for an id, not a magnitude. A plain one hands its input on.
_ID_LAYERS = ("Embedding", "IntegerLookup", "Hashing", "CategoryEncoding", "HashedCrossing")
_PLAIN_LAYERS = ("Reshape", "Flatten", "Identity", "TFOpLambda", "SlicingOpLambda")
_ID_OPS = ("ResourceGather", "GatherV2", "LookupTableFindV2", "AsString", "OneHot", "DenseBincount")
_PLAIN_OPS = ("SelectV2", "Cast", "Identity", "Reshape", "ExpandDims", "Squeeze")

_Consumers = Mapping[str, list[NodeDef]]  # by the name of the node whose output they take


@dataclass(frozen=True)
class Cast:
    """A feature, and the dtype that the model gives it."""

    feature: str
    dtype: np.dtype
    used_as_id: bool


class _Layout(NamedTuple):
    """The flat tensors that a function returns for a dict of features. A sparse or ragged feature has several."""

    features: list[str]
    dtypes: list[int]


def find_keras_casts(keras: tf_keras.Model) -> Iterator[Cast]:
    """Keras casts each input, in silence, to the dtype of its Input layer."""
    for name, tensor in zip(keras.input_names, keras.inputs, strict=True):
        yield Cast(name, np.dtype(tensor.dtype.as_numpy_dtype), _feeds_id_layer(tensor.node.layer))


def _feeds_id_layer(layer: tf_keras.layers.Layer) -> bool:
    for node in layer.outbound_nodes:
        consumer = node.outbound_layer
        kind = type(consumer).__name__
        if kind in _ID_LAYERS or (kind in _PLAIN_LAYERS and _feeds_id_layer(consumer)):
            return True
    return False


def find_graph_casts(meta_graph: MetaGraphDef, features: Tensors, labels: Collection[str]) -> Iterator[Cast]:
    """For exports without Keras metadata: the casts, in serving_default, of what the Transform layer returns.

    The graph doesn't name that layer's call or its outputs. It is known by their dtypes, which are those of
    `features` in the order of their keys, with the labels or without.
    """
    layouts = [_lay_out(features, dropped=()), _lay_out(features, dropped=labels)]
    for body in reachable_bodies(meta_graph, SERVING):
        consumers = _find_consumers(body.nodes)
        for node in body.nodes:
            if node.op.endswith("PartitionedCall"):
                yield from _find_casts_after(node, layouts, consumers)


def _lay_out(features: Tensors, dropped: Collection[str]) -> _Layout:
    names, dtypes = [], []
    for name in sorted(set(features).difference(dropped)):
        for tensor in tf.nest.flatten(features[name], expand_composites=True):
            names.append(name)
            dtypes.append(tensor.dtype.as_datatype_enum)
    return _Layout(names, dtypes)


def _find_consumers(nodes: Sequence[NodeDef]) -> _Consumers:
    consumers = defaultdict(list)
    for node in nodes:
        for edge in node.input:
            consumers[producer(edge)].append(node)
    return consumers


def _find_casts_after(call: NodeDef, layouts: Sequence[_Layout], consumers: _Consumers) -> Iterator[Cast]:
    """The casts of a call's outputs, if they have one of the layouts."""
    dtypes = list(call.attr["Tout"].list.type)
    layout = next((layout for layout in layouts if layout.dtypes == dtypes), None)
    if layout is None or not dtypes:
        return
    for node in consumers.get(call.name, ()):
        if node.op == "Cast":
            position = int(node.input[0].rpartition(":")[2])  # the edge is `call:output:position`
            dtype = np.dtype(tf.as_dtype(node.attr["DstT"].type).as_numpy_dtype)
            yield Cast(layout.features[position], dtype, _feeds_id_op(node, consumers))


def _feeds_id_op(node: NodeDef, consumers: _Consumers) -> bool:
    for consumer in consumers.get(node.name, ()):
        if consumer.op in _ID_OPS or (consumer.op in _PLAIN_OPS and _feeds_id_op(consumer, consumers)):
            return True
    return False
