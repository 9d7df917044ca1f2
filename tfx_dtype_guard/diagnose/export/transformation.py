"""Says what Transform's call reads and returns. In a model's graph, that call has only positions, and no names."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef

from tfx_dtype_guard.diagnose.export.flat_signature import (
    CARRIERS,
    Edge,
    FlatSignature,
    Use,
    flatten_signature,
    is_transform_function,
    lay_out,
)
from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer, read_meta_graph


class Scaling(Enum):
    """What an analyzer makes of a feature's values."""

    STANDARD = auto()  # a mean of 0, and a spread of 1
    RANGE = auto()  # from a lowest value to a highest


# Each analyzer's ops are in a scope whose name starts with its own.
_SCALERS = {
    "scale_to_z_score": Scaling.STANDARD,
    "scale_to_gaussian": Scaling.STANDARD,
    "scale_to_0_1": Scaling.RANGE,
    "scale_by_min_max": Scaling.RANGE,
}


@dataclass(frozen=True, kw_only=True)
class Transformation:
    """The preprocessing that the model is meant to follow."""

    function: str  # that applies it to the sample: the TransformGraph, or a signature of the model
    inputs: Mapping[str, tf.DType]  # the raw features
    positions: Mapping[str, int]  # of each output's values, among the tensors that the call returns
    dtypes: tuple[int, ...]  # of those tensors. The call is known by them.
    body: FunctionDef | None  # a graph of TensorFlow 1 has none

    def dtype_of(self, key: str) -> tf.DType:
        return tf.as_dtype(self.dtypes[self.positions[key]])

    def find_uses(self, signature: FlatSignature, key: str) -> list[Use]:
        """Where the model reads one of the outputs."""
        position = self.positions[key]
        edges = [Edge(f"{call}:output:{position}", self.dtypes[position]) for call in self.find_calls(signature)]
        return [use for edge in edges for use in signature.find_uses(edge)]

    def find_calls(self, signature: FlatSignature) -> list[str]:
        return [call for call, dtypes in signature.whole_calls.items() if dtypes == self.dtypes]

    def find_scaling(self, key: str) -> Scaling | None:
        """None unless a scaler is the last to change this output."""
        if self.body is None:
            return None
        edge = self.body.ret[self.body.signature.output_arg[self.positions[key]].name]
        while (node := self._nodes.get(producer(edge))) is not None and node.op in CARRIERS:
            edge = node.input[CARRIERS[node.op]]
        return next((scaling for scope, scaling in _SCALERS.items() if scope in edge), None)

    @cached_property
    def _nodes(self) -> Mapping[str, tf.compat.v1.NodeDef]:
        return {node.name: node for node in self.body.node_def} if self.body else {}


def describe_graph(graph: TransformGraph) -> Transformation | None:
    """None if the graph doesn't load."""
    outputs = graph.traced_outputs()
    meta_graph = read_meta_graph(graph.saved_model)
    if not outputs or meta_graph is None:
        return None
    dtypes = tuple(tensor.dtype.as_datatype_enum for tensor in tf.nest.flatten(outputs, expand_composites=True))
    bodies = (body for body in meta_graph.graph_def.library.function if is_transform_function(body.signature.name))
    return Transformation(
        function=GRAPH,
        inputs={name: spec.dtype for name, spec in graph.inputs.items()},
        positions=lay_out(outputs),
        dtypes=dtypes,
        body=next((body for body in bodies if _returns(body) == dtypes), None),
    )


def _returns(body: FunctionDef) -> tuple[int, ...]:
    return tuple(result.type for result in body.signature.output_arg)


def describe_signature(sample: SampleOutputs, function: str) -> Transformation | None:
    """For a check with no TransformGraph. None unless the signature returns outputs of Transform as they are."""
    signature = flatten_signature(sample.model.loaded.signatures[function])
    origins = {key: signature.skip_identities(edge.name) for key, edge in signature.outputs.items()}
    for call, dtypes in signature.whole_calls.items():
        positions = {key: int(edge.rpartition(":")[2]) for key, edge in origins.items() if producer(edge) == call}
        if positions:
            inputs = {name: tf.as_dtype(edge.dtype) for name, edge in signature.list_features()}
            body = signature.find_body(call)
            return Transformation(function=function, inputs=inputs, positions=positions, dtypes=dtypes, body=body)
    return None
