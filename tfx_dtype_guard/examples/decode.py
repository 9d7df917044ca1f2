"""Rows -> features, in the values that TFMA would give them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import tensorflow as tf
from tensorflow_metadata.proto.v0 import schema_pb2
from tensorflow_model_analysis.utils import util
from tfx_bsl.coders import example_coder, sequence_example_coder
from tfx_bsl.tfxio import tensor_representation_util

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.rows import MAX_RECORD_BYTES, RowError, Rows
from tfx_dtype_guard.request import CheckRequest

Kinds = Mapping[str, str]  # feature -> TensorFlow dtype
Representations = Mapping[str, schema_pb2.TensorRepresentation]  # the tensors that a schema makes of the features

_SCHEMA_KINDS = {schema_pb2.INT: "int64", schema_pb2.FLOAT: "float32", schema_pb2.BYTES: "string"}
_ARROW_KINDS = {pa.int64(): "int64", pa.float32(): "float32", pa.large_binary(): "string", pa.binary(): "string"}
_SEQUENCE_COLUMN = "##SEQUENCE##"  # where tfx_bsl puts the feature lists of a SequenceExample
_RETRY_PARTS = 8  # rows that disagree on a type are split so many ways, which finds the odd ones in few rounds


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


def infer_kinds(request: CheckRequest, rows: Rows) -> Kinds:
    """The type of each feature in these rows; the more common one where rows differ."""
    decoder = Decoder(request, {}, use_schema=False)
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pending = [rows] if len(rows) else []
    while pending:
        part = pending.pop()
        try:
            batch = decoder.arrow(part)
        except RowError:
            if len(part) > 1:
                pending += part.split(_RETRY_PARTS)
            continue
        for column in tfma_private.usable_columns(batch).schema:
            kind = _ARROW_KINDS.get(column.type.value_type, "other")
            votes[column.name][kind] += len(part)
    return {name: kinds.most_common(1)[0][0] for name, kinds in votes.items()}


class Decoder:
    """Verifies every feature, as the Evaluator's decoder does, but builds only those that are wanted.

    The features' types are the schema's where the request has one and `use_schema` is true, and otherwise `kinds`.
    """

    def __init__(self, request: CheckRequest, kinds: Kinds, use_schema: bool = True) -> None:
        self._payload = request.payload
        self._serialized_schema = request.schema if use_schema else None
        self.kinds = kinds
        self.representations: Representations = {}
        if self._serialized_schema is not None:
            schema = schema_pb2.Schema.FromString(self._serialized_schema)
            self.kinds = {
                feature.name: _SCHEMA_KINDS[feature.type] for feature in schema.feature if feature.type in _SCHEMA_KINDS
            }
            self.representations = tensor_representation_util.InferTensorRepresentationsFromMixedSchema(schema)
        self._parser = None
        if self._payload == "example":
            self._parser = _ExampleParser(self.kinds, self.representations, keeps_empty=self._has_schema)

    @property
    def _has_schema(self) -> bool:
        return self._serialized_schema is not None

    def __call__(
        self, rows: Rows, wanted: Collection[str] | None = None, unseen: Collection[str] = ()
    ) -> dict[str, Any]:
        """The `wanted` features, or all, and perhaps others. Raises RowError where the Evaluator's decoder would fail.

        `unseen` names wanted features whose type is not known, since the sample had none of them.
        """
        if rows.sizes.max() > MAX_RECORD_BYTES:
            raise RowError(RowFailure(FailureKind.TOO_LARGE, f"a record is larger than {MAX_RECORD_BYTES >> 20} MiB"))
        batch = self._decode_wanted(rows, wanted, unseen)
        try:
            return util.record_batch_to_tensor_values(tfma_private.usable_columns(batch), self.representations)
        except ValueError:
            detail = "has another number of values than the schema gives"
            features = self._find_misshapen(batch)
            raise RowError(RowFailure(FailureKind.INCONSISTENT_FEATURE, detail, features=features)) from None

    def arrow(self, rows: Rows) -> pa.RecordBatch:
        """Every feature, through the Evaluator's own decoder."""
        if rows.records is None:
            return self._select_from_table(rows.data)
        schema = [self._serialized_schema] if self._has_schema else []
        if self._payload == "example":
            decoder = example_coder.ExamplesToRecordBatchDecoder(*schema)
        else:
            decoder = sequence_example_coder.SequenceExamplesToRecordBatchDecoder(_SEQUENCE_COLUMN, *schema)
        try:
            return decoder.DecodeBatch(rows.records.numpy().tolist())
        except RuntimeError as error:
            named = re.search(r'feature "(?P<name>.+?)"', str(error))
            if not named:
                raise RowError(RowFailure(FailureKind.NOT_AN_EXAMPLE, self._payload)) from None
            detail = "has another type than is expected"
            failure = RowFailure(FailureKind.INCONSISTENT_FEATURE, detail, features=(named["name"],))
            raise RowError(failure, retried=False) from None

    def _select_from_table(self, table: pa.Table) -> pa.RecordBatch:
        if self._has_schema:
            table = table.select([name for name in table.column_names if name in self.kinds])
        return table.combine_chunks().to_batches()[0]

    def _decode_wanted(self, rows: Rows, wanted: Collection[str] | None, unseen: Collection[str]) -> pa.RecordBatch:
        if self._parser is None:
            return self.arrow(rows)
        columns = self._parser(rows, self.kinds if wanted is None else self._source_columns(wanted))
        if unseen and not self._has_schema:
            everything = self.arrow(rows)
            columns.update({name: everything[name] for name in unseen if name in everything.schema.names})
        return pa.RecordBatch.from_pydict(columns)

    def _source_columns(self, wanted: Collection[str]) -> set[str]:
        """The columns that the wanted features are made of. A sparse feature has several."""
        columns = set(wanted)
        for name in wanted:
            if name in self.representations:
                paths = tensor_representation_util.GetSourceColumnsFromTensorRepresentation(self.representations[name])
                columns.update(path.initial_step() for path in paths)
        return columns

    def _find_misshapen(self, batch: pa.RecordBatch) -> tuple[str, ...]:
        """TFMA's error names no feature, so each is converted on its own."""
        misshapen = []
        for name in sorted(set(batch.schema.names) & set(self.representations)):
            try:
                util.record_batch_to_tensor_values(pa.record_batch([batch[name]], [name]), self.representations)
            except ValueError:
                misshapen.append(name)
        return tuple(misshapen)


