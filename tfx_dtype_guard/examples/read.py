"""Reads example files in batches, and says why one is damaged."""

import gzip
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf

from tfx_dtype_guard import files
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, ReadError, Rows
from tfx_dtype_guard.request import CheckRequest

_FRAMING = 16  # bytes that a TFRecord file adds to each record
_COMPRESSION = {"gz": "GZIP", "deflate": "ZLIB"}  # by the file's ending, as in Beam


def read(job: CheckRequest, index: int, batch_rows: int) -> Iterator[Rows]:
    """All rows of one file. Raises ReadError where it is damaged, after the rows before the damage."""
    path, done = job.files[index], 0
    try:
        for data in (_tables if job.payload == "parquet" else _records)(path, batch_rows):
            numbers = np.arange(done + 1, done + len(data) + 1)
            yield Rows(np.stack([np.full_like(numbers, index), numbers], axis=1), data)
            done += len(numbers)
    except (tf.errors.OpError, pa.ArrowException, OSError, EOFError, zlib.error) as error:
        raise ReadError(
            RowFailure(FailureKind.UNREADABLE_FILE, _damage(job, path, error)), RecordId(index, done + 1)
        ) from None


def head(job: CheckRequest, rows: int) -> tuple[Rows, bool]:
    """The first readable rows, within the bound on a batch's bytes, and whether they are all that there is."""
    found: dict[RecordId, Any] = {}
    size, whole = 0, True
    for index in range(len(job.files)):
        try:
            for batch in read(job, index, 16):
                if len(found) >= rows or size > MAX_BATCH_BYTES:
                    return Rows.of(found), False
                found.update(batch.by_place())
                size += batch.sizes.sum()
        except ReadError:
            whole = False  # the full scan reports it
    return Rows.of(found), whole


def _tables(path: str, batch_rows: int) -> Iterator[pa.Table]:
    with files.open_bytes(path) as stream:
        source = pa.BufferReader(stream.read()) if "://" in path else stream
        for batch in pq.ParquetFile(source).iter_batches(batch_rows):
            yield pa.Table.from_batches([batch])


def _records(path: str, batch_rows: int) -> Iterator[Any]:
    compression = _COMPRESSION.get(path.rpartition(".")[2], "")
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.threading.private_threadpool_size = 1
    dataset = tf.data.TFRecordDataset(path, compression, buffer_size=1 << 20).with_options(options)
    rows = size = 0
    try:
        for batch in dataset.batch(batch_rows):
            rows += len(batch)
            size += int(tf.strings.length(batch).numpy().sum(dtype=np.int64))
            yield batch
    except tf.errors.DataLossError:
        if batch_rows > 1:  # the failing batch took good rows with it
            yield from _before_damage(dataset.skip(rows))
        raise
    if compression == "GZIP":
        _verify_gzip(path, size + _FRAMING * rows)
    elif not compression and files.size(path) != size + _FRAMING * rows:
        raise EOFError  # a last few bytes, too few for TensorFlow to complain of


def _before_damage(dataset: Any) -> Iterator[Any]:
    good = []
    try:
        for record in dataset.as_numpy_iterator():
            good.append(record)
    except tf.errors.DataLossError:
        if good:
            yield tf.constant(good)


def _verify_gzip(path: str, size: int) -> None:
    """TensorFlow takes a gzip stream that stops between two records for a whole one. Its trailer tells."""
    length = files.size(path)
    with files.open_bytes(path) as stream:
        stream.seek(max(length - 4, 0))
        if length == 0 or (length >= 18 and int.from_bytes(stream.read(4), "little") == size % 2**32):
            return
        stream.seek(0)  # several gzip members in one file have a trailer each
        unpacked = gzip.GzipFile(fileobj=stream, mode="rb")
        if sum(map(len, iter(lambda: unpacked.read(1 << 20), b""))) != size:
            raise EOFError


def _damage(job: CheckRequest, path: str, error: Exception) -> str:
    if isinstance(
        error, PermissionError | FileNotFoundError | tf.errors.PermissionDeniedError | tf.errors.NotFoundError
    ):
        return "it cannot be opened"
    with files.open_bytes(path) as stream:
        start = stream.read(12)
    if start.startswith(b"PAR1") != (job.payload == "parquet"):
        return (
            "it is not Parquet" if job.payload == "parquet" else 'it is Parquet, which needs payload_format="parquet"'
        )
    if start.startswith(b"\x1f\x8b") != path.endswith(".gz"):
        return (
            "it is not gzip, though its name ends in .gz"
            if path.endswith(".gz")
            else "it is gzip, so its name must end in .gz"
        )
    if b"\0" not in start and not path.endswith(".gz"):
        return "it is text, such as a CSV, where TFRecords from an ExampleGen were expected"
    return "it is cut short or corrupt"
