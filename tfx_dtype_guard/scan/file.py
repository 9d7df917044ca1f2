"""Scans one file, which is the Beam job's unit of work."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evidence.counts import RowCount, RowSample
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import ReadError
from tfx_dtype_guard.scan.batch import Limits, Scanned, scan_batch
from tfx_dtype_guard.scan.result import ScanResult

_THREADS = 2  # that call the models; TensorFlow and numpy release the interpreter's lock


def scan_file(
    extractor: BatchExtractor, index: int, batch_rows: int, progress: Callable[[int], None] | None = None
) -> ScanResult:
    """Reads on this thread while others scan the batches."""
    limits = Limits.at_start(extractor, batch_rows)
    total = Scanned(ScanResult(Scan(files=(index,))))
    pending: deque[Future[Scanned]] = deque()
    with ThreadPoolExecutor(_THREADS) as pool:
        try:
            for rows in read(extractor.request, index, batch_rows):
                pending.append(pool.submit(scan_batch, extractor, rows, limits.after(total)))
                if progress:
                    progress(len(rows))
                if len(pending) > _THREADS:  # so that few batches are in memory
                    total += pending.popleft().result()
        except ReadError as error:
            damage = RowCount(1, (RowSample(error.place),))
            total += Scanned(ScanResult(Scan(failures={error.cause: damage})))
        return sum((future.result() for future in pending), total).result
