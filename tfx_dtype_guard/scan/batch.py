"""Turns rows into a Scan, and narrows a failing batch down to its bad rows."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from tfx_dtype_guard.evaluator.extractor import BatchExtractor, ExtractedBatch
from tfx_dtype_guard.evaluator.functions import Uneven
from tfx_dtype_guard.evidence.counts import RowCount, RowSample
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, ReadError, RowError, Rows
from tfx_dtype_guard.profiling.counting import count_rows, packed
from tfx_dtype_guard.profiling.pairing import profile_output
from tfx_dtype_guard.scan.slices import count_slices

LOCATED_ROWS = 100  # in each file; past that, a failing batch is skipped whole
_THREADS = 2


def by_length(rows: Rows, uneven: Uneven) -> list[Rows]:
    return [rows.take(np.flatnonzero(uneven.lengths == length)) for length in np.unique(uneven.lengths)]


class Scanner:
    def __init__(self, session: BatchExtractor, batch_rows: int) -> None:
        self._session, self.batch_rows = session, batch_rows
        self.bad: set[tuple[int, int]] = set()
        self._budget = LOCATED_ROWS if session.custom is None else 3  # a custom extractor's every call is slow

    def scan_file(self, index: int, progress: Callable[[int], None]) -> Scan:
        """Reads on this thread while others call the model: TensorFlow and numpy release the interpreter's lock."""
        total, pending = Scan(files=(index,)), deque[Future[Scan]]()
        with ThreadPoolExecutor(_THREADS) as pool:
            try:
                for rows in read(self._session.job, index, self.batch_rows):
                    pending.append(pool.submit(self.scan, rows))
                    progress(len(rows))
                    if len(pending) > _THREADS:
                        total += pending.popleft().result()
            except ReadError as error:
                total += Scan(failures={error.cause: RowCount(1, (RowSample(error.place),))})
            return sum((future.result() for future in pending), total)

    def scan(self, rows: Rows) -> Scan:
        parts = max(-(-len(rows) // self.batch_rows), int(rows.sizes.sum()) // (2 * MAX_BATCH_BYTES) + 1)
        if parts > 1 and len(rows) > 1:
            return sum(map(self.scan, rows.split(parts)), Scan())
        try:
            done = self._session.extract(rows)
        except Uneven as uneven:
            return sum(map(self.scan, by_length(rows, uneven)), Scan())
        except RowError as error:
            return self._narrow(rows, error)
        return _with_records(self._profile(done), done.rows) + Scan(rows=len(rows))

    def _profile(self, done: ExtractedBatch) -> Scan:
        session, record_ids = self._session, done.rows.record_ids
        if not len(record_ids):
            return Scan()
        pairs = {}
        for key in session.pairs:
            label, prediction, weight, how = session.columns(done, key)
            pairs[key] = profile_output(label, prediction, weight, record_ids) + OutputProfile(lookup=how)
        transformed = [done.transformed(name) for name in session.models]
        return replace(count_slices(session.plan, done.features, transformed, record_ids), outputs=pairs)

    def _narrow(self, rows: Rows, error: RowError) -> Scan:
        if len(self.bad) >= self._budget:
            return Scan(skipped=len(rows))
        if len(rows) == 1:
            self.bad.update(rows.by_place())
            return self._failed(rows, self._alone(rows, error.cause)) + Scan(rows=1)
        total = sum(map(self.scan, rows.split(2)), Scan())
        if total.failures or total.skipped:
            return total
        self.batch_rows = min(self.batch_rows, (len(rows) + 1) // 2)  # out of memory, or made for single rows
        return total if error.retried else total + self._failed(rows.take([0]), error.cause)

    def _alone(self, row: Rows, cause: RowFailure) -> RowFailure:
        """Tells a bad row from a function that fails on any batch of one."""
        if (
            cause.kind in (FailureKind.RAISES, FailureKind.NO_BATCH_AXIS, FailureKind.UNKNOWN_RANK)
            and self._session.custom is None
        ):
            try:
                for copies in (2, 3):
                    self._session.extract(row.take([0] * copies))
                return replace(cause, kind=FailureKind.BATCH_OF_ONE)
            except RowError:
                pass
        return cause

    def _failed(self, row: Rows, cause: RowFailure) -> Scan:
        return _with_records(Scan(failures={cause: count_rows(row.record_ids, np.ones(1, bool))}), row)


def _with_records(scan: Scan, rows: Rows) -> Scan:
    wanted = np.array(scan.witnesses(), np.int64).reshape(-1, 2)
    at = np.flatnonzero(np.isin(packed(rows.record_ids), packed(wanted), kind="sort"))
    return replace(scan, records=rows.take(at).by_place())
