"""A signature's graph with its nested calls laid out flat, so that a feature can be followed through it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.eager import context  # it has each loaded function, with no need to copy the whole graph

from tfx_dtype_guard.diagnose.export.saved_graph import producer

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_SHAPE_OPS = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike")  # they read no value
_JOINING_OPS = ("ConcatV2", "Pack")

# The ops that hand values on as they are, each with the input that has them.
CARRIERS = {
    **dict.fromkeys(("Identity", "Cast", "Reshape", "ExpandDims", "Squeeze", "EnsureShape", "StopGradient"), 0),
    "RaggedTensorToTensor": 1,
    "SparseToDense": 2,
}


class Node(NamedTuple):
    """An op, with its name and its inputs in the flat graph."""

    name: str
    inputs: tuple[str, ...]
    proto: NodeDef


class Edge(NamedTuple):
    """A tensor of the flat graph."""

    name: str  # an argument's, or `node:output:position`
    dtype: int


class Use(NamedTuple):
    """A place where the model first computes with a feature's values."""

    node: Node
    position: int  # among the node's inputs
    dtype: int  # which the feature has by then


def is_transform_function(name: str) -> bool:
    """Transform saves a pruned function, and TensorFlow names it so."""
    return name.startswith("__inference_pruned")


def lay_out(outputs: Mapping[str, Any]) -> dict[str, int]:
    """Where the values of each output are, among a function's flat results. A sparse or ragged one has several."""
    positions = {}
    start = 0
    for key, output in sorted(outputs.items()):
        has_indices_first = isinstance(output, tf.SparseTensor | tf.SparseTensorSpec)
        positions[key] = start + has_indices_first
        start += len(tf.nest.flatten(output, expand_composites=True))
    return positions


@dataclass(frozen=True, kw_only=True)
class FlatSignature:
    """The calls of Transform stay whole. What lies between them and the scores is the model."""

    function: Any  # the loaded signature
    nodes: Mapping[str, Node]
    outputs: Mapping[str, Edge]  # their values
    whole_calls: Mapping[str, tuple[int, ...]]  # the calls of Transform, with the dtypes that each returns

    @cached_property
    def scores(self) -> Mapping[str, Edge]:
        """Its dense float outputs."""
        specs = self.function.structured_outputs
        dense_keys = [key for key in self.outputs if isinstance(specs[key], tf.TensorSpec | tf.Tensor)]
        return {key: self.outputs[key] for key in dense_keys if specs[key].dtype.is_floating}

    def find_body(self, call: str) -> FunctionDef:
        return context.get_function_def(self.nodes[call].proto.attr["f"].func.name)

    def skip_identities(self, edge: str) -> str:
        """The tensor that this one is a mere copy of."""
        while (node := self.nodes.get(producer(edge))) and node.proto.op == "Identity":
            edge = node.inputs[0]
        return edge

    def find_uses(self, edge: Edge) -> list[Use]:
        """Where the model reads this tensor, after any casts and reshapes."""
        uses = []
        for node, position in self._readers.get(edge.name, ()):
            if node.proto.op not in CARRIERS:
                uses.append(Use(node, position, edge.dtype))
            elif position == CARRIERS[node.proto.op]:
                dtype = node.proto.attr["DstT"].type if node.proto.op == "Cast" else edge.dtype
                uses += self._find_uses_after(node, dtype)
        return uses

    def find_first_ops(self, uses: Sequence[Use]) -> set[str]:
        """The ops of these uses. One that only joins features gives way to those that follow it."""
        ops = set()
        for use in uses:
            if use.node.proto.op in _JOINING_OPS:
                ops |= self.find_first_ops(self._find_uses_after(use.node, use.dtype))
            else:
                ops.add(use.node.proto.op)
        return ops

    def list_features(self) -> Iterator[tuple[str, Edge]]:
        """The features that it parses or takes as arguments, each with the tensor of its values."""
        _, keywords = self.function.structured_input_signature
        for name, argument in zip(sorted(keywords), self.function.function_def.signature.input_arg, strict=False):
            yield name, Edge(argument.name, argument.type)
        for node in self.nodes.values():
            if node.proto.op == "ParseExampleV2":
                yield from self._list_parsed(node, keys=2, output="sparse_values", dtypes="sparse_types")
                yield from self._list_parsed(node, keys=3, output="dense_values", dtypes="Tdense")
                yield from self._list_parsed(node, keys=4, output="ragged_values", dtypes="ragged_value_types")

    def _list_parsed(self, parser: Node, *, keys: int, output: str, dtypes: str) -> Iterator[tuple[str, Edge]]:
        """The keywords name the parser's input, output and attribute for one kind of feature."""
        constant = self.nodes.get(producer(parser.inputs[keys]))
        if constant is None or constant.proto.op != "Const":
            return
        for position, name in enumerate(tf.make_ndarray(constant.proto.attr["value"].tensor)):
            dtype = parser.proto.attr[dtypes].list.type[position]
            yield name.decode(errors="replace"), Edge(f"{parser.name}:{output}:{position}", dtype)

    def _find_uses_after(self, node: Node, dtype: int) -> list[Use]:
        return [use for name in self._read_outputs.get(node.name, ()) for use in self.find_uses(Edge(name, dtype))]

    @cached_property
    def _readers(self) -> Mapping[str, list[tuple[Node, int]]]:
        """For each tensor, the nodes of the model that read it, with its position among their inputs."""
        readers = defaultdict(list)
        unreached = dict(self.nodes)
        pending = [edge.name for edge in self.scores.values()]
        while pending:
            node = unreached.pop(producer(pending.pop()), None)
            if node is None or node.name in self.whole_calls or node.proto.op in _SHAPE_OPS:
                continue
            for position, name in enumerate(node.inputs):
                readers[name].append((node, position))
            pending += node.inputs
        return readers

    @cached_property
    def _read_outputs(self) -> Mapping[str, list[str]]:
        """For each node, those of its outputs that the model reads."""
        outputs = defaultdict(list)
        for name in self._readers:
            outputs[producer(name)].append(name)
        return outputs


