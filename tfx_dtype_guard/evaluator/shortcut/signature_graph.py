"""A signature that parses its records, as one flat graph."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef

from tfx_dtype_guard.evaluator.graphs.inlining import FlatFunction, inline
from tfx_dtype_guard.evaluator.shortcut.parse_op import ParseOp

Signature: TypeAlias = tf.types.experimental.ConcreteFunction

# TensorFlow runs a function with one of these in a way of its own, such as by XLA or by a kernel for the device.
_SPECIAL_ATTRIBUTES = ("_XlaMustCompile", "_noinline", "api_implements")


@dataclass(frozen=True, kw_only=True)
class SignatureGraph:
    """All that a copy of the signature is made from."""

    signature: Signature
    function: FlatFunction
    parse_op: ParseOp
    outputs: Mapping[str, list[str]]  # the tensors of each; a sparse or ragged one has several
    dtypes: Mapping[str, int]  # of those tensors

    @classmethod
    def of(cls, signature: Signature) -> "SignatureGraph | None":
        """None unless it takes any number of records, and one op parses them."""
        records = signature.inputs[0]
        if records.dtype != tf.string or records.shape.rank != 1 or records.shape[0] is not None:
            return None
        function = inline(signature.name, stays_whole=_is_special)
        parse_op = ParseOp.find(function)
        if parse_op is None or _is_special(function.definition):
            return None
        results = iter(function.results)
        specs = sorted(signature.structured_outputs.items())
        outputs = {key: [next(results) for _ in _list_components(spec)] for key, spec in specs}
        declared = zip(function.results, function.definition.signature.output_arg, strict=True)
        dtypes = {edge: result.type for edge, result in declared}
        return cls(signature=signature, function=function, parse_op=parse_op, outputs=outputs, dtypes=dtypes)

    def is_sparse(self, key: str) -> bool:
        return isinstance(self.signature.structured_outputs[key], tf.SparseTensor | tf.SparseTensorSpec)


def _is_special(function: FunctionDef) -> bool:
    values = [function.attr[name] for name in _SPECIAL_ATTRIBUTES if name in function.attr]
    return any(value.b or value.s for value in values)


def _list_components(spec: Any) -> list[Any]:
    return tf.nest.flatten(spec, expand_composites=True)
