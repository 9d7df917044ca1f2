"""Tells whether a model was trained with a TransformGraph, without any examples.

A model that serves raw examples holds the whole graph, with the part that makes the label. So the two can be compared.
"""

from collections.abc import Hashable
from typing import Any

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard.diagnose.export.flat_signature import flatten_signature, is_transform_function
from tfx_dtype_guard.diagnose.export.stale_assets import list_stale_assets
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.evaluator.graphs.saved_graph import all_nodes, read_meta_graph
from tfx_dtype_guard.words import names

_PLUMBING_OPS = ("Identity", "NoOp")  # each save may add some


def find_mismatch(model: Any, saved_model: str, graph: TransformGraph) -> str:
    """What shows that the loaded model belongs to another graph; empty if nothing does."""
    if stale := list_stale_assets(saved_model, graph.saved_model):
        return f"it has another vocabulary in {names(stale)}"

    of_model, of_graph = read_meta_graph(saved_model), read_meta_graph(graph.saved_model)
    assert of_model is not None and of_graph is not None  # both have been loaded
    held, given = _list_transform_functions(of_model), _list_transform_functions(of_graph)
    if not held or not given:  # a graph of TensorFlow 1 has no such function
        return "" if _shares_a_feature(model, graph) else "it reads none of the graph's features"

    steps = [_list_steps(function) for function in given]
    alike = [function for function in held if _list_steps(function) in steps]
    if not alike:
        return "it holds a graph of another `preprocessing_fn`"
    outputs = [_list_outputs(of_model, function) for function in alike]
    if all(keys and keys != graph.traced_outputs().keys() for keys in outputs):
        return "it holds a graph whose outputs have other names"
    if not _list_statistics(of_graph) <= {_read_constant(node) for node in all_nodes(of_model) if node.op == "Const"}:
        return "it holds a graph with other statistics, such as means or bucket boundaries"
    return ""


def _list_transform_functions(meta_graph: MetaGraphDef) -> list[FunctionDef]:
    functions = meta_graph.graph_def.library.function
    return [function for function in functions if is_transform_function(function.signature.name)]


def _list_steps(function: FunctionDef) -> set[Hashable]:
    nodes = [node for node in function.node_def if node.op not in _PLUMBING_OPS]
    return {(node.name, node.op, _read_constant(node) if node.op == "Const" else None) for node in nodes}


def _list_outputs(meta_graph: MetaGraphDef, function: FunctionDef) -> set[str]:
    """Empty where the export keeps only the function's ops, as that of Keras 3 may."""
    saved = meta_graph.object_graph_def.concrete_functions.get(function.signature.name)
    return set(saved.output_signature.dict_value.fields) if saved else set()


def _list_statistics(of_graph: MetaGraphDef) -> set[Hashable]:
    """What the analyzers found. These constants lie outside the function, which captures them."""
    captured = {node.constant.operation for node in of_graph.object_graph_def.nodes if node.HasField("constant")}
    return {_read_constant(node) for node in of_graph.graph_def.node if node.name in captured}


def _read_constant(node: NodeDef) -> Hashable:
    values = tf.make_ndarray(node.attr["value"].tensor)
    content = tuple(values.flat) if values.dtype == object else values.tobytes()
    return values.dtype.str, values.shape, content


def _shares_a_feature(model: Any, graph: TransformGraph) -> bool:
    signatures = map(flatten_signature, model.signatures.values())
    read = {name for signature in signatures for name, _ in signature.list_features()}
    return not read.isdisjoint({*graph.inputs, *graph.outputs})
