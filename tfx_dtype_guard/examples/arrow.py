"""Decodes every feature with the Evaluator's own decoder, and so learns their types."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import tensorflow as tf
from google.protobuf.message import DecodeError
from tfx_bsl.coders import example_coder, sequence_example_coder

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.features import FeatureType
from tfx_dtype_guard.examples.parse import Kinds
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.profiling.counting import count_rows
from tfx_dtype_guard.request import CheckRequest, Payload

KindsByFolder = Mapping[str, Kinds]  # the Evaluator decodes each split of each artifact apart

_ARROW_KINDS = {pa.int64(): "int64", pa.float32(): "float32", pa.large_binary(): "string", pa.binary(): "string"}
_SEQUENCE_COLUMN = "##SEQUENCE##"  # where tfx_bsl puts the feature lists of a SequenceExample
_RETRY_PARTS = 8  # rows that disagree on a type are split so many ways, which finds the odd ones in few rounds
_MAX_PARTS = 2048  # more than a sample has rows; a batch that falls into more has long shown its fault


def to_arrow(rows: Rows, payload: Payload, schema: bytes | None = None) -> pa.RecordBatch:
    """Raises RowError where the Evaluator's decoder would fail. Parquet's rows are Arrow's already."""
    if rows.records is None:
        return rows.data.combine_chunks().to_batches()[0]
    given_schema = [] if schema is None else [schema]
    if payload == "example":
        decoder = example_coder.ExamplesToRecordBatchDecoder(*given_schema)
    else:
        decoder = sequence_example_coder.SequenceExamplesToRecordBatchDecoder(_SEQUENCE_COLUMN, *given_schema)
    try:
        return decoder.DecodeBatch(rows.records.numpy().tolist())
    except RuntimeError as error:
        named = re.search(r'feature "(?P<name>.+?)"', str(error))
        if not named:
            raise RowError(RowFailure(FailureKind.NOT_AN_EXAMPLE, payload)) from None
        detail = "has another type than is expected"
        failure = RowFailure(FailureKind.INCONSISTENT_FEATURE, detail, features=(named["name"],))
        raise RowError(failure, retried=False) from None


def feature_names(rows: Rows) -> set[str]:
    """Parses each tf.Example in Python, so it is for a few rows only. Raises RowError for a record that is none."""
    try:
        return {name for record in rows.data.numpy() for name in tf.train.Example.FromString(record).features.feature}
    except (DecodeError, UnicodeDecodeError):
        raise RowError(RowFailure(FailureKind.NOT_AN_EXAMPLE, "example")) from None


def count_types(request: CheckRequest, rows: Rows) -> dict[FeatureType, RowCount]:
    """The rows that have each feature in each type. Those that can't be decoded are left out."""
    counts: defaultdict[FeatureType, RowCount] = defaultdict(RowCount)
    for folder, mask in rows.by_folder(request.files).items():
        parts = _decodable_parts(rows.take(np.flatnonzero(mask)), request.payload)
        for part, batch in itertools.islice(parts, _MAX_PARTS):
            for feature_type, count in types_in(batch, part, folder).items():
                counts[feature_type] += count
    return dict(counts)


def types_in(batch: pa.RecordBatch, rows: Rows, folder: str) -> dict[FeatureType, RowCount]:
    """For the decoded `rows`."""
    usable = tfma_private.usable_columns(batch)
    columns = {
        FeatureType(folder, name, _ARROW_KINDS.get(column.type.value_type, "other")): column
        for name, column in zip(usable.schema.names, usable.columns, strict=True)
    }
    columns |= _feature_lists(batch, folder)
    return {key: count_rows(rows.record_ids, np.asarray(column.is_valid())) for key, column in columns.items()}


def _feature_lists(batch: pa.RecordBatch, folder: str) -> dict[FeatureType, pa.Array]:
    """One whose steps are all without a type fits any other, and is left out."""
    if _SEQUENCE_COLUMN not in batch.schema.names:
        return {}
    lists = batch[_SEQUENCE_COLUMN]
    columns = {}
    for field, column in zip(lists.type, lists.flatten(), strict=True):
        step_type = field.type.value_type
        if not pa.types.is_null(step_type):
            columns[FeatureType(folder, field.name, _ARROW_KINDS[step_type.value_type], is_list=True)] = column
    return columns


def _decodable_parts(rows: Rows, payload: Payload) -> Iterator[tuple[Rows, pa.RecordBatch]]:
    try:
        yield rows, to_arrow(rows, payload)
    except RowError:
        for part in rows.split(_RETRY_PARTS) if len(rows) > 1 else ():
            yield from _decodable_parts(part, payload)


def commonest_kinds(counts: Mapping[FeatureType, RowCount]) -> KindsByFolder:
    kinds: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for feature_type in sorted(counts, key=lambda feature_type: (-counts[feature_type].rows, feature_type)):
        if not feature_type.is_list:
            kinds[feature_type.folder].setdefault(feature_type.feature, feature_type.dtype)
    return dict(kinds)


def infer_kinds(request: CheckRequest, rows: Rows) -> KindsByFolder:
    """The type of each feature in these rows; the more common one where rows differ."""
    return commonest_kinds(count_types(request, rows))
