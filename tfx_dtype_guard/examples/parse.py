"""Parses tf.Examples with TensorFlow's parser, which is five times faster than a full decode to Arrow."""

import math
import re
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import tensorflow as tf
from tensorflow_metadata.proto.v0 import schema_pb2

from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.profiling.column import Column

Kinds = Mapping[str, str]  # feature -> TensorFlow dtype
Representations = Mapping[str, schema_pb2.TensorRepresentation]  # the tensors that a schema makes of the features

SCHEMA_KINDS = {schema_pb2.INT: "int64", schema_pb2.FLOAT: "float32", schema_pb2.BYTES: "string"}


class ParsedFeature(NamedTuple):
    """One feature of a batch, as TensorFlow's parser gave it."""

    values: tf.Tensor
    row_splits: tf.Tensor | None  # None where the schema fixes its length
    length: int | None  # of every row; None where they differ


ParsedFeatures = Mapping[str, ParsedFeature]


class Parsed(NamedTuple):
    """The wanted features of a batch, and what was seen of all that the parser knows."""

    columns: dict[str, pa.Array]
    names: list[str]
    present: np.ndarray  # a mask of [feature, row]
    integers: dict[str, Column]
    tensors: ParsedFeatures


class ParseFault(NamedTuple):
    """What one of TensorFlow's example parsers refused."""

    feature: str
    detail: str  # for a message, after the feature's name


def parse_fault(error: BaseException) -> ParseFault | None:
    """The fault that a parser's error describes; None for any other error."""
    text = str(error)
    if required := re.search(r"[Ff]eature: (?P<name>.+?) \(data type: (?P<type>\w+)\) is required", text):
        return ParseFault(required["name"], f"is missing, and a value of type {required['type']} is required")
    refused = re.search(r"[Kk]ey: (?P<name>.+?)(?:, Index: \d+)?\. +(?P<reason>.*)", text)
    if not refused:
        return None
    if expected := re.search(r"Data types don't match.*?[Ee]xpected type: (?P<type>\w+)", refused["reason"]):
        return ParseFault(refused["name"], f"has another type than the {expected['type']} that is expected")
    return ParseFault(refused["name"], "has another type or number of values than is expected")


class ExampleParser:
    """Verifies the features that `kinds` names.

    `keeps_empty` gives a column even to a feature that no row has, as a decoder with a schema does.
    """

    def __init__(self, kinds: Kinds, representations: Representations, keeps_empty: bool) -> None:
        self.kinds = kinds
        self._keeps_empty = keeps_empty
        self._fixed_lengths = _find_fixed_lengths(kinds, representations)
        if not kinds:
            kinds = {"": "string"}  # the parser wants a key, and still tells whether the bytes are examples
        self._ragged = [name for name in kinds if name not in self._fixed_lengths]
        no_default = {kind: tf.constant([], kind) for kind in SCHEMA_KINDS.values()}
        self._arguments = {
            "names": tf.constant([], tf.string),
            "sparse_keys": tf.constant([], tf.string),
            "num_sparse": 0,
            "sparse_types": [],
            "dense_keys": tf.constant(list(self._fixed_lengths), tf.string),
            "dense_defaults": [no_default[kinds[name]] for name in self._fixed_lengths],
            "dense_shapes": [[length] for length in self._fixed_lengths.values()],
            "ragged_keys": tf.constant(self._ragged, tf.string),
            "ragged_value_types": [tf.as_dtype(kinds[name]) for name in self._ragged],
            "ragged_split_types": [tf.int64] * len(self._ragged),
        }

    def __call__(self, rows: Rows, wanted: Collection[str] | None) -> Parsed:
        """None stands for every feature. Raises RowError where one has another type, or another fixed length."""
        try:
            parsed = tf.raw_ops.ParseExampleV2(serialized=rows.records, **self._arguments)
        except tf.errors.InvalidArgumentError as error:
            raise RowError(_explain_parse_error(error)) from None

        names = [*self._fixed_lengths, *self._ragged]
        fixed_splits = [np.arange(len(rows) + 1) * length for length in self._fixed_lengths.values()]
        splits = np.stack([*fixed_splits, *map(_in_place, parsed.ragged_row_splits)])
        lengths = np.diff(splits)
        is_even = lengths.min(axis=1) == lengths.max(axis=1)
        row_splits = dict(zip(self._ragged, parsed.ragged_row_splits, strict=True))

        columns, integers, tensors = {}, {}, {}
        for position, (name, values) in enumerate(
            zip(names, [*parsed.dense_values, *parsed.ragged_values], strict=True)
        ):
            has_values = splits[position, -1] > 0
            if (wanted is None or name in wanted) and (has_values or self._keeps_empty):
                columns[name] = _list_column(values.numpy().ravel(), splits[position])
            if has_values and values.dtype == tf.int64:
                integers[name] = Column(_in_place(values).ravel(), lengths[position])
            length = int(lengths[position, 0]) if is_even[position] else None
            tensors[name] = ParsedFeature(values, row_splits.get(name), length)
        return Parsed(columns, names, present=lengths > 0, integers=integers, tensors=tensors)


def _in_place(numbers: tf.Tensor) -> np.ndarray:
    """With no copy."""
    return np.asarray(memoryview(numbers))


def _find_fixed_lengths(kinds: Kinds, representations: Representations) -> dict[str, int]:
    """How many values the schema demands of each feature that has a shape and no default."""
    lengths = {}
    for representation in representations.values():
        if not representation.HasField("dense_tensor"):
            continue
        dense = representation.dense_tensor
        if dense.column_name in kinds and not dense.HasField("default_value"):
            lengths[dense.column_name] = math.prod(dim.size for dim in dense.shape.dim)
    return lengths


def _explain_parse_error(error: tf.errors.InvalidArgumentError) -> RowFailure:
    # The error for bytes that are no example quotes them, so it can hold words that look like a feature's fault.
    is_example = "Could not parse example input" not in str(error)
    fault = parse_fault(error) if is_example else None
    if fault is None:
        return RowFailure(FailureKind.NOT_AN_EXAMPLE, "example")
    return RowFailure(FailureKind.INCONSISTENT_FEATURE, fault.detail, features=(fault.feature,))


def _list_column(values: np.ndarray, splits: np.ndarray) -> pa.Array:
    """An Arrow list column in which a row with no values is null."""
    is_empty = np.append(np.diff(splits) == 0, False)  # the last offset starts no row
    offsets = pa.array(splits, pa.int64(), mask=is_empty)
    value_type = pa.large_binary() if values.dtype == object else None
    return pa.LargeListArray.from_arrays(offsets, pa.array(values, value_type))