class _ExampleParser:
    """Verifies every feature of tf.Examples with TensorFlow's parser, five times faster than a full decode to Arrow.

    `keeps_empty` gives a column even to a feature that no row has, as a decoder with a schema does.
    """

    def __init__(self, kinds: Kinds, representations: Representations, keeps_empty: bool) -> None:
        self._keeps_empty = keeps_empty
        self._fixed_lengths = _find_fixed_lengths(kinds, representations)
        if not kinds:
            kinds = {"": "string"}  # the parser wants a key, and still tells whether the bytes are examples
        self._ragged = [name for name in kinds if name not in self._fixed_lengths]
        no_default = {kind: tf.constant([], kind) for kind in _SCHEMA_KINDS.values()}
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

    def __call__(self, rows: Rows, wanted: Collection[str]) -> dict[str, pa.Array]:
        try:
            parsed = tf.raw_ops.ParseExampleV2(serialized=rows.records, **self._arguments)
        except tf.errors.InvalidArgumentError as error:
            raise RowError(_explain_parse_error(error)) from None

        columns = {}
        for (name, length), values in zip(self._fixed_lengths.items(), parsed.dense_values, strict=True):
            if name in wanted:
                columns[name] = _list_column(values.numpy().ravel(), np.arange(len(rows) + 1) * length)
        for name, values, splits in zip(self._ragged, parsed.ragged_values, parsed.ragged_row_splits, strict=True):
            if name in wanted and (len(values) or self._keeps_empty):
                columns[name] = _list_column(values.numpy(), splits.numpy())
        return columns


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
