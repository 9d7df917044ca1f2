"""Reads a SavedModel's graph without running it."""

import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework import op_def_registry

from tfx_dtype_guard import files
from tfx_dtype_guard.evidence.export import GraphFault, GraphFaultKind

_CALLBACKS = {"PyFunc", "PyFuncStateless", "EagerPyFunc"}
_FILE_INPUT = {"InitializeTableFromTextFileV2": 1, "InitializeTableFromTextFile": 1, "ReadFile": 0}


@lru_cache(maxsize=2)
def _parsed(content: bytes) -> Any:
    try:
        return next(iter(saved_model_pb2.SavedModel.FromString(content).meta_graphs), None)
    except DecodeError:
        return None


def meta_graph(folder: str) -> Any:
    path = files.join(folder, "saved_model.pb")
    return _parsed(files.read(path)) if files.exists(path) else None


def bodies(meta: Any) -> Iterator[tuple[str, Any]]:
    """The nodes of the main graph and of each function."""
    yield "the main graph", meta.graph_def.node
    yield from ((function.signature.name, function.node_def) for function in meta.graph_def.library.function)


def producer(edge: str) -> str:
    return edge.lstrip("^").partition(":")[0]


def widest_row(folder: str) -> int:
    """Bytes that one row takes in the model's largest tensor, as far as its shapes are known."""
    meta, widest = meta_graph(folder), 0
    for _, nodes in bodies(meta) if meta else ():
        for node in nodes:
            for shape in node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ():
                if len(shape.dim) > 1 and shape.dim[0].size < 0:
                    widest = max(widest, math.prod(abs(dim.size) for dim in shape.dim))
    return 4 * widest


def reachable(meta: Any, signature: str) -> dict[str, Any]:
    """The nodes that a signature can run, by function."""
    top = {node.name: node for node in meta.graph_def.node}
    library = {function.signature.name: function.node_def for function in meta.graph_def.library.function}
    pending = [producer(name) for info in meta.signature_def[signature].outputs.values() for name in _tensors(info)]
    seen: dict[str, Any] = {}
    while pending:
        if (name := pending.pop()) in top and name not in seen:
            seen[name] = top[name]
            pending += map(producer, top[name].input)
    found, pending = {"the main graph": list(seen.values())}, list(_called(seen.values()))
    while pending:
        if (name := pending.pop()) in library and name not in found:
            found[name] = library[name]
            pending += _called(library[name])
    return found


def _tensors(info: Any) -> list[str]:
    parts = [name for part in info.composite_tensor.components for name in _tensors(part)]
    return [name for name in (info.name, info.coo_sparse.values_tensor_name, *parts) if name]


def _called(nodes: Iterable[Any]) -> Iterator[str]:
    for node in nodes:
        yield node.op
        if node.op not in ("Const", "Identity"):
            yield from (f.name for attr in node.attr.values() for f in (attr.func, *attr.list.func) if f.name)


def latent_faults(folder: str, every_function: bool) -> Iterator[GraphFault]:
    """Faults that let a model load here and fail elsewhere."""
    if (meta := meta_graph(folder)) is None:
        return
    holders = {name: node.op for name, nodes in bodies(meta) for node in nodes if node.op in _CALLBACKS}
    if every_function:
        yield from (GraphFault(GraphFaultKind.CALLBACK, op) for op in set(holders.values()))
    for signature in sorted(meta.signature_def) if holders and not every_function else ():
        ops = {node.op for nodes in reachable(meta, signature).values() for node in nodes} & _CALLBACKS
        yield from (GraphFault(GraphFaultKind.CALLBACK, op, signature) for op in sorted(ops))

    for name in sorted({asset.filename for asset in meta.asset_file_def}):
        path = files.join(folder, "assets", name)
        if posixpath.isabs(name) or posixpath.normpath(name).startswith("..") or files.links_out_of(path, folder):
            yield GraphFault(GraphFaultKind.OUTSIDE_ASSET, name)
        elif not files.exists(path):
            yield GraphFault(GraphFaultKind.MISSING_ASSET, f"assets/{name}")
    assets = {producer(asset.tensor_info.name) for asset in meta.asset_file_def}
    paths = {path for _, nodes in bodies(meta) for path in _constant_paths(nodes, assets)}
    yield from (GraphFault(GraphFaultKind.OUTSIDE_ASSET, path) for path in sorted(paths))


