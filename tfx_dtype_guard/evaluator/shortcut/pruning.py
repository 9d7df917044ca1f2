"""Cuts from a preprocessing signature what the config doesn't read, and the prediction signature computes as well.

Whatever only the preprocessing computes stays, read or not, since the Evaluator would crash on it. So does an
output whose shape may depend on the values, since the Evaluator crashes where one loses its batch axis.
"""

from collections.abc import Collection, Hashable
from dataclasses import replace

from tfx_dtype_guard.evaluator.graphs.inlining import SHAPE_OPS, FlatFunction, Node
from tfx_dtype_guard.evaluator.shortcut.signature_graph import SignatureGraph
from tfx_dtype_guard.evaluator.shortcut.steady_shapes import SteadyShapes

_CANNOT_FAIL = ("NoOp", "Identity", "Const")

_Numbers = dict[Hashable, int]  # for each way to compute a value


def prune(graph: SignatureGraph, keys: Collection[str], prediction: SignatureGraph) -> SignatureGraph:
    """It still returns the outputs in `keys`. The caller must call `prediction` on the same records."""
    numbers: _Numbers = {}
    own, theirs = _Values(graph, numbers), _Values(prediction, numbers)
    computed = theirs.list_computed()
    steady = SteadyShapes(graph)

    def is_needed(key: str) -> bool:
        if key in keys or graph.is_sparse(key):  # a sparse one may fail to be made dense
            return True
        return not all(own.of(edge) in computed and edge in steady for edge in graph.outputs[key])

    outputs = {key: edges for key, edges in graph.outputs.items() if is_needed(key)}
    if len(outputs) == len(graph.outputs):
        return graph

    function = graph.function
    results = [edge for edges in outputs.values() for edge in edges]
    running = function.trace_back([*function.results, *function.effects], waits=True)
    unique = [name for name, node in running.items() if _may_fail(node) and own.of(name) not in computed]
    return replace(graph, function=_cut_to(function, results, unique), outputs=outputs)


def _may_fail(node: Node) -> bool:
    return node.proto.op not in _CANNOT_FAIL


def _cut_to(function: FlatFunction, results: list[str], also_running: list[str]) -> FlatFunction:
    for_results = function.trace_back(results, waits=False)
    effects = [name for name in also_running if name not in for_results]
    nodes = for_results | function.trace_back(effects, waits=False)
    return replace(function, nodes=nodes, results=results, effects=effects)


class _Values:
    """A compiler's value numbering: in graphs that share `numbers`, tensors that are made alike get one number."""

    def __init__(self, graph: SignatureGraph, numbers: _Numbers) -> None:
        self._function = graph.function
        self._numbers = numbers
        self._known: dict[str, int] = {}
        inputs = ["records", *map(id, graph.signature.captured_inputs)]  # variables and tables are shared objects
        for argument, identity in zip(graph.function.arguments, inputs, strict=True):
            self._known[argument] = self._number(("argument", identity))
        for wanted, edges in graph.parse_op.features.items():
            for position, edge in enumerate(edges):
                self._known[edge] = self._number((wanted, position))

    def of(self, edge: str) -> int:
        pending = [edge]  # a model may be deeper than Python's stack
        while pending:
            if pending[-1] in self._known:
                pending.pop()
                continue
            way, sources = self._describe(pending[-1])
            if unknown := [source for source in sources if source not in self._known]:
                pending += unknown
                continue
            values = [self._known[source] for source in sources]
            self._known[pending.pop()] = values[0] if way is None else self._number((way, *values))
        return self._known[edge]

    def list_computed(self) -> set[int]:
        """Each node that surely runs, and each tensor that is read. TensorFlow may know a shape without the tensor."""
        function = self._function
        running = function.trace_back([*function.results, *function.effects], waits=True, stop_at=SHAPE_OPS)
        read = [edge for node in running.values() if node.proto.op not in SHAPE_OPS for edge in node.inputs]
        return set(map(self.of, [*running, *read, *function.results]))

    def _describe(self, edge: str) -> tuple[Hashable, tuple[str, ...]]:
        """How a tensor or a node is made, and from what. The way is None for a mere copy."""
        name, _, output = edge.partition(":")
        node = self._function.nodes[name]
        if node.proto.op == "Identity":
            return None, node.inputs
        if output:
            return output, (name,)
        attributes = node.proto.attr
        settings = [(key, attributes[key].SerializeToString()) for key in sorted(attributes) if not key.startswith("_")]
        return (node.proto.op, *settings), node.inputs

    def _number(self, way: Hashable) -> int:
        return self._numbers.setdefault(way, len(self._numbers))
