"""Reads example files in batches, and says why one is damaged."""

import gzip
import itertools
import math
import zlib
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import tensorflow as tf
from tensorflow.python.lib.io._pywrap_record_io import RecordIterator  # its public name logs that it is deprecated

from tfx_dtype_guard import files
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.compression import GZIP, detect_by_content, detect_by_name, read_records
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, ReadError, Record, RowData, Rows
from tfx_dtype_guard.request import CheckRequest, Payload
from tfx_dtype_guard.trouble import raise_if_no_verdict

_BUFFER_BYTES = 1 << 20  # few reads, and little memory
_COLUMN_BUFFER_BYTES = 256 << 10  # without it, Arrow reads each column of a row group whole
_SMALL_FILE_BYTES = 128 << 10  # such a file is read record by record in less time than tf.data takes to open it
_MAX_CHUNK_ROWS = 1024  # tf.data and Arrow count rows, not bytes, so this bounds what a run of large ones can take
_HEAD_BATCH_ROWS = 16  # the size of a record is not known yet, so the first ones are read a few at a time

_TFRECORD_HEADER_BYTES = 12  # a record's length, whose high bytes are zero, and a checksum of that
_TFRECORD_FRAMING_BYTES = 16  # the header, and a checksum after the record
_PARQUET_MAGIC = b"PAR1"
_GZIP_MIN_BYTES = 18  # its header and its trailer
_GZIP_SIZE_BYTES = 4  # the trailer ends with the unpacked size, modulo 2**32

# Only these show damage. Any other error may be the storage's, and raises.
_TFRECORD_DAMAGE = (tf.errors.DataLossError, EOFError, zlib.error, gzip.BadGzipFile)
_PARQUET_DAMAGE = (
    pa.ArrowInvalid,
    pa.ArrowNotImplementedError,
    OSError,
)  # Arrow's OSError is for a page that is corrupt

_CORRUPT = "it is cut short or corrupt"


def read(request: CheckRequest, index: int, batch_rows: int) -> Iterator[Rows]:
    """All rows of one file, in batches that may be smaller than `batch_rows`, to bound their bytes.

    Raises ReadError where the file is damaged, after the rows before the damage.
    """
    path = request.files[index]
    read_batches = _read_parquet if request.payload == "parquet" else _read_tfrecords
    damage = _PARQUET_DAMAGE if request.payload == "parquet" else _TFRECORD_DAMAGE
    next_record = 1
    try:
        for batch in read_batches(path, batch_rows):
            numbers = np.arange(next_record, next_record + len(batch))
            yield Rows(np.stack([np.full_like(numbers, index), numbers], axis=1), batch)
            next_record += len(batch)
    except damage as error:
        raise_if_no_verdict(error)
        reason = _explain_damage(path, request.payload)
        raise ReadError(RowFailure(FailureKind.UNREADABLE_FILE, reason), RecordId(index, next_record)) from None


def head(request: CheckRequest, rows: int) -> tuple[Rows, bool]:
    """The first readable rows, within the bound on a batch's bytes, and whether they are all that there is."""
    records: dict[RecordId, Record] = {}
    size = 0
    is_everything = True
    for index in range(len(request.files)):
        try:
            for batch in read(request, index, _HEAD_BATCH_ROWS):
                if len(records) >= rows or size > MAX_BATCH_BYTES:
                    return Rows.of(records), False
                records.update(batch.by_record_id())
                size += batch.sizes.sum()
        except ReadError:
            is_everything = False  # the full scan reports it
    return Rows.of(records), is_everything


def _read_parquet(path: str, batch_rows: int) -> Iterator[pa.Table]:
    if detect_by_name(path):
        raise pa.ArrowInvalid  # the Evaluator would unpack it, and fail
    with files.open_bytes(path) as stream:
        parquet = pq.ParquetFile(stream, buffer_size=_COLUMN_BUFFER_BYTES)
        first_row_bytes = sum(row.nbytes for row in itertools.islice(parquet.iter_batches(1), 1))
        for index in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(index)
            mean_bytes = group.total_byte_size // max(group.num_rows, 1)  # too low where values are repeated
            chunk_rows = _count_chunk_rows(batch_rows, max(first_row_bytes, mean_bytes))
            for batch in parquet.iter_batches(chunk_rows, row_groups=[index]):
                yield from _in_pieces(pa.Table.from_batches([batch]), batch.nbytes)