def _constant_paths(nodes: Any, assets: set[str]) -> Iterator[str]:
    """Files that an op opens by a path written into the graph."""
    for reader in (node for node in nodes if node.op in _FILE_INPUT):
        by_name = {node.name: node for node in nodes}
        source = by_name.get(producer(reader.input[_FILE_INPUT[reader.op]]))
        while source is not None and source.op == "Identity":
            source = by_name.get(producer(source.input[0]))
        if source is not None and source.op == "Const" and source.name not in assets:
            yield from (path.decode(errors="replace") for path in source.attr["value"].tensor.string_val)


def load_faults(folder: str) -> Iterator[GraphFault]:
    """Why a model doesn't load. TensorFlow's own messages for these mislead."""
    if (meta := meta_graph(folder)) is None:
        return
    library = [function.signature for function in meta.graph_def.library.function]
    for name, times in Counter(signature.name for signature in library).items():
        if times > 1:
            yield GraphFault(GraphFaultKind.DUPLICATE_FUNCTION, name)
    ops = {signature.name: signature for signature in library}
    unknown: dict[str, str] = {}
    for where, nodes in bodies(meta):
        for node in nodes:
            if ops.setdefault(node.op, op_def_registry.get(node.op)) is None:
                unknown.setdefault(node.op, f"node `{node.name}` of `{where}`")
    yield from (GraphFault(GraphFaultKind.UNREGISTERED_OP, op, where) for op, where in unknown.items())
    for function in meta.graph_def.library.function:
        yield from _wrong_edges(function, ops)
    if any(node.HasField("variable") for node in meta.object_graph_def.nodes):
        try:
            reader = tf.train.load_checkpoint(files.join(folder, "variables", "variables"))
            for name in reader.get_variable_to_shape_map():
                reader.get_tensor(name)
        except Exception:  # the reader has many error types
            yield GraphFault(GraphFaultKind.DAMAGED_VARIABLES, "variables/")


def _dtypes(argument: Any, node: Any, op: Any) -> list[int]:
    """One argument of an op can be a list of tensors."""

    def attribute(name: str) -> Any:
        return node.attr[name] if name in node.attr else next(a.default_value for a in op.attr if a.name == name)

    if argument.type_list_attr:
        return list(attribute(argument.type_list_attr).list.type)
    dtype = attribute(argument.type_attr).type if argument.type_attr else argument.type
    return [dtype] * (attribute(argument.number_attr).i if argument.number_attr else 1)


def _wrong_edges(function: Any, ops: Mapping[str, Any]) -> Iterator[GraphFault]:
    given = {argument.name: argument.type for argument in function.signature.input_arg}
    known = [(node, ops[node.op]) for node in function.node_def if ops[node.op] is not None]
    for node, op in known:
        for argument in op.output_arg:
            given |= {f"{node.name}:{argument.name}:{i}": t for i, t in enumerate(_dtypes(argument, node, op))}
    for node, op in known:
        wanted = [dtype for argument in op.input_arg for dtype in _dtypes(argument, node, op)]
        for edge, dtype in zip(node.input, wanted, strict=False):
            if dtype and given.get(edge, dtype) not in (0, dtype):
                seen = (
                    f"gets {tf.as_dtype(given[edge]).name} from `{producer(edge)}`, but takes {tf.as_dtype(dtype).name}"
                )
                yield GraphFault(GraphFaultKind.WRONG_EDGE, node.name, f"in `{function.signature.name}` {seen}")
