"""Lays a loaded function out flat: the body of each function that it calls takes that call's place."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.eager import context  # it has each loaded function, with no need to copy the whole graph

from tfx_dtype_guard.evaluator.graphs.saved_graph import producer

CALLS = ("PartitionedCall", "StatefulPartitionedCall")
SHAPE_OPS = ("Shape", "ShapeN", "Size", "Rank", "ZerosLike", "OnesLike")  # they read no value
NO_OP = NodeDef(op="NoOp")


class Node(NamedTuple):
    """An op, with its name and its inputs in the flat graph. An input is an argument, or `node:output:position`."""

    name: str
    inputs: tuple[str, ...]
    proto: NodeDef
    waits: tuple[str, ...] = ()  # the nodes that must run first


@dataclass(frozen=True, kw_only=True)
class FlatFunction:
    """A function whose nodes are all in one graph."""

    definition: FunctionDef  # as it was, for its arguments
    nodes: Mapping[str, Node]
    results: Sequence[str]  # the tensors that it returns
    effects: Sequence[str]  # the nodes that run though no result needs them

    @property
    def arguments(self) -> list[str]:
        return [argument.name for argument in self.definition.signature.input_arg]

    def skip_identities(self, edge: str) -> str:
        """The tensor that this one is a mere copy of."""
        while (node := self.nodes.get(producer(edge))) and node.proto.op == "Identity":
            edge = node.inputs[0]
        return edge

    def trace_back(self, edges: Iterable[str], *, waits: bool, stop_at: Collection[str] = ()) -> dict[str, Node]:
        """The nodes that these tensors or nodes come from, as far back as an op in `stop_at`."""
        reached = {}
        pending = list(edges)
        while pending:
            name = producer(pending.pop())
            if name in reached or name not in self.nodes:
                continue
            node = reached[name] = self.nodes[name]
            if node.proto.op not in stop_at:
                pending += node.inputs + (node.waits if waits else ())
        return reached


def inline(name: str | bytes, stays_whole: Callable[[FunctionDef], bool]) -> FlatFunction:
    """`name` is a function's in TensorFlow's runtime. The calls of those that `stays_whole` picks are kept."""
    definition = context.get_function_def(name)
    inliner = _Inliner(stays_whole)
    results = inliner.add_body(definition, "", [argument.name for argument in definition.signature.input_arg], ())
    return FlatFunction(
        definition=definition,
        nodes={node.name: inliner.reconnect(node) for node in inliner.nodes},
        results=[inliner.resolve(result) for result in results],
        effects=list(definition.control_ret.values()),
    )


class _Inliner:
    """Collects the nodes of nested functions. Each gets the name of its call as a prefix."""

    def __init__(self, stays_whole: Callable[[FunctionDef], bool]) -> None:
        self.nodes: list[Node] = []
        self._stays_whole = stays_whole
        self._results: dict[str, str] = {}  # for each output of a call that is gone, what its body returns

    def add_body(
        self, function: FunctionDef, prefix: str, arguments: Sequence[str], call_waits: tuple[str, ...]
    ) -> list[str]:
        """Returns the tensors that the function returns."""
        given = dict(zip((argument.name for argument in function.signature.input_arg), arguments, strict=True))

        def rename(edge: str) -> str:
            return given.get(edge, prefix + edge)

        for proto in function.node_def:
            inputs = tuple(rename(edge) for edge in proto.input if not edge.startswith("^"))
            waits = tuple(rename(edge[1:]) for edge in proto.input[len(inputs) :])
            self._add_node(Node(prefix + proto.name, inputs, proto, waits + call_waits))
        return [rename(function.ret[result.name]) for result in function.signature.output_arg]

    def resolve(self, edge: str) -> str:
        while edge in self._results:
            edge = self._results[edge]
        return edge

    def reconnect(self, node: Node) -> Node:
        waits = dict.fromkeys(producer(self.resolve(edge)) for edge in node.waits)
        return Node(node.name, tuple(map(self.resolve, node.inputs)), node.proto, tuple(waits))

    def _add_node(self, node: Node) -> None:
        body = context.get_function_def(node.proto.attr["f"].func.name) if node.proto.op in CALLS else None
        if body is None or self._stays_whole(body):
            self.nodes.append(node)
            return
        prefix = f"{node.name}/"
        for position, result in enumerate(self.add_body(body, prefix, node.inputs, node.waits)):
            self._results[f"{node.name}:output:{position}"] = result
        # What waited for the call now waits for its effects.
        effects = tuple(prefix + effect for effect in body.control_ret.values())
        self.nodes.append(Node(node.name, (), NO_OP, node.waits + effects))
