"""The compressions that the Evaluator's Beam reader takes, and a reader of records for any of them."""

import bz2
import io
import lzma
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any

import zstandard
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.tfrecordio import _TFRecordUtil

from tfx_dtype_guard import files

_PACKED_CHUNK_BYTES = 64 << 10  # small, since it may unpack to thousands of times that
_ZSTD_WINDOW_BYTES = 1 << 31  # the largest there is, as in Beam
_UNPACK_ERRORS = (OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError)  # the first is bzip2's


@dataclass(frozen=True, kw_only=True)
class Compression:
    """One way to pack a TFRecord file."""

    name: str
    ending: str  # the usual one; Beam knows others too
    new_decompressor: Callable[[], Any]  # with `decompress`, `eof` and `unused_data`
    magic: bytes | None = None  # how every such file starts, where that tells it from a plain one

    def rules_out(self, start: bytes) -> bool:
        """Whether a file with these first bytes is surely packed in another way, or not at all."""
        try:
            self.new_decompressor().decompress(start)
        except _UNPACK_ERRORS:
            return True
        return False


GZIP = Compression(
    name="gzip", ending=".gz", new_decompressor=lambda: zlib.decompressobj(16 + zlib.MAX_WBITS), magic=b"\x1f\x8b"
)
_BY_BEAM_NAME = {
    CompressionTypes.GZIP: GZIP,
    CompressionTypes.DEFLATE: Compression(name="deflate", ending=".deflate", new_decompressor=zlib.decompressobj),
    CompressionTypes.BZIP2: Compression(
        name="bzip2", ending=".bz2", new_decompressor=bz2.BZ2Decompressor, magic=b"BZh"
    ),
    CompressionTypes.LZMA: Compression(
        name="xz", ending=".xz", new_decompressor=lzma.LZMADecompressor, magic=b"\xfd7zXZ"
    ),
    CompressionTypes.ZSTD: Compression(
        name="zstd",
        ending=".zst",
        new_decompressor=lambda: zstandard.ZstdDecompressor(max_window_size=_ZSTD_WINDOW_BYTES).decompressobj(),
        magic=b"\x28\xb5\x2f\xfd",
    ),
}


def detect_by_name(path: str) -> Compression | None:
    """What the Evaluator takes the file for."""
    beam_name = CompressionTypes.detect_compression_type(path)
    return None if beam_name == CompressionTypes.UNCOMPRESSED else _BY_BEAM_NAME[beam_name]


def detect_by_content(start: bytes) -> Compression | None:
    for compression in _BY_BEAM_NAME.values():
        if compression.magic and start.startswith(compression.magic):
            return compression
    return None


def read_records(path: str, compression: Compression) -> Iterator[bytes]:
    """Raises EOFError where the file is cut short or corrupt, after the records before that."""
    with files.open_bytes(path) as packed:
        stream = io.BufferedReader(_ChunkStream(_unpack(packed, compression)))
        try:
            yield from iter(lambda: _TFRecordUtil.read_record(stream), None)
        except ValueError:  # a checksum is wrong; the text holds the record
            raise EOFError from None


def _unpack(packed: IO[bytes], compression: Compression) -> Iterator[bytes]:
    """Beam's own unpacking takes a stream that stops between two records for a whole one."""
    decompressor = None  # between the streams of a file, which has several if it was joined with `cat`
    while chunk := packed.read(_PACKED_CHUNK_BYTES):
        while chunk:
            decompressor = decompressor or compression.new_decompressor()
            try:
                unpacked = decompressor.decompress(chunk)
            except _UNPACK_ERRORS:
                raise EOFError from None
            yield unpacked
            chunk = decompressor.unused_data
            if decompressor.eof:
                decompressor = None
    if decompressor is not None:
        raise EOFError


class _ChunkStream(io.RawIOBase):
    """Chunks of bytes, as a file."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)  # an empty one would read as the end
        self._chunk = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if size := self._chunk.readinto(buffer):
            return size
        self._chunk = io.BytesIO(next(self._chunks, b""))
        return self._chunk.readinto(buffer)
