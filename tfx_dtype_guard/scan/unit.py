"""Scans one of the Beam job's units of work: a file, a part of one, or some small ones."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import joblib

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evidence.counts import RowCount, RowSample
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.draw import Draw, share_of
from tfx_dtype_guard.examples.rows import ReadError, Rows
from tfx_dtype_guard.examples.units import Unit, read_unit
from tfx_dtype_guard.scan.batch import BatchOutcome, Limits, scan_batch
from tfx_dtype_guard.scan.result import ScanResult

_MAX_GROUPS = 50_000  # each batch's tables are sorted into these
# More would only hold more batches: Python's work takes turns, and TensorFlow spreads each op over the cores.
_MAX_THREADS = 4


class _Pending(NamedTuple):
    """A batch that a thread is scanning."""

    rows: Rows
    outcome: Future[BatchOutcome]
    draw: Future[Draw]


def scan_unit(
    extractor: BatchExtractor, unit: Unit, batch_rows: int, progress: Callable[[int], None] | None = None
) -> Iterator[ScanResult]:
    """Yields the tables of groups whenever they have grown large, and last all else of the unit.

    It reads on this thread while others scan the batches.
    """
    limits = Limits.at_start(extractor, batch_rows)
    threads = min(_MAX_THREADS, joblib.cpu_count())  # which heeds a container's quota
    total = BatchOutcome()
    pending: deque[_Pending] = deque()
    damage: list[ReadError] = []

    def finish_oldest() -> Iterator[ScanResult]:
        nonlocal total
        outcome = _finish(extractor, pending.popleft(), limits.after(total))
        total += outcome
        if sum(len(table.entries) for table in total.result.tables.values()) > _MAX_GROUPS:
            yield ScanResult(tables=total.result.tables)
            total = replace(total, result=replace(total.result, tables={}))

    with ThreadPoolExecutor(threads) as pool:
        for rows in _wanted(read_unit(extractor.request, unit, batch_rows, damage.append), extractor.sparing.share):
            first_try = replace(limits.after(total), rows_to_locate=0)
            outcome = pool.submit(scan_batch, extractor, rows, first_try)
            pending.append(_Pending(rows, outcome, pool.submit(Draw.of, rows)))
            if progress:
                progress(len(rows))
            if len(pending) > threads:  # so that few batches are in memory
                yield from finish_oldest()
        while pending:
            yield from finish_oldest()
    yield total.result + _describe_files(unit, damage)


def _describe_files(unit: Unit, damage: list[ReadError]) -> ScanResult:
    """Each part of a unit reads the same files, so only the first speaks of them."""
    if unit.part:
        return ScanResult()
    failures = [Scan(failures={error.failure: RowCount(1, (RowSample(error.record_id),))}) for error in damage]
    return ScanResult(sum(failures, Scan(files=unit.files)))


def _wanted(batches: Iterator[Rows], share: float) -> Iterator[Rows]:
    return batches if share >= 1 else filter(len, (share_of(rows, share) for rows in batches))


def _finish(extractor: BatchExtractor, batch: _Pending, limits: Limits) -> BatchOutcome:
    """Bad rows are located here, in the order of the file, so that the threads need not share a count of them."""
    outcome = batch.outcome.result()
    if outcome.result.scan.skipped and limits.rows_to_locate > 0:
        outcome = scan_batch(replace(extractor, takes_shortcuts=False), batch.rows, limits)
    return outcome + BatchOutcome(ScanResult(draw=batch.draw.result()))
