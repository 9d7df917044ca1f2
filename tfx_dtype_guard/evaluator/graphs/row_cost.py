"""Reads from a graph's shapes how much memory a row takes in its largest tensor."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard.evaluator.graphs.saved_graph import reachable_bodies
from tfx_dtype_guard.examples.lengths import WORD_BYTES

_CELL_BYTES = 4  # most tensors of a model are float32
_ID_BYTES = 8  # whatever the graph holds, the Evaluator pads a sparse or ragged output
_UNKNOWN = -1
_LOOKUP_OPS = ("GatherV2", "ResourceGather")
_CHARACTER_OPS = ("StringSplit", "UnicodeDecode", "UnicodeDecodeWithOffsets")  # words are split by StringSplitV2


class RowCost(NamedTuple):
    """In bytes. An axis whose size is unknown is taken to be as long as the batch's longest row."""

    fixed: int = 0
    per_step: int = _ID_BYTES
    per_pair_of_steps: int = 0  # as in attention

    @classmethod
    def highest(cls, costs: Iterable["RowCost"]) -> "RowCost":
        """No less than the defaults."""
        by_field = zip(cls(), *costs, strict=True)
        return cls(*(max(values) for values in by_field))

    @property
    def of_padding(self) -> "RowCost":
        return self._replace(fixed=0)

    def with_steps_per_word(self, steps: int) -> "RowCost":
        """A text's length is counted in words."""
        return RowCost(self.fixed, self.per_step * steps, self.per_pair_of_steps * steps**2)

    def at(self, length: float) -> int:
        """In a batch whose longest row has this length."""
        return int(max(self.fixed, self.per_step * length, self.per_pair_of_steps * length**2))


def read_row_cost(meta_graph: MetaGraphDef, signature: str) -> RowCost:
    nodes = [node for body in reachable_bodies(meta_graph, signature) for node in body.nodes]
    ops = {node.op for node in nodes}
    costs = [_cost_of(shape) for shape in _list_row_shapes(nodes)]
    if any("Segment" in op for op in ops):  # it sums a list's embeddings, whose first axis is of values, not of rows
        lookups = [node for node in nodes if node.op in _LOOKUP_OPS]
        costs += [_cost_of((_UNKNOWN, *shape)) for shape in _list_row_shapes(lookups) if _UNKNOWN not in shape]
    cost = RowCost.highest(costs)
    return cost if ops.isdisjoint(_CHARACTER_OPS) else cost.with_steps_per_word(WORD_BYTES)


def _list_row_shapes(nodes: Iterable[NodeDef]) -> set[tuple[int, ...]]:
    """Of the tensors that may have a batch axis, without it."""
    shapes = {
        tuple(dim.size for dim in shape.dim)
        for node in nodes
        if "_output_shapes" in node.attr
        for shape in node.attr["_output_shapes"].list.shape
    }
    return {shape[1:] for shape in shapes if len(shape) > 1 and shape[0] == _UNKNOWN}


def _cost_of(row_shape: tuple[int, ...]) -> RowCost:
    """An image's height and width are followed by its channels. Together they make its length, and not its square."""
    known_bytes = _CELL_BYTES * math.prod(map(abs, row_shape))
    if row_shape[-2:] == (_UNKNOWN, _UNKNOWN):
        return RowCost(per_pair_of_steps=known_bytes)
    return RowCost(per_step=known_bytes) if _UNKNOWN in row_shape else RowCost(fixed=known_bytes)
