"""Tells the tensors whose shape follows from the number of records alone, whatever those hold."""

from collections.abc import Sequence

import tensorflow as tf

from tfx_dtype_guard.evaluator.graphs.inlining import SHAPE_OPS, Node
from tfx_dtype_guard.evaluator.graphs.saved_graph import producer
from tfx_dtype_guard.evaluator.shortcut.signature_graph import SignatureGraph

# These have a steady shape if their inputs do. One that is missing here only costs time.
_CELL_BY_CELL = """
    Abs Add AddN AddV2 AsString BiasAdd BoostedTreesBucketize Bucketize Cast Ceil CheckNumerics ClipByValue Cos DivNoNan
    Equal Exp Floor FloorDiv FloorMod Greater GreaterEqual IsFinite IsInf IsNan Less LessEqual Log Log1p LogicalAnd
    LogicalNot LogicalOr LookupTableFindV2 Maximum Minimum Mul Neg NotEqual Pow RealDiv Relu Round Rsqrt Select SelectV2
    Sigmoid Sign Sin Sqrt Square StaticRegexFullMatch StaticRegexReplace StringJoin StringLength StringLower StringStrip
    StringToHashBucketFast StringToHashBucketStrong StringToNumber StringUpper Sub Substr Tanh
"""
_ARRANGING = """
    ConcatV2 Const EnsureShape ExpandDims GatherV2 Identity IdentityN LookupTableSizeV2 LowerBound MatMul OneHot Pack
    PlaceholderWithDefault ReadVariableOp Reshape ResizeBilinear ResourceGather Squeeze StridedSlice Transpose Unpack
    UpperBound
"""
_STEADY_OPS = frozenset([*_CELL_BY_CELL.split(), *_ARRANGING.split(), *SHAPE_OPS])


class SteadyShapes:
    """For one signature. It says no where it can't be sure."""

    def __init__(self, graph: SignatureGraph) -> None:
        self._function = graph.function
        features = graph.parse_op.features.items()
        dense = [edges[0] for wanted, edges in features if wanted.layout == "dense"]
        self._sparse_shapes = {edges[-1] for wanted, edges in features if wanted.layout == "sparse"}
        self._steady = {*dense, *graph.function.arguments}

    def __contains__(self, edge: str) -> bool:
        seen = set()
        pending = [edge]
        while pending:
            source = pending.pop()
            if source in seen or source in self._steady:
                continue
            seen.add(source)
            deciders = self._list_deciders(self._function.nodes[producer(source)])
            if deciders is None:
                return False
            pending += deciders
        self._steady |= seen
        return True

    def _list_deciders(self, node: Node) -> Sequence[str] | None:
        """The tensors that decide its shape. None if that may depend on the records' values."""
        match node.proto.op:
            case "SparseToDense":
                return [node.inputs[1]]  # the shape that it is told to have
            case "RaggedTensorToTensor":
                is_given_rows = node.proto.attr["row_partition_types"].list.s[0] == b"FIRST_DIM_SIZE"
                return [node.inputs[3]] if is_given_rows and self._fixes_sizes(node.inputs[0], start=1) else None
            case "TensorListStack":
                return self._find_mapped_count(node) if self._fixes_sizes(node.inputs[1], start=0) else None
            case "StridedSlice" if self._takes_first_item(node):
                return self._find_row_count(node.inputs[0])
        return node.inputs if node.proto.op in _STEADY_OPS else None

    def _find_mapped_count(self, stack: Node) -> Sequence[str] | None:
        """`tf.map_fn` reserves a list, fills it in a loop, and stacks it."""
        filled = self._function.skip_identities(stack.inputs[0])
        loop = self._maker_of(filled, "While", "StatelessWhile")
        if loop is None:
            return None
        position = int(filled.rpartition(":")[2])
        reserve = self._maker_of(loop.inputs[position], "TensorListReserve")
        return [reserve.inputs[1]] if reserve else None

    def _find_row_count(self, sliced: str) -> Sequence[str]:
        """A sparse tensor's `dense_shape[0]` is steady, though its width is not."""
        sliced = self._function.skip_identities(sliced)
        if sliced in self._sparse_shapes:
            return []
        split = self._maker_of(sliced, "StringSplit", "StringSplitV2")
        return split.inputs if split and sliced.endswith(":shape:0") else [sliced]

    def _takes_first_item(self, strided_slice: Node) -> bool:
        takes_one = strided_slice.proto.attr["shrink_axis_mask"].i == 1
        return takes_one and self._read_constant(strided_slice.inputs[1]) == [0]

    def _fixes_sizes(self, shape: str, *, start: int) -> bool:
        """Whether a shape is a constant that gives the size of each axis from `start` on."""
        sizes = self._read_constant(shape)
        return isinstance(sizes, list) and all(size >= 0 for size in sizes[start:])

    def _read_constant(self, edge: str) -> object:
        constant = self._maker_of(edge, "Const")
        return tf.make_ndarray(constant.proto.attr["value"].tensor).tolist() if constant else None

    def _maker_of(self, edge: str, *ops: str) -> Node | None:
        """The node that makes a tensor, if it is one of these ops."""
        node = self._function.nodes.get(producer(self._function.skip_identities(edge)))
        return node if node and node.proto.op in ops else None
