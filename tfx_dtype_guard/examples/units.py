"""Packs small files into units of work, and reads each unit as if it were one file."""

import itertools
import posixpath
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard import files
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, ReadError, Rows
from tfx_dtype_guard.request import CheckRequest

_UNIT_BYTES = 1 << 20  # about one batch of narrow rows
_MIN_UNITS = 32  # packing leaves this many, to keep the workers busy where the model is the cost
_SHARED_BATCH_ROWS = 256  # so that every part gets some; beside a costly model, more batches cost nothing
_MEASURED_FILES = 5  # there may be thousands, and each size is a call to an object store


class Unit(NamedTuple):
    """What one worker scans at a time. Where several share the files, each reads all, and takes its turn of batches."""

    files: tuple[int, ...]  # their indices; all are in one folder
    part: int = 0
    parts: int = 1


def measure_file_bytes(request: CheckRequest) -> int:
    """The size of the largest of a few files. Shards are about equal, so it stands for all."""
    indices = np.unique(np.linspace(0, len(request.files) - 1, _MEASURED_FILES).astype(int)) if request.files else ()
    return max((files.size(request.files[index]) for index in indices), default=0)


def pack(request: CheckRequest, file_bytes: int) -> list[Unit]:
    """Each file is in one unit. Folders stay apart, since a feature may have another type in each."""
    indices = range(len(request.files))
    most = max(1, min(_UNIT_BYTES // max(file_bytes, 1), len(indices) // _MIN_UNITS))
    units = []
    for _, in_folder in itertools.groupby(indices, key=lambda index: posixpath.dirname(request.files[index])):
        own = tuple(in_folder)
        units += [Unit(own[start : start + most]) for start in range(0, len(own), most)]
    return units


def read_unit(
    request: CheckRequest, unit: Unit, batch_rows: int, on_damage: Callable[[ReadError], None]
) -> Iterator[Rows]:
    """Its readable rows. After a damaged file it goes on with the next."""
    if unit.parts > 1:
        batch_rows = min(batch_rows, _SHARED_BATCH_ROWS)

    def of_each_file() -> Iterator[Rows]:
        for index in unit.files:
            try:
                yield from read(request, index, batch_rows)
            except ReadError as error:
                on_damage(error)

    batches = _join_small_batches(of_each_file(), batch_rows)
    return itertools.islice(batches, unit.part, None, unit.parts)


def _join_small_batches(batches: Iterable[Rows], batch_rows: int) -> Iterator[Rows]:
    held: list[Rows] = []
    held_rows = held_bytes = 0
    for rows in batches:
        size = int(rows.sizes.sum())
        fits = held_rows + len(rows) <= batch_rows and held_bytes + size <= MAX_BATCH_BYTES
        if held and not (fits and _have_one_layout(held[0], rows)):
            yield Rows.joined(held)
            held, held_rows, held_bytes = [], 0, 0
        held.append(rows)
        held_rows += len(rows)
        held_bytes += size
    if held:
        yield Rows.joined(held)


def _have_one_layout(one: Rows, other: Rows) -> bool:
    """To join Parquet's tables whose columns differ would change their values."""
    return one.records is not None or one.data.schema == other.data.schema