def _count_chunk_rows(batch_rows: int, row_bytes: int) -> int:
    """How many rows to ask a library for at once."""
    return max(1, min(batch_rows, _MAX_CHUNK_ROWS, MAX_BATCH_BYTES // max(row_bytes, 1)))


def _in_pieces(chunk: RowData, chunk_bytes: int) -> Iterator[RowData]:
    """Records may grow within a file, so a chunk can be far too large for a batch. A piece is copied when it is due."""
    if chunk_bytes <= MAX_BATCH_BYTES:
        yield chunk
        return
    piece_rows = max(1, len(chunk) // math.ceil(chunk_bytes / MAX_BATCH_BYTES))
    for start in range(0, len(chunk), piece_rows):
        yield chunk[start : start + piece_rows]


def _read_tfrecords(path: str, batch_rows: int) -> Iterator[tf.Tensor]:
    """TensorFlow reads faster. Beside gzip it has only deflate, where it misses a cut between two records."""
    compression = detect_by_name(path)
    if compression is None or compression is GZIP:
        return _read_with_tensorflow(path, batch_rows, is_gzip=compression is GZIP)
    return _in_batches(read_records(path, compression), batch_rows)


def _in_batches(records: Iterable[bytes], batch_rows: int) -> Iterator[tf.Tensor]:
    """Where the records end in damage, it gives those before it, and then raises."""
    batch, size = [], 0
    try:
        for record in records:
            batch.append(record)
            size += len(record)
            if len(batch) == batch_rows or size >= MAX_BATCH_BYTES:
                yield tf.constant(batch)
                batch, size = [], 0
    except _TFRECORD_DAMAGE:
        if batch:
            yield tf.constant(batch)
        raise
    if batch:
        yield tf.constant(batch)


def _read_with_tensorflow(path: str, batch_rows: int, *, is_gzip: bool) -> Iterator[tf.Tensor]:
    file_bytes = files.size(path)
    compression = "GZIP" if is_gzip else ""
    if file_bytes <= _SMALL_FILE_BYTES:
        batches = _in_batches(RecordIterator(path, compression), batch_rows)
    else:
        first_record = next(RecordIterator(path, compression), b"")
        batches = _read_dataset(_open_dataset(path, compression), _count_chunk_rows(batch_rows, len(first_record)))

    unpacked_bytes = 0
    for batch in batches:
        record_bytes = int(tf.strings.length(batch).numpy().sum(dtype=np.int64))
        unpacked_bytes += record_bytes + _TFRECORD_FRAMING_BYTES * len(batch)
        yield from _in_pieces(batch, record_bytes)
        del batch  # before the next one is read

    if is_gzip:
        _verify_gzip(path, file_bytes, unpacked_bytes)
    elif file_bytes != unpacked_bytes:
        raise EOFError  # a last few bytes, too few for TensorFlow to complain of


def _read_dataset(dataset: tf.data.Dataset, batch_rows: int) -> Iterator[tf.Tensor]:
    rows = 0
    try:
        for chunk in dataset.batch(batch_rows):
            rows += len(chunk)
            yield chunk
            del chunk  # before the next one is read
    except tf.errors.DataLossError:  # the failing batch took good rows with it
        yield from _in_batches(dataset.skip(rows).as_numpy_iterator(), batch_rows)
        raise


def _open_dataset(path: str, compression: str) -> tf.data.Dataset:
    """Reading in order gains nothing from tuning or threads, whose set-up would be paid for each file."""
    options = tf.data.Options()
    options.autotune.enabled = False
    options.experimental_optimization.apply_default_optimizations = False
    options.threading.private_threadpool_size = 1
    return tf.data.TFRecordDataset(path, compression, buffer_size=_BUFFER_BYTES).with_options(options)


def _verify_gzip(path: str, packed_bytes: int, unpacked_bytes: int) -> None:
    """TensorFlow takes a gzip stream that stops between two records for a whole one. Its trailer tells."""
    if packed_bytes == 0:
        return
    if packed_bytes >= _GZIP_MIN_BYTES and _read_gzip_trailer(path, packed_bytes) == unpacked_bytes % 2**32:
        return
    if _count_unpacked_bytes(path) != unpacked_bytes:  # several gzip members in one file have a trailer each
        raise EOFError


def _read_gzip_trailer(path: str, packed_bytes: int) -> int:
    with files.open_bytes(path) as stream:
        stream.seek(packed_bytes - _GZIP_SIZE_BYTES)
        return int.from_bytes(stream.read(_GZIP_SIZE_BYTES), "little")


def _count_unpacked_bytes(path: str) -> int:
    total = 0
    with files.open_bytes(path) as stream:
        unpacked = gzip.GzipFile(fileobj=stream, mode="rb")
        while chunk := unpacked.read(_BUFFER_BYTES):
            total += len(chunk)
    return total


def _explain_damage(path: str, payload: Payload) -> str:
    """The first bytes tell a file of another format from one that is broken."""
    with files.open_bytes(path) as stream:
        start = stream.read(_TFRECORD_HEADER_BYTES)

    named = detect_by_name(path)
    if payload == "parquet" and named:
        return f"its name says that it is {named.name}, and the Evaluator reads Parquet only as it is"

    is_parquet = start.startswith(_PARQUET_MAGIC)
    if payload == "parquet" and not is_parquet:
        return "it is not Parquet"
    if is_parquet and payload != "parquet":
        return 'it is Parquet, which needs payload_format="parquet"'

    return _explain_tfrecord_damage(path, start) if payload != "parquet" else _CORRUPT


def _explain_tfrecord_damage(path: str, start: bytes) -> str:
    named = detect_by_name(path)
    actual = detect_by_content(start)
    if actual and actual is not named:
        return f"it is {actual.name}, so its name must end in {actual.ending}"
    if named and named.rules_out(start):
        return f"it is not {named.name}, though its name ends in .{path.rpartition('.')[2]}"

    if not named and b"\0" not in start:
        return "it is text, such as a CSV, where TFRecords from an ExampleGen were expected"
    return _CORRUPT
