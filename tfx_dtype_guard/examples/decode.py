"""Rows -> features, in the values that TFMA would give them."""

import contextlib
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from typing import Any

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
_SCHEMA_KINDS = {schema_pb2.INT: "int64", schema_pb2.FLOAT: "float32", schema_pb2.BYTES: "string"}
_ARROW_KINDS = {pa.int64(): "int64", pa.float32(): "float32", pa.large_binary(): "string", pa.binary(): "string"}
_SEQUENCES = "##SEQUENCE##"


def parse_fault(error: BaseException) -> tuple[str, str] | None:
    """The feature that one of TensorFlow's example parsers refused, and what is wrong with it."""
    text = str(error)
    if found := re.search(r"[Ff]eature: (.+?) \(data type: (\w+)\) is required", text):
        return found[1], f"is missing, and a value of type {found[2]} is required"
    if found := re.search(r"[Kk]ey: (.+?)(?:, Index: \d+)?\. +(.*)", text):
        name, rest = found[1], found[2]
        if expected := re.search(r"Data types don't match.*?[Ee]xpected type: (\w+)", rest):
            return name, f"has another type than the {expected[1]} that is expected"
        return name, "has another type or number of values than is expected"
    return None


def infer_kinds(job: CheckRequest, rows: Rows) -> Kinds:
    """The type of each feature in these rows; the more common one where rows differ."""
    plain = Decoder(job, {}, use_schema=False)
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    pending = [rows] if len(rows) else []
    while pending:
        part = pending.pop()
        try:
            for column in tfma_private.usable_columns(plain.arrow(part)).schema:
                votes[column.name][_ARROW_KINDS.get(column.type.value_type, "other")] += len(part)
        except RowError:
            pending += part.split(8) if len(part) > 1 else []
    return {name: kinds.most_common(1)[0][0] for name, kinds in votes.items()}


