"""Shares large files among the workers, where the model is the cost.

A packed file can't be entered in the middle, so each worker reads all of it. That pays only where reading is cheap
beside the model.
"""

import math

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.examples.read import head
from tfx_dtype_guard.examples.units import Unit

_READ_BYTES_PER_SECOND = 100 << 20  # about what gzip unpacks, or an object store sends
_MAX_SHARE_OF_READING = 0.25  # of a part's time
_MIN_PART_SECONDS = 10  # a worker takes about as long to start
_MIN_FILE_BYTES = 1 << 20
_TIMED_ROWS = 256


def share_files(
    extractor: BatchExtractor, units: list[Unit], *, workers: int, file_bytes: int, batch_rows: int
) -> list[Unit]:
    """Cuts each unit into parts, as far as there are workers for them. No result depends on how many."""
    wanted = math.ceil(workers / max(len(units), 1))
    if wanted <= 1 or file_bytes < _MIN_FILE_BYTES:
        return units
    model_seconds = _time_model(extractor, batch_rows) * file_bytes  # too low for a packed file, which is safe
    reading_seconds = file_bytes / _READ_BYTES_PER_SECOND
    shortest_part = max(_MIN_PART_SECONDS, reading_seconds / _MAX_SHARE_OF_READING)
    parts = max(1, min(wanted, int(model_seconds / shortest_part)))
    return [Unit(unit.files, part, parts) for unit in units for part in range(parts)]


def _time_model(extractor: BatchExtractor, batch_rows: int) -> float:
    """Its seconds for each byte of records. It has been called before, so its set-up is not among them."""
    count = min(batch_rows, _TIMED_ROWS)
    rows, _ = head(extractor.request, count)
    batch = extractor.extract_most(rows.first(count))
    if batch is None:
        return 0
    return extractor.sparing.share * batch.model_seconds / max(int(batch.rows.sizes.sum()), 1)