def flatten_signature(function: Any) -> FlatSignature:
    """Takes a signature of a loaded model."""
    flattener = _Flattener()
    definition = function.function_def
    results = flattener.add_body(definition, "", [argument.name for argument in definition.signature.input_arg])
    outputs = {
        key: Edge(flattener.resolve(results[position]), definition.signature.output_arg[position].type)
        for key, position in lay_out(function.structured_outputs).items()
    }
    return FlatSignature(
        function=function,
        nodes={node.name: node._replace(inputs=tuple(map(flattener.resolve, node.inputs))) for node in flattener.nodes},
        outputs=outputs,
        whole_calls=flattener.whole_calls,
    )


class _Flattener:
    """Puts the body of each called function in its call's place. It drops control edges, which carry no value."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.whole_calls: dict[str, tuple[int, ...]] = {}
        self._results: dict[str, str] = {}  # for each output of a call that is gone, what its body returns

    def add_body(self, function: FunctionDef, prefix: str, arguments: Sequence[str]) -> list[str]:
        """Returns the tensors that the function returns."""
        given = dict(zip((argument.name for argument in function.signature.input_arg), arguments, strict=True))

        def rename(edge: str) -> str:
            return given.get(edge, prefix + edge)

        for proto in function.node_def:
            inputs = tuple(rename(edge) for edge in proto.input if not edge.startswith("^"))
            self._add_node(Node(prefix + proto.name, inputs, proto))
        return [rename(function.ret[result.name]) for result in function.signature.output_arg]

    def resolve(self, edge: str) -> str:
        while edge in self._results:
            edge = self._results[edge]
        return edge

    def _add_node(self, node: Node) -> None:
        if node.proto.op not in _CALLS:
            self.nodes.append(node)
            return
        called = node.proto.attr["f"].func.name
        if is_transform_function(called):
            self.nodes.append(node)
            self.whole_calls[node.name] = tuple(node.proto.attr["Tout"].list.type)
            return
        body = context.get_function_def(called)
        for position, result in enumerate(self.add_body(body, f"{node.name}/", node.inputs)):
            self._results[f"{node.name}:output:{position}"] = result
