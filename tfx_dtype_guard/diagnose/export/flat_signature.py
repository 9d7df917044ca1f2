"""A signature's graph with its nested calls laid out flat, so that a feature can be followed through it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.python.eager import context  # it has each loaded function, with no need to copy the whole graph

from tfx_dtype_guard.evaluator.graphs.inlining import CALLS, SHAPE_OPS, FlatFunction, Node, inline
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer

_JOINING_OPS = ("ConcatV2", "Pack")

# The ops that hand values on as they are, each with the input that has them.
CARRIERS = {
    **dict.fromkeys(("Identity", "Cast", "Reshape", "ExpandDims", "Squeeze", "EnsureShape", "StopGradient"), 0),
    "RaggedTensorToTensor": 1,
    "SparseToDense": 2,
}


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
class FlatSignature(FlatFunction):
    """The calls of Transform stay whole. What lies between them and the scores is the model."""

    function: Any  # the loaded signature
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
        for name, argument in zip(sorted(keywords), self.definition.signature.input_arg, strict=False):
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
            if node is None or node.name in self.whole_calls or node.proto.op in SHAPE_OPS:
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
    flat = inline(function.name, stays_whole=lambda body: is_transform_function(body.signature.name))
    declared = flat.definition.signature.output_arg
    outputs = {
        key: Edge(flat.results[position], declared[position].type)
        for key, position in lay_out(function.structured_outputs).items()
    }
    calls = [node for node in flat.nodes.values() if node.proto.op in CALLS]
    whole_calls = {call.name: tuple(call.proto.attr["Tout"].list.type) for call in calls}
    return FlatSignature(**vars(flat), function=function, outputs=outputs, whole_calls=whole_calls)
