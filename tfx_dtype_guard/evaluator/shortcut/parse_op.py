"""What a signature's ParseExampleV2 op asks for, and what it would give, made from the decoder's tensors."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import tensorflow as tf

from tfx_dtype_guard.evaluator.graphs.inlining import FlatFunction, Node
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer
from tfx_dtype_guard.examples.parse import ParsedFeature, ParsedFeatures


class Wanted(NamedTuple):
    """A feature that the op asks for."""

    layout: Literal["sparse", "dense", "ragged"]
    key: str
    dtype: tf.DType
    shape: tuple[int, ...] = ()  # of a dense one's row
    splits_dtype: tf.DType = tf.int64  # of a ragged one

    @property
    def specs(self) -> dict[str, tf.TensorSpec]:
        """Its tensors, under the op's names for its lists of outputs."""
        if self.layout == "dense":
            return {"dense_values": tf.TensorSpec([None, *self.shape], self.dtype)}
        values = tf.TensorSpec([None], self.dtype)
        if self.layout == "ragged":
            return {"ragged_values": values, "ragged_row_splits": tf.TensorSpec([None], self.splits_dtype)}
        indices, shape = tf.TensorSpec([None, 2], tf.int64), tf.TensorSpec([2], tf.int64)
        return {"sparse_indices": indices, "sparse_values": values, "sparse_shapes": shape}

    def is_met_by(self, feature: ParsedFeature | None) -> bool:
        """Whether the op would give just these values: it would refuse no row, and fill in no default."""
        if feature is None or feature.values.dtype != self.dtype:
            return False
        return feature.length == math.prod(self.shape) if self.layout == "dense" else feature.row_splits is not None


class ParseOp(NamedTuple):
    """The one op that parses a function's records."""

    name: str
    features: dict[Wanted, list[str]]  # each with the names of its tensors, in the order of its `specs`

    @classmethod
    def find(cls, function: FlatFunction) -> "ParseOp | None":
        """None unless the first argument goes straight to exactly one such op, which asks for plain features."""
        parsers = [node for node in function.nodes.values() if node.proto.op == "ParseExampleV2"]
        records = function.arguments[0]
        parsers = [node for node in parsers if function.skip_identities(node.inputs[0]) == records]
        if len(parsers) != 1:
            return None
        (node,) = parsers
        by_layout = _read_features(function, node)
        features = {
            wanted: [f"{node.name}:{output}:{position}" for output in wanted.specs]
            for of_layout in by_layout
            for position, wanted in enumerate(of_layout)
        }
        # Of a key that it is given twice, the op would fill only one output, or fail.
        has_distinct_keys = len({wanted.key for wanted in features}) == sum(map(len, by_layout))
        return cls(node.name, features) if features and has_distinct_keys else None

    def is_met_by(self, parsed: ParsedFeatures) -> bool:
        return all(wanted.is_met_by(parsed.get(wanted.key)) for wanted in self.features)


def make_outputs(features: Sequence[Wanted], parsed: ParsedFeatures) -> list[tf.Tensor]:
    """What the op would give for these features, in the order of their `specs`."""
    # With hundreds of features, `tf.reshape` and a new shape for each would take as long as parsing.
    shapes = {shape: tf.constant([-1, *shape]) for shape in {wanted.shape for wanted in features}}
    outputs = []
    for wanted in features:
        values, row_splits, _ = parsed[wanted.key]
        if wanted.layout == "dense":
            outputs.append(tf.raw_ops.Reshape(tensor=values, shape=shapes[wanted.shape]))
        elif wanted.layout == "ragged":
            outputs += [values, tf.cast(row_splits, wanted.splits_dtype)]
        else:
            outputs += tf.raw_ops.RaggedTensorToSparse(rt_nested_splits=[row_splits], rt_dense_values=values)
    return outputs


def _read_features(function: FlatFunction, node: Node) -> list[list[Wanted]]:
    """Those of each layout. None of them if its keys are not constants, if it names the records, or if it pads."""
    sources = [function.nodes.get(producer(edge)) for edge in node.inputs[1:5]]
    constants = [_read_strings(source) for source in sources if source and source.proto.op == "Const"]
    if len(constants) < len(sources):
        return []
    record_names, sparse_keys, dense_keys, ragged_keys = constants
    shapes = [tf.TensorShape(shape) for shape in node.proto.attr["dense_shapes"].list.shape]
    if record_names or not all(shape.num_elements() for shape in shapes):
        return []

    def dtypes(name: str) -> Iterable[tf.DType]:
        return map(tf.as_dtype, node.proto.attr[name].list.type)

    sparse = zip(sparse_keys, dtypes("sparse_types"), strict=True)
    dense = zip(dense_keys, dtypes("Tdense"), shapes, strict=True)
    ragged = zip(ragged_keys, dtypes("ragged_value_types"), dtypes("ragged_split_types"), strict=True)
    return [
        [Wanted("sparse", key, dtype) for key, dtype in sparse],
        [Wanted("dense", key, dtype, shape=tuple(shape)) for key, dtype, shape in dense],
        [Wanted("ragged", key, dtype, splits_dtype=splits_dtype) for key, dtype, splits_dtype in ragged],
    ]


def _read_strings(constant: Node) -> list[str]:
    return [text.decode() for text in tf.make_ndarray(constant.proto.attr["value"].tensor).ravel()]
