"""Turns one batch into counts, and narrows a failing batch down to its bad rows. It keeps no state."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.batch_size import count_quick_rows
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import output_columns
from tfx_dtype_guard.evidence.counts import RecordId, RowCount, RowSample
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, RowError, Rows, Uneven
from tfx_dtype_guard.profiling.pairing import profile_output
from tfx_dtype_guard.scan.group_tables import Tables, tabulate
from tfx_dtype_guard.scan.result import ScanResult
from tfx_dtype_guard.scan.slice_keys import find_keys
from tfx_dtype_guard.scan.slices import count_slices
from tfx_dtype_guard.scan.unusual_rows import UnusualRows

# Bad rows to locate in a file. Each takes a few calls of the model, so after these a failing batch is skipped whole.
_ROWS_TO_LOCATE = 100
_ROWS_TO_LOCATE_SLOWLY = 3  # where each call starts a Beam pipeline

_OVERSIZED_BYTES = 2 * MAX_BATCH_BYTES  # batches are sized by the sample, and later records may be larger
_MAY_BE_BATCH_OF_ONE = (FailureKind.RAISES, FailureKind.NO_BATCH_AXIS, FailureKind.UNKNOWN_RANK)
_OTHER_BATCH_SIZES = (2, 3)  # two of them, since one may equal the length of another axis by chance


@dataclass(frozen=True)
class BatchOutcome:
    """What some batches gave, and what they teach about the next ones."""

    result: ScanResult = field(default_factory=ScanResult)
    bad_rows: frozenset[RecordId] = frozenset()
    batch_rows: int = MAX_BATCH_ROWS  # lower where the models failed on more rows at once

    def __add__(self, other: "BatchOutcome") -> "BatchOutcome":
        return BatchOutcome(
            self.result + other.result, self.bad_rows | other.bad_rows, min(self.batch_rows, other.batch_rows)
        )


@dataclass(frozen=True)
class Limits:
    """How much the scan of a batch may do."""

    batch_rows: int  # in one call of the models
    rows_to_locate: int

    @classmethod
    def at_start(cls, extractor: BatchExtractor, batch_rows: int) -> "Limits":
        if extractor.predictor.replaces_all_steps:
            return cls(batch_rows, _ROWS_TO_LOCATE_SLOWLY)
        return cls(min(batch_rows, count_quick_rows(extractor.row_cost)), _ROWS_TO_LOCATE)

    def after(self, outcome: BatchOutcome) -> "Limits":
        return Limits(min(self.batch_rows, outcome.batch_rows), self.rows_to_locate - len(outcome.bad_rows))


def scan_in_turn(extractor: BatchExtractor, batches: Iterable[Rows], limits: Limits) -> BatchOutcome:
    total = BatchOutcome()
    for rows in batches:
        total += scan_batch(extractor, rows, limits.after(total))
    return total


def scan_batch(extractor: BatchExtractor, rows: Rows, limits: Limits) -> BatchOutcome:
    parts = max(math.ceil(len(rows) / limits.batch_rows), int(rows.sizes.sum()) // _OVERSIZED_BYTES + 1)
    if parts > 1 and len(rows) > 1:
        return scan_in_turn(extractor, rows.split(parts), limits)
    started = time.perf_counter()
    try:
        batch = extractor.extract(rows)
    except Uneven as uneven:
        return scan_in_turn(extractor, uneven.split(rows), limits)
    except RowError as error:
        return _locate(extractor, rows, limits, error)
    scan, tables = _count(extractor, batch)
    filtered = max(len(rows) - len(batch.rows), 0)
    scan = replace(scan, rows=len(rows), filtered=filtered, features=batch.feature_counts)
    if extractor.predictor.can_be_spared:
        scan = replace(scan, seconds=time.perf_counter() - started, model_seconds=batch.model_seconds)
    unusual = UnusualRows.of(batch, extractor.raw_features) if extractor.sparing.stand_in else UnusualRows()
    return BatchOutcome(replace(ScanResult.of(scan, rows), tables=tables, unusual=unusual))


def _count(extractor: BatchExtractor, batch: ExtractedBatch) -> tuple[Scan, Tables]:
    record_ids = batch.rows.record_ids
    if not len(record_ids):
        return Scan(), {}
    columns = {key: output_columns(batch, extractor.plan, key) for key in extractor.output_keys}
    outputs = {}
    for key, of_output in columns.items():
        profile = profile_output(of_output.label, of_output.prediction, of_output.weight, record_ids)
        outputs[key] = replace(profile, lookup=of_output.lookup)
    transformed = [batch.transformed(model) for model in extractor.models]
    keys = find_keys(extractor.plan, batch.features, transformed, len(record_ids))
    scan = count_slices(extractor.plan, keys, batch.features, record_ids)
    return replace(scan, outputs=outputs), tabulate(extractor.plan, keys, columns, record_ids)


def _locate(extractor: BatchExtractor, rows: Rows, limits: Limits, error: RowError) -> BatchOutcome:
    """Halves a failing batch until single rows are left."""
    if limits.rows_to_locate <= 0:
        return BatchOutcome(ScanResult(Scan(skipped=len(rows))))
    if len(rows) == 1:
        failure = error.failure
        if _fails_only_alone(extractor, rows, failure):
            failure = replace(failure, kind=FailureKind.BATCH_OF_ONE)
        blamed = _blame(rows, failure)
        return BatchOutcome(blamed + ScanResult(Scan(rows=1)), bad_rows=frozenset(blamed.witnesses))

    halves = scan_in_turn(extractor, rows.split(2), limits)
    if halves.result.scan.failures or halves.result.scan.skipped:
        return halves
    # Only the whole fails: the model ran out of memory or was made for single rows, or two rows differ in a type.
    blamed = ScanResult() if error.retried else _blame(rows.first(1), error.failure)
    if error.failure.kind is FailureKind.INCONSISTENT_FEATURE:
        return halves + BatchOutcome(blamed)  # smaller batches would only hide it
    return halves + BatchOutcome(blamed, batch_rows=math.ceil(len(rows) / 2))


def _fails_only_alone(extractor: BatchExtractor, row: Rows, failure: RowFailure) -> bool:
    """Tells a function that fails on any batch of one from a bad row."""
    if failure.kind not in _MAY_BE_BATCH_OF_ONE or extractor.predictor.replaces_all_steps:
        return False
    return all(extractor.extract_most(row.take([0] * size)) for size in _OTHER_BATCH_SIZES)


def _blame(row: Rows, failure: RowFailure) -> ScanResult:
    records = row.by_record_id()
    (record_id,) = records
    return ScanResult(Scan(failures={failure: RowCount(1, (RowSample(record_id),))}), records)
