"""Finds faults in a saved graph that let a model load here and fail elsewhere."""

import posixpath
from collections.abc import Iterator, Sequence

from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator.graphs.saved_graph import all_bodies, producer, reachable_bodies
from tfx_dtype_guard.evidence.export import GraphFault, GraphFaultKind

_CALLBACK_OPS = frozenset(["PyFunc", "PyFuncStateless", "EagerPyFunc"])
# The ops that open a file, each with the position of the path among its inputs.
_PATH_INPUT = {"InitializeTableFromTextFileV2": 1, "InitializeTableFromTextFile": 1, "ReadFile": 0}


def find_callback_ops(meta_graph: MetaGraphDef) -> list[str]:
    """Ops that call back into Python, anywhere in the graph: one from each function that has any."""
    bodies = all_bodies(meta_graph)
    op_by_body = {body.name: node.op for body in bodies for node in body.nodes if node.op in _CALLBACK_OPS}
    return sorted(set(op_by_body.values()))


def find_served_callbacks(meta_graph: MetaGraphDef) -> Iterator[GraphFault]:
    """The callbacks that each signature can reach. One that only training ran does no harm."""
    if not find_callback_ops(meta_graph):  # most graphs have none, and this is quicker than a walk for each signature
        return
    for signature in sorted(meta_graph.signature_def):
        ops = {node.op for body in reachable_bodies(meta_graph, signature) for node in body.nodes}
        for op in sorted(ops & _CALLBACK_OPS):
            yield GraphFault(GraphFaultKind.CALLBACK, op, signature)


def find_asset_faults(meta_graph: MetaGraphDef, folder: str) -> Iterator[GraphFault]:
    """Files that the model needs, and that a copy of its folder would lack."""
    for name in sorted({asset.filename for asset in meta_graph.asset_file_def}):
        path = files.join(folder, "assets", name)
        if posixpath.isabs(name) or posixpath.normpath(name).startswith("..") or files.links_out_of(path, folder):
            yield GraphFault(GraphFaultKind.OUTSIDE_ASSET, name)
        elif not files.exists(path):
            yield GraphFault(GraphFaultKind.MISSING_ASSET, f"assets/{name}")

    asset_nodes = {producer(asset.tensor_info.name) for asset in meta_graph.asset_file_def}
    paths = {path for body in all_bodies(meta_graph) for path in _find_constant_paths(body.nodes, asset_nodes)}
    for path in sorted(paths):
        yield GraphFault(GraphFaultKind.OUTSIDE_ASSET, path)


def _find_constant_paths(nodes: Sequence[NodeDef], asset_nodes: set[str]) -> Iterator[str]:
    """Files that an op opens by a path written into the graph. An asset's constant is replaced as the model loads."""
    readers = [node for node in nodes if node.op in _PATH_INPUT]
    if not readers:
        return
    by_name = {node.name: node for node in nodes}
    for reader in readers:
        source = by_name.get(producer(reader.input[_PATH_INPUT[reader.op]]))
        while source is not None and source.op == "Identity":
            source = by_name.get(producer(source.input[0]))
        if source is not None and source.op == "Const" and source.name not in asset_nodes:
            yield from (path.decode(errors="replace") for path in source.attr["value"].tensor.string_val)
