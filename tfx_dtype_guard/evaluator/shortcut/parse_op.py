"""What a signature's ParseExampleV2 op asks for, and what it would give, made from the decoder's tensors."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.core.framework.function_pb2 import FunctionDef
from tensorflow.core.framework.node_def_pb2 import NodeDef

from tfx_dtype_guard.examples.parse import ParsedFeature, ParsedFeatures


class _Wanted(NamedTuple):
    """A feature that the op asks for."""

    key: str
    dtype: tf.DType
    shape: tuple[int, ...] = ()  # of a dense one's row
    splits_dtype: tf.DType = tf.int64  # of a ragged one


class ParseOp(NamedTuple):
    """All that the op asks for."""

    sparse: list[_Wanted]
    dense: list[_Wanted]
    ragged: list[_Wanted]

    @classmethod
    def read(cls, function: FunctionDef, node: NodeDef) -> "ParseOp | None":
        """None if its keys are not constants, if it names the records, or if it pads a feature."""
        constants = {f"{each.name}:output:0": each for each in function.node_def if each.op == "Const"}
        sources = node.input[1:5]
        if not all(source in constants for source in sources):
            return None
        record_names, sparse_keys, dense_keys, ragged_keys = (_read_strings(constants[source]) for source in sources)
        shapes = [tf.TensorShape(shape) for shape in node.attr["dense_shapes"].list.shape]
        if record_names or not all(shape.num_elements() for shape in shapes):
            return None
        keys = [*sparse_keys, *dense_keys, *ragged_keys]
        if len(set(keys)) < len(keys):  # of a key that it is given twice, the op would fill only one output, or fail
            return None

        def dtypes(name: str) -> Iterable[tf.DType]:
            return map(tf.as_dtype, node.attr[name].list.type)

        sparse = zip(sparse_keys, dtypes("sparse_types"), strict=True)
        dense = zip(dense_keys, dtypes("Tdense"), shapes, strict=True)
        ragged = zip(ragged_keys, dtypes("ragged_value_types"), dtypes("ragged_split_types"), strict=True)
        return cls(
            sparse=[_Wanted(key, dtype) for key, dtype in sparse],
            dense=[_Wanted(key, dtype, shape=tuple(shape)) for key, dtype, shape in dense],
            ragged=[_Wanted(key, dtype, splits_dtype=splits_dtype) for key, dtype, splits_dtype in ragged],
        )

    def is_met_by(self, parsed: ParsedFeatures) -> bool:
        """Whether the op would give just these values: it would refuse no row, and fill in no default."""
        for wanted in (*self.sparse, *self.dense, *self.ragged):
            if wanted.key not in parsed or parsed[wanted.key].values.dtype != wanted.dtype:
                return False
        if any(parsed[wanted.key].row_splits is None for wanted in (*self.sparse, *self.ragged)):
            return False
        return all(parsed[wanted.key].length == math.prod(wanted.shape) for wanted in self.dense)

    def output_specs(self) -> dict[str, list[tf.TensorSpec]]:
        """Under the op's names for its lists of outputs, in the op's order."""
        return {
            "sparse_indices": [tf.TensorSpec([None, 2], tf.int64) for _ in self.sparse],
            "sparse_values": [tf.TensorSpec([None], wanted.dtype) for wanted in self.sparse],
            "sparse_shapes": [tf.TensorSpec([2], tf.int64) for _ in self.sparse],
            "dense_values": [tf.TensorSpec([None, *wanted.shape], wanted.dtype) for wanted in self.dense],
            "ragged_values": [tf.TensorSpec([None], wanted.dtype) for wanted in self.ragged],
            "ragged_row_splits": [tf.TensorSpec([None], wanted.splits_dtype) for wanted in self.ragged],
        }

    def outputs(self, parsed: ParsedFeatures) -> list[tf.Tensor]:
        """In the order of `output_specs`."""
        sparse = [_to_sparse(parsed[wanted.key]) for wanted in self.sparse]
        # With hundreds of features, `tf.reshape` and a new shape for each would take as long as parsing.
        shapes = {shape: tf.constant([-1, *shape]) for shape in {wanted.shape for wanted in self.dense}}
        return [
            *(tensor.sparse_indices for tensor in sparse),
            *(tensor.sparse_values for tensor in sparse),
            *(tensor.sparse_dense_shape for tensor in sparse),
            *(tf.raw_ops.Reshape(tensor=parsed[each.key].values, shape=shapes[each.shape]) for each in self.dense),
            *(parsed[wanted.key].values for wanted in self.ragged),
            *(tf.cast(parsed[wanted.key].row_splits, wanted.splits_dtype) for wanted in self.ragged),
        ]


def _read_strings(constant: NodeDef) -> list[str]:
    return [text.decode() for text in tf.make_ndarray(constant.attr["value"].tensor).ravel()]


def _to_sparse(feature: ParsedFeature) -> Any:
    return tf.raw_ops.RaggedTensorToSparse(rt_nested_splits=[feature.row_splits], rt_dense_values=feature.values)
