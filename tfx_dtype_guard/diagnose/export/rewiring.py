"""Runs a signature on the sample with other values in place of some features, to see what the model would do."""

import uuid
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.python.eager import context  # TensorFlow has no public way to run an edited function

from tfx_dtype_guard.diagnose.export.flat_signature import FlatSignature, Use
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.graphs.inlining import Node
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer
from tfx_dtype_guard.evaluator.tensors import dense

# The copy runs only a few times, so optimizing it would cost more than it saves.
_UNOPTIMIZED = tf.compat.v1.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})


class RewiredSignature:
    """A copy of a signature that shares its weights. `uses` says where each feature can be given other values."""

    def __init__(self, signature: FlatSignature, uses: Mapping[str, Sequence[Use]], sample: SampleOutputs) -> None:
        self._signature = signature
        self._sample = sample
        self._carriers = {feature: _carrier(places[0].dtype) for feature, places in uses.items()}
        self._overlays = _trace_overlays({use.dtype for places in uses.values() for use in places})
        copy = _build_copy(signature, list(uses.values()), self._overlays)
        self._name = copy.signature.name
        context.context().add_function_def(copy)
        weakref.finalize(self, context.remove_function, self._name).atexit = False

    def score(self, replacements: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The features that are not named keep their values. It returns nothing if the model fails."""
        values = [
            tf.constant(np.asarray(replacements.get(feature, ()), carrier.as_numpy_dtype), carrier)
            for feature, carrier in self._carriers.items()
        ]
        outputs = self._sample.outputs_of_signature(_Call(self._signature, self._name, values))
        return {key: dense(tensor) for key, tensor in outputs.items()}


@dataclass(frozen=True)
class _Call:
    """The copy with one set of values. It is fed as the signature is."""

    signature: FlatSignature
    name: str
    values: Sequence[tf.Tensor]

    @property
    def structured_input_signature(self) -> Any:
        return self.signature.function.structured_input_signature

    def __call__(self, /, **keywords: tf.Tensor) -> dict[str, tf.Tensor]:
        given = tf.nest.flatten(keywords, expand_composites=True)
        arguments = [*given, *self.signature.function.captured_inputs, *self.values]
        scores = self.signature.scores
        dtypes = [edge.dtype for edge in scores.values()]
        config = _UNOPTIMIZED.SerializeToString()
        results = tf.raw_ops.StatefulPartitionedCall(args=arguments, Tout=dtypes, f=self.name, config_proto=config)
        return dict(zip(scores, results, strict=True))


def _carrier(dtype: int) -> tf.DType:
    """The dtype in which values reach the copy. A float64 holds any number."""
    return tf.string if dtype == tf.string else tf.float64


def _overlay(tensor: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """The values, in the tensor's shape and dtype. Where there are none, or they don't fit, it is the tensor.

    It has no `tf.cond`, since hundreds of those take seconds to set up.
    """
    cells = tf.concat([tf.reshape(tensor, [-1]), tf.cast(values, tensor.dtype)], axis=0)
    size = tf.size(tensor)
    start = tf.where(tf.equal(tf.size(values), size), size, 0)
    return tf.reshape(tf.slice(cells, [start], [size]), tf.shape(tensor))


def _build_copy(
    signature: FlatSignature, uses_by_feature: Sequence[Sequence[Use]], overlays: Mapping[int, Any]
) -> FunctionDef:
    """It takes the signature's arguments and then each feature's values, and returns the scores."""
    function = FunctionDef()
    function.signature.name = f"rewired_{uuid.uuid4().hex}"  # TensorFlow keeps one function of a name in a process
    function.signature.is_stateful = True
    for argument in signature.function.function_def.signature.input_arg:
        function.signature.input_arg.add(name=argument.name, type=argument.type)
    for position, edge in enumerate(signature.scores.values()):
        function.signature.output_arg.add(name=f"rewired_score_{position}", type=edge.dtype)
        function.ret[f"rewired_score_{position}"] = edge.name

    nodes = dict(signature.nodes)
    for position, uses in enumerate(uses_by_feature):
        carrier = _carrier(uses[0].dtype).as_datatype_enum
        values = function.signature.input_arg.add(name=f"rewired_values_{position}", type=carrier)
        for use in uses:
            _insert_overlay(nodes, use, overlays[use.dtype].function_def, values.name)
    _add_needed_nodes(function, nodes)
    return function


def _trace_overlays(dtypes: set[int]) -> dict[int, Any]:
    overlay = tf.function(_overlay, autograph=False)
    return {
        dtype: overlay.get_concrete_function(tf.TensorSpec(None, dtype), tf.TensorSpec([None], _carrier(dtype)))
        for dtype in dtypes
    }


def _insert_overlay(nodes: dict[str, Node], use: Use, overlay: FunctionDef, values: str) -> None:
    reader = nodes[use.node.name]
    inputs = list(reader.inputs)
    call = _make_call(f"{reader.name}/overlay_{use.position}", overlay, [inputs[use.position], values])
    inputs[use.position] = f"{call.name}:output:0"
    nodes[call.name] = call
    nodes[reader.name] = reader._replace(inputs=tuple(inputs))


def _make_call(name: str, function: FunctionDef, inputs: Sequence[str]) -> Node:
    proto = tf.compat.v1.NodeDef(name=name, op="StatefulPartitionedCall", input=inputs)
    proto.attr["f"].func.name = function.signature.name
    proto.attr["Tin"].list.type.extend(argument.type for argument in function.signature.input_arg)
    proto.attr["Tout"].list.type.extend(result.type for result in function.signature.output_arg)
    return Node(name, tuple(inputs), proto)


def _add_needed_nodes(function: FunctionDef, nodes: Mapping[str, Node]) -> None:
    """Only those that the scores are made from, so that the copy changes no variable and checks no assertion."""
    unreached = dict(nodes)
    pending = list(function.ret.values())
    while pending:
        node = unreached.pop(producer(pending.pop()), None)
        if node is None:
            continue
        proto = function.node_def.add(name=node.name, op=node.proto.op, input=node.inputs)
        for key, attribute in node.proto.attr.items():
            if not key.startswith("_"):  # those are hints, and may name nodes by their old names
                proto.attr[key].CopyFrom(attribute)
        pending += node.inputs
