"""Reads from a graph's shapes how much memory a row takes in its largest tensor."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard.evaluator.graphs.saved_graph import reachable_bodies

_CELL_BYTES = 4  # most tensors of a model are float32
_ID_BYTES = 8  # whatever the graph holds, the Evaluator pads a sparse or ragged output
_UNKNOWN = -1


class RowCost(NamedTuple):
    """In bytes. An axis whose size is unknown is taken to be as long as the batch's longest row."""

    fixed: int = 0
    per_step: int = _ID_BYTES
    per_pair_of_steps: int = 0  # as in attention

    @classmethod
    def highest(cls, costs: Iterable["RowCost"]) -> "RowCost":
        return cls(*map(max, zip(cls(), *costs, cls(), strict=True)))

    @property
    def of_padding(self) -> "RowCost":
        return self._replace(fixed=0)

    def at(self, length: float) -> int:
        """In a batch whose longest row has this length."""
        return int(max(self.fixed, self.per_step * length, self.per_pair_of_steps * length**2))


def read_row_cost(meta_graph: MetaGraphDef, signature: str) -> RowCost:
    shapes = {
        tuple(dim.size for dim in shape.dim)
        for body in reachable_bodies(meta_graph, signature)
        for node in body.nodes
        if "_output_shapes" in node.attr
        for shape in node.attr["_output_shapes"].list.shape
    }
    return RowCost.highest(_cost_of(shape[1:]) for shape in shapes if len(shape) > 1 and shape[0] == _UNKNOWN)


def _cost_of(row_shape: tuple[int, ...]) -> RowCost:
    """An image's height and width are followed by its channels. Together they make its length, and not its square."""
    known_bytes = _CELL_BYTES * math.prod(map(abs, row_shape))
    if row_shape[-2:] == (_UNKNOWN, _UNKNOWN):
        return RowCost(per_pair_of_steps=known_bytes)
    return RowCost(per_step=known_bytes) if _UNKNOWN in row_shape else RowCost(fixed=known_bytes)
