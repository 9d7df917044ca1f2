"""Reads a SavedModel's graph without running it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from google.protobuf.message import DecodeError
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef, TensorInfo
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfx_dtype_guard import files

_MAIN_GRAPH = "the main graph"
_OPS_WITHOUT_FUNCTIONS = ("Const", "Identity")  # most nodes are these, and reading their attributes takes time


class Body(NamedTuple):
    """The nodes of the main graph, or of one function."""

    name: str
    nodes: Sequence[NodeDef]


def read_meta_graph(folder: str) -> MetaGraphDef | None:
    """The graph of the SavedModel in a folder; None if there is none, or it doesn't parse."""
    path = files.join(folder, "saved_model.pb")
    if not files.exists(path):
        return None
    try:
        meta_graphs = SavedModel.FromString(files.read(path)).meta_graphs
    except DecodeError:
        return None
    return meta_graphs[0] if meta_graphs else None


def all_bodies(meta_graph: MetaGraphDef) -> list[Body]:
    return [Body(_MAIN_GRAPH, meta_graph.graph_def.node), *_function_bodies(meta_graph)]


def all_nodes(meta_graph: MetaGraphDef) -> Iterator[NodeDef]:
    for body in all_bodies(meta_graph):
        yield from body.nodes


def producer(edge: str) -> str:
    """The node that an edge comes from. An edge is `node`, `node:0`, `node:output:0`, or `^node` for control."""
    return edge.lstrip("^").partition(":")[0]


def reachable_bodies(meta_graph: MetaGraphDef, signature: str) -> list[Body]:
    """What a signature can run: its part of the main graph, and each function that this calls, at any depth."""
    main = Body(_MAIN_GRAPH, _reachable_main_nodes(meta_graph, signature))
    unreached = {body.name: body for body in _function_bodies(meta_graph)}
    reached = [main]
    pending = list(_called_names(main.nodes))
    while pending:
        body = unreached.pop(pending.pop(), None)
        if body is not None:
            reached.append(body)
            pending += _called_names(body.nodes)
    return reached


def _function_bodies(meta_graph: MetaGraphDef) -> list[Body]:
    return [Body(function.signature.name, function.node_def) for function in meta_graph.graph_def.library.function]


def _reachable_main_nodes(meta_graph: MetaGraphDef, signature: str) -> list[NodeDef]:
    """Walks back from the signature's outputs."""
    unreached = {node.name: node for node in meta_graph.graph_def.node}
    outputs = meta_graph.signature_def[signature].outputs.values()
    reached = []
    pending = [edge for output in outputs for edge in _edges_of(output)]
    while pending:
        node = unreached.pop(producer(pending.pop()), None)
        if node is not None:
            reached.append(node)
            pending += node.input
    return reached


def _edges_of(output: TensorInfo) -> list[str]:
    """The edges that carry a dense, sparse or ragged output."""
    edges = [output.name, output.coo_sparse.values_tensor_name]
    for component in output.composite_tensor.components:
        edges += _edges_of(component)
    return [edge for edge in edges if edge]


def _called_names(nodes: Iterable[NodeDef]) -> Iterator[str]:
    """The names that may be functions: a node calls one as its op, or through an attribute."""
    for node in nodes:
        yield node.op
        if node.op in _OPS_WITHOUT_FUNCTIONS:
            continue
        for attribute in node.attr.values():
            yield from (function.name for function in (attribute.func, *attribute.list.func) if function.name)
