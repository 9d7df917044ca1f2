"""Makes rows as TFMA's metrics get them: extracted, one dict for each, and grouped by query or by slice."""

import copy
import hashlib
import math
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors.slice_key_extractor import ExtractSliceKeysFn
from tensorflow_model_analysis.metrics import metric_util
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tensorflow_model_analysis.slicer.slicer_lib import SingleSliceSpec
from tensorflow_model_analysis.utils import util

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.examples.rows import Record, RowError, Rows, Uneven

Row = dict[str, Any]  # the extracts of one example, or of one query

# A failing batch is halved so many times in all. The scan has reported its bad rows, so the rest may be left out.
_HALVINGS = 64
_SLOW_HALVINGS = 2  # where each call starts a Beam pipeline

_SCORED_KEYS = (constants.LABELS_KEY, constants.PREDICTIONS_KEY, constants.EXAMPLE_WEIGHTS_KEY)


def extract_witnesses(extractor: BatchExtractor, witnesses: Rows, *, every_feature: bool) -> list[Row]:
    """Each row is a batch, as the Evaluator's first ones are, so that none is padded to another's shape."""
    batch_rows = len(witnesses) if extractor.predictor.replaces_all_steps else 1
    batches = _extract_batches(extractor, witnesses, batch_rows, every_feature)
    return [row for batch in batches for row in unbatch(batch)]


def extract_sample(
    extractor: BatchExtractor, sample: Rows, witnesses: Rows, *, batch_rows: int, every_feature: bool
) -> list[Row]:
    """The rows of both that get as far as the metrics, in an order that only their content decides."""
    records = sample.by_record_id() | witnesses.by_record_id()
    digests = {record_id: _digest(record) for record_id, record in records.items()}
    distinct = {digest: record_id for record_id, digest in digests.items()}
    ordered = Rows.of({distinct[digest]: records[distinct[digest]] for digest in sorted(distinct)})

    extracted = _extract_by_digest(extractor, ordered, digests, batch_rows, every_feature)
    if not extractor.predictor.replaces_all_steps:
        # Alone, a row is not padded. But a feature that it lacks is then absent, as it seldom is in the Evaluator.
        for digest, (alone, *_) in _extract_by_digest(extractor, witnesses, digests, 1, every_feature).items():
            if digest not in extracted or _feature_names(alone) == _feature_names(extracted[digest][0]):
                extracted[digest] = [alone]

    sampled = [digests[record_id] for record_id in _record_ids(sample)]
    wanted = sorted([*sampled, *distinct.keys() - set(sampled)])
    shuffled = np.random.default_rng(0).permutation(len(wanted))  # keeps the repeats of a record apart
    return [row for position in shuffled for row in extracted.get(wanted[position], ())]


def writable_copy(extractor: BatchExtractor, row: Row, unread_outputs: Collection[str]) -> Row:
    """A metric may write to its inputs, and the row serves several runs."""
    if extractor.predictor.gives_read_only:
        return row  # a copy would be writable, and hide a crash
    return row | {key: _copy_but(row[key], unread_outputs) for key in _SCORED_KEYS if key in row}


def _copy_but(value: Any, shared_keys: Collection[str]) -> Any:
    if not isinstance(value, dict):
        return copy.deepcopy(value)
    return {key: each if key in shared_keys else _copy_but(each, shared_keys) for key, each in value.items()}


def group_queries(rows: Sequence[Row], query_key: str, min_rows: int) -> list[Row]:
    """One row for each query. Where only a part of it is there, that is repeated until it has `min_rows`."""
    queries = [[rows[position] for position in query] for query in query_positions(rows, query_key)]
    return [util.merge_extracts(query * math.ceil(min_rows / len(query))) for query in queries]


def query_positions(rows: Sequence[Row], query_key: str) -> list[list[int]]:
    """For each query, where its rows are."""
    queries = defaultdict(list)
    for position, row in enumerate(rows):
        value = util.get_by_keys(row, [constants.FEATURES_KEY, query_key], optional=True)
        queries[metric_util.to_scalar(value, query_key)].append(position)
    return list(queries.values())


def as_one_query(rows: Sequence[Row]) -> Row:
    return util.merge_extracts(list(rows))


def slices_by_key(rows: Sequence[Row], config: EvalConfig) -> Mapping[Any, Sequence[Row]]:
    """The rows of each slice. Where there is none, which other rules report, all rows are one."""
    specs = [SingleSliceSpec(spec=spec) for spec in config.slicing_specs if not spec.slice_keys_sql]
    step = ExtractSliceKeysFn(config, materialize=False)
    slices: dict[Any, list[Row]] = defaultdict(list)
    try:
        for row in rows:
            (keyed,) = step.process(row, specs)
            for key in keyed[constants.SLICE_KEY_TYPES_KEY]:
                slices[key].append(row)
    except Exception:  # a feature that can't be sliced is no crash of a metric
        return {(): rows}
    return dict(slices) if slices else {(): rows}


def _record_ids(rows: Rows) -> list[RecordId]:
    return [RecordId(file, record) for file, record in rows.record_ids.tolist()]


def _digest(record: Record) -> bytes:
    content = record if isinstance(record, bytes) else repr(record.to_pylist()).encode()
    return hashlib.sha256(content).digest()


def _extract_by_digest(
    extractor: BatchExtractor, rows: Rows, digests: Mapping[RecordId, bytes], batch_rows: int, every_feature: bool
) -> dict[bytes, list[Row]]:
    """What each record becomes. A user's extractor may make several rows of one, or none."""
    extracted = defaultdict(list)
    for batch in _extract_batches(extractor, rows, batch_rows, every_feature):
        for record_id, row in zip(_record_ids(batch.rows), unbatch(batch), strict=False):
            extracted[digests[record_id]].append(row)
    return extracted


def _extract_batches(
    extractor: BatchExtractor, rows: Rows, batch_rows: int, every_feature: bool
) -> Iterator[ExtractedBatch]:
    halvings = _SLOW_HALVINGS if extractor.predictor.replaces_all_steps else _HALVINGS
    waiting = deque(rows.split(math.ceil(len(rows) / batch_rows)))
    while waiting:
        batch = waiting.popleft()
        try:
            yield extractor.extract(batch, every_feature=every_feature)
        except Uneven as uneven:
            waiting.extend(uneven.split(batch))
        except RowError:
            if halvings and len(batch) > 1:
                halvings -= 1
                waiting.extend(batch.split(2))


def unbatch(batch: ExtractedBatch) -> list[Row]:
    extracts = dict(batch.extracts)
    if batch.rows.records is not None:
        extracts.setdefault(constants.INPUT_KEY, batch.rows.records.numpy())
    return [row | {constants.SLICE_KEY_TYPES_KEY: np.zeros(0)} for row in util.split_extracts(extracts)]


def _feature_names(row: Row) -> set[str]:
    features = row.get(constants.FEATURES_KEY) or {}
    return {name for name, value in features.items() if value is not None}
