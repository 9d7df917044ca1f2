"""Takes the parse op out of copies of a signature's functions.

A loaded signature is a chain of functions in TensorFlow's runtime, which hand the records down to the op. Each copy
takes one more argument: an Optional that holds the op's outputs. In the last, a node that unpacks it replaces the op.

Editing the FunctionDefs takes milliseconds, where building a graph in Python would take as long as loading the model.
It needs TensorFlow's eager context, which is private.
"""

import itertools
import uuid
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef
from tensorflow.python.eager import context

from tfx_dtype_guard.evaluator.shortcut.parse_op import ParseOp

_CALLS = ("PartitionedCall", "StatefulPartitionedCall")
_PARSED = "dtype_guard_parsed"  # the new argument
_CPU = "/device:CPU:0"  # where the parser runs; a GPU can't hold its strings


class Step(NamedTuple):
    """A copy of a function on the records' way, and its node that takes them: a call of the next, or the parse op."""

    function: FunctionDef
    node: NodeDef


def find_only_way(function_name: str | bytes) -> list[Step]:
    """Empty unless the function's first argument reaches exactly one parse op."""
    ways = list(_find_ways(function_name, 0))
    return ways[0] if len(ways) == 1 else []


def replace_parse_op(steps: Sequence[Step], parse_op: ParseOp) -> None:
    """Edits the copies. Their new, last argument is what `pack` gives."""
    _unpack_instead(steps[-1], parse_op)
    _pass_down(steps)


def pack(outputs: Sequence[tf.Tensor]) -> tf.Tensor:
    """The outputs of a parse op, as one argument."""
    with tf.device(_CPU):
        return tf.raw_ops.OptionalFromValue(components=outputs)


def _find_ways(function_name: str | bytes, position: int) -> Iterator[list[Step]]:
    """Each way from one argument of a function to a parse op, through calls and identities alone."""
    function = context.get_function_def(function_name)  # a copy, which we may edit
    records = _list_aliases(function, function.signature.input_arg[position].name)
    for node in function.node_def:
        if node.op == "ParseExampleV2" and node.input[0] in records:
            yield [Step(function, node)]
        elif node.op in _CALLS:
            positions = [index for index, source in enumerate(node.input) if source in records]
            for index in positions:
                for rest in _find_ways(node.attr["f"].func.name, index):
                    yield [Step(function, node), *rest]


def _list_aliases(function: FunctionDef, tensor: str) -> set[str]:
    """A tensor's name, and those of the identities of it."""
    aliases = {tensor}
    for node in function.node_def:
        if node.op == "Identity" and node.input[0] == tensor:
            aliases |= _list_aliases(function, f"{node.name}:output:0")
    return aliases


def _unpack_instead(step: Step, parse_op: ParseOp) -> None:
    """The new node keeps the op's name, and what the op had to wait for."""
    node = step.node
    specs: list[tf.TensorSpec] = []
    renamed = {}
    for output, of_output in parse_op.output_specs().items():
        for index, spec in enumerate(of_output):
            renamed[f"{node.name}:{output}:{index}"] = f"{node.name}:components:{len(specs)}"
            specs.append(spec)
    _rename_tensors(step.function, renamed)

    unpack = NodeDef(name=node.name, op="OptionalGetValue", input=[_PARSED, *_list_waits(node)], device=_CPU)
    unpack.attr["output_types"].list.type.extend(spec.dtype.as_datatype_enum for spec in specs)
    unpack.attr["output_shapes"].list.shape.extend(spec.shape.as_proto() for spec in specs)
    node.CopyFrom(unpack)


def _rename_tensors(function: FunctionDef, renamed: Mapping[str, str]) -> None:
    for node in function.node_def:
        node.input[:] = [renamed.get(source, source) for source in node.input]
    for output, source in list(function.ret.items()):
        function.ret[output] = renamed.get(source, source)


def _pass_down(steps: Sequence[Step]) -> None:
    """Gives each function a new name and the new argument, and has it call the copy of the next."""
    for function, _ in steps:
        function.signature.name += f"_{uuid.uuid4().hex}"
        function.signature.input_arg.add(name=_PARSED, type=tf.variant.as_datatype_enum)
        if "_input_shapes" in function.attr:
            function.attr["_input_shapes"].list.shape.add()
    for (_, call), (callee, _) in itertools.pairwise(steps):
        call.attr["f"].func.name = callee.signature.name
        call.attr["Tin"].list.type.append(tf.variant.as_datatype_enum)
        call.input.insert(len(call.input) - len(_list_waits(call)), _PARSED)


def _list_waits(node: NodeDef) -> list[str]:
    """Its control inputs, which come after all others."""
    return [source for source in node.input if source.startswith("^")]
