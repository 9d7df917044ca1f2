"""Writes a signature's graph as a function that takes, as further arguments, what its parse op would give.

Writing a FunctionDef takes milliseconds, where building a graph in Python would take as long as loading the model.
"""

import uuid
from collections.abc import Mapping

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef

from tfx_dtype_guard.evaluator.graphs.inlining import NO_OP, Node
from tfx_dtype_guard.evaluator.shortcut.parse_op import Wanted
from tfx_dtype_guard.evaluator.shortcut.signature_graph import SignatureGraph

_COLOCATION = "_class"  # it names other nodes, as they were called before the inlining


def write_function(graph: SignatureGraph) -> tuple[FunctionDef, list[Wanted]]:
    """Also returns the features whose tensors follow the signature's own arguments: those that it reads."""
    flat, parse_op = graph.function, graph.parse_op
    function = _start_like(flat.definition)

    read = {*flat.results, *(edge for node in flat.nodes.values() for edge in node.inputs)}
    features = [wanted for wanted, edges in parse_op.features.items() if not read.isdisjoint(edges)]
    arguments = {}
    for wanted in features:
        for edge, spec in zip(parse_op.features[wanted], wanted.specs.values(), strict=True):
            arguments[edge] = _add_argument(function, spec)

    for node in flat.nodes.values():
        waits = tuple(name for name in node.waits if name in flat.nodes)
        source = Node(node.name, (), NO_OP) if node.name == parse_op.name else node
        _add_node(function, source._replace(waits=waits), arguments)

    for position, edge in enumerate(flat.results):
        result = function.signature.output_arg.add(name=f"dtype_guard_result_{position}", type=graph.dtypes[edge])
        function.ret[result.name] = arguments.get(edge, edge)
    for name in flat.effects:
        function.signature.control_output.append(name)
        function.control_ret[name] = name
    return function, features


def _start_like(original: FunctionDef) -> FunctionDef:
    function = FunctionDef(arg_attr=original.arg_attr, resource_arg_unique_id=original.resource_arg_unique_id)
    function.signature.name = f"{original.signature.name}_{uuid.uuid4().hex}"
    function.signature.is_stateful = original.signature.is_stateful
    function.signature.input_arg.extend(original.signature.input_arg)
    return function


def _add_argument(function: FunctionDef, spec: tf.TensorSpec) -> str:
    arguments = function.signature.input_arg
    position = len(arguments)
    function.arg_attr[position].attr["_output_shapes"].list.shape.append(spec.shape.as_proto())
    return arguments.add(name=f"dtype_guard_parsed_{position}", type=spec.dtype.as_datatype_enum).name


def _add_node(function: FunctionDef, node: Node, arguments: Mapping[str, str]) -> None:
    proto = function.node_def.add()
    proto.CopyFrom(node.proto)
    proto.name = node.name
    proto.input[:] = [*(arguments.get(edge, edge) for edge in node.inputs), *(f"^{name}" for name in node.waits)]
    if _COLOCATION in proto.attr:
        del proto.attr[_COLOCATION]
