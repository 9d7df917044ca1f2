"""Finds in a saved graph why a model doesn't load. TensorFlow's own messages for these faults mislead."""

from collections import Counter
from collections.abc import Iterator, Mapping

import tensorflow as tf
from tensorflow.core.framework.attr_value_pb2 import AttrValue
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.core.framework.op_def_pb2 import OpDef
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef
from tensorflow.python.framework import op_def_registry

from tfx_dtype_guard import files
from tfx_dtype_guard.evaluator.graphs.saved_graph import all_bodies, all_nodes, producer
from tfx_dtype_guard.evidence.export import GraphFault, GraphFaultKind
from tfx_dtype_guard.trouble import raise_if_no_verdict

Definitions = Mapping[str, OpDef]  # by the name of an op, or of a function that is called as one


def find_load_faults(meta_graph: MetaGraphDef, folder: str) -> Iterator[GraphFault]:
    """Every such fault of the SavedModel in `folder`."""
    definitions = _define_ops(meta_graph)
    yield from _find_duplicate_functions(meta_graph)
    yield from _find_unregistered_ops(meta_graph, definitions)
    for function in meta_graph.graph_def.library.function:
        yield from _find_wrong_edges(function, definitions)
    has_variables = any(node.HasField("variable") for node in meta_graph.object_graph_def.nodes)
    if has_variables and not _can_read_variables(folder):
        yield GraphFault(GraphFaultKind.DAMAGED_VARIABLES, "variables/")


def _define_ops(meta_graph: MetaGraphDef) -> Definitions:
    """The graph's own functions, and those of its ops that this process has."""
    definitions = {function.signature.name: function.signature for function in meta_graph.graph_def.library.function}
    for op in {node.op for node in all_nodes(meta_graph)} - definitions.keys():
        registered = op_def_registry.get(op)
        if registered is not None:
            definitions[op] = registered
    return definitions


def _find_duplicate_functions(meta_graph: MetaGraphDef) -> list[GraphFault]:
    names = Counter(function.signature.name for function in meta_graph.graph_def.library.function)
    return [GraphFault(GraphFaultKind.DUPLICATE_FUNCTION, name) for name, times in names.items() if times > 1]


def _find_unregistered_ops(meta_graph: MetaGraphDef, definitions: Definitions) -> list[GraphFault]:
    first_use: dict[str, str] = {}
    for body in all_bodies(meta_graph):
        for node in body.nodes:
            if node.op not in definitions:
                first_use.setdefault(node.op, f"node `{node.name}` of `{body.name}`")
    return [GraphFault(GraphFaultKind.UNREGISTERED_OP, op, where) for op, where in first_use.items()]


def _find_wrong_edges(function: FunctionDef, definitions: Definitions) -> Iterator[GraphFault]:
    """Edges that carry another dtype than their node takes. A dtype of 0 is one that the graph doesn't state."""
    edge_dtypes = _find_edge_dtypes(function, definitions)
    for node in function.node_def:
        op = definitions.get(node.op)
        if op is None:
            continue
        input_dtypes = [dtype for argument in op.input_arg for dtype in _argument_dtypes(argument, node, op)]
        for edge, taken in zip(node.input, input_dtypes, strict=False):  # control edges come last, and have no dtype
            given = edge_dtypes.get(edge)
            if given and taken and given != taken:
                where = (
                    f"in `{function.signature.name}` gets {tf.as_dtype(given).name} from `{producer(edge)}`, "
                    f"but takes {tf.as_dtype(taken).name}"
                )
                yield GraphFault(GraphFaultKind.WRONG_EDGE, node.name, where)


def _find_edge_dtypes(function: FunctionDef, definitions: Definitions) -> dict[str, int]:
    """The dtype of each of the function's arguments, and of each output of its nodes."""
    dtypes = {argument.name: argument.type for argument in function.signature.input_arg}
    for node in function.node_def:
        op = definitions.get(node.op)
        if op is None:
            continue
        for argument in op.output_arg:
            for position, dtype in enumerate(_argument_dtypes(argument, node, op)):
                dtypes[f"{node.name}:{argument.name}:{position}"] = dtype
    return dtypes


def _argument_dtypes(argument: OpDef.ArgDef, node: NodeDef, op: OpDef) -> list[int]:
    """One argument of an op can be a list of tensors, and the node's attributes can decide their dtypes."""
    if argument.type_list_attr:
        return list(_attribute(argument.type_list_attr, node, op).list.type)
    dtype = _attribute(argument.type_attr, node, op).type if argument.type_attr else argument.type
    count = _attribute(argument.number_attr, node, op).i if argument.number_attr else 1
    return [dtype] * count


def _attribute(name: str, node: NodeDef, op: OpDef) -> AttrValue:
    """A saved node leaves out the attributes that have their default."""
    if name in node.attr:
        return node.attr[name]
    return next(declared.default_value for declared in op.attr if declared.name == name)


def _can_read_variables(folder: str) -> bool:
    try:
        reader = tf.train.load_checkpoint(files.join(folder, "variables", "variables"))
        for name in reader.get_variable_to_shape_map():
            reader.get_tensor(name)
    except Exception as error:  # the reader has many error types
        raise_if_no_verdict(error)
        return False
    return True