class Decoder:
    """Verifies every feature, as the Evaluator's decoder does, but builds only those that are wanted.

    TensorFlow's parser does that five times faster than a full decode to Arrow.
    """

    def __init__(self, job: CheckRequest, kinds: Kinds, use_schema: bool = True) -> None:
        self._payload = job.payload
        self._serialized_schema = job.schema if use_schema else None
        self.representations: dict[str, Any] = {}
        self.kinds = kinds
        if self._serialized_schema is not None:
            schema = schema_pb2.Schema.FromString(self._serialized_schema)
            self.kinds = {f.name: _SCHEMA_KINDS[f.type] for f in schema.feature if f.type in _SCHEMA_KINDS}
            self.representations = tensor_representation_util.InferTensorRepresentationsFromMixedSchema(schema)

    def __call__(
        self, rows: Rows, wanted: Collection[str] | None = None, unseen: Collection[str] = ()
    ) -> dict[str, Any]:
        """`unseen` names wanted features whose type is not known, since the sample had none of them."""
        if rows.sizes.max() > MAX_RECORD_BYTES:
            raise RowError(RowFailure(FailureKind.TOO_LARGE, f"a record is larger than {MAX_RECORD_BYTES >> 20} MiB"))
        if self._payload == "example":
            columns = self._parse(rows, wanted)
            if unseen and self._serialized_schema is None:
                late = self.arrow(rows)
                columns.update({name: late[name] for name in unseen if name in late.schema.names})
            batch = pa.RecordBatch.from_pydict(columns)
        else:
            batch = self.arrow(rows)
        try:
            return util.record_batch_to_tensor_values(tfma_private.usable_columns(batch), self.representations)
        except ValueError:
            raise RowError(
                RowFailure(
                    FailureKind.INCONSISTENT_FEATURE,
                    "has another number of values than the schema gives",
                    features=self._misshapen(batch),
                )
            ) from None

    def arrow(self, rows: Rows) -> pa.RecordBatch:
        """Every feature, through the Evaluator's own decoder."""
        if rows.records is None:
            table = (
                rows.data
                if self._serialized_schema is None
                else rows.data.select([n for n in rows.data.column_names if n in self.kinds])
            )
            return table.combine_chunks().to_batches()[0]
        schema = () if self._serialized_schema is None else (self._serialized_schema,)
        if self._payload == "example":
            decoder = example_coder.ExamplesToRecordBatchDecoder(*schema)
        else:
            decoder = sequence_example_coder.SequenceExamplesToRecordBatchDecoder(_SEQUENCES, *schema)
        try:
            return decoder.DecodeBatch(rows.records.numpy().tolist())
        except RuntimeError as error:
            if named := re.search(r'feature "(.+?)"', str(error)):
                cause = RowFailure(
                    FailureKind.INCONSISTENT_FEATURE, "has another type than is expected", features=(named[1],)
                )
                raise RowError(cause, retried=False) from None
            raise RowError(RowFailure(FailureKind.NOT_AN_EXAMPLE, self._payload)) from None

    def _misshapen(self, batch: pa.RecordBatch) -> tuple[str, ...]:
        faulty = set(batch.schema.names) & set(self.representations)
        for name in list(faulty):
            with contextlib.suppress(ValueError):
                util.record_batch_to_tensor_values(pa.record_batch([batch[name]], [name]), self.representations)
                faulty.remove(name)
        return tuple(sorted(faulty))

    @cached_property
    def _fixed(self) -> dict[str, int]:
        """How many values the schema demands of each feature that has a shape and no default."""
        dense = [each.dense_tensor for each in self.representations.values() if each.HasField("dense_tensor")]
        return {
            each.column_name: int(np.prod([dim.size for dim in each.shape.dim]))
            for each in dense
            if not each.HasField("default_value") and each.column_name in self.kinds
        }

    def _parse(self, rows: Rows, wanted: Collection[str] | None) -> dict[str, pa.Array]:
        fixed, free = list(self._fixed), [name for name in self.kinds if name not in self._fixed]
        if not self.kinds:
            free = [""]  # the parser wants a key, and still tells whether the bytes are examples
        try:
            parsed = tf.raw_ops.ParseExampleV2(
                serialized=rows.records,
                names=tf.constant([], tf.string),
                sparse_keys=tf.constant([], tf.string),
                num_sparse=0,
                sparse_types=[],
                dense_keys=tf.constant(fixed, tf.string),
                dense_defaults=[_no_default(self.kinds[name]) for name in fixed],
                dense_shapes=[[self._fixed[name]] for name in fixed],
                ragged_keys=tf.constant(free, tf.string),
                ragged_value_types=[tf.as_dtype(self.kinds.get(name, "string")) for name in free],
                ragged_split_types=[tf.int64] * len(free),
            )
        except tf.errors.InvalidArgumentError as error:
            if "Could not parse example input" not in str(error) and (fault := parse_fault(error)):
                raise RowError(RowFailure(FailureKind.INCONSISTENT_FEATURE, fault[1], features=fault[:1])) from None
            raise RowError(RowFailure(FailureKind.NOT_AN_EXAMPLE, self._payload)) from None

        keep = set(self.kinds) if wanted is None else self._columns(wanted)
        columns = {}
        for name, values in zip(fixed, parsed.dense_values, strict=True):
            if name in keep:
                columns[name] = _lists(values.numpy().ravel(), np.arange(len(rows) + 1) * self._fixed[name])
        for name, values, splits in zip(free, parsed.ragged_values, parsed.ragged_row_splits, strict=True):
            if name in keep and (len(values) or self._serialized_schema is not None):
                columns[name] = _lists(values.numpy(), splits.numpy())
        return columns

    def _columns(self, wanted: Collection[str]) -> set[str]:
        """A sparse feature is made of several columns."""
        sources = tensor_representation_util.GetSourceColumnsFromTensorRepresentation
        parts = [
            path for name in wanted if name in self.representations for path in sources(self.representations[name])
        ]
        return {*wanted, *(path.initial_step() for path in parts)}


@cache
def _no_default(kind: str) -> Any:
    return tf.constant([], kind)


def _lists(values: np.ndarray, splits: np.ndarray) -> pa.Array:
    """An Arrow list column in which a row with no values is null."""
    offsets = pa.array(splits, pa.int64(), mask=np.append(np.diff(splits) == 0, False))
    return pa.LargeListArray.from_arrays(
        offsets, pa.array(values, pa.large_binary() if values.dtype == object else None)
    )
