"""A batch of examples that remembers where each row came from, and the errors that reading one can raise."""

import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.failure import RowFailure

MAX_BATCH_ROWS = 16_384  # enough that Python's work for a batch is small beside TensorFlow's and numpy's
MAX_BATCH_BYTES = 32 << 20  # several batches, each with its decoded copies, are in memory at once
MAX_RECORD_BYTES = 256 << 20  # a larger record is reported and not decoded, to bound the memory
_SHORT_RECORD_BYTES = 1000  # TensorFlow joins shorter records faster than Python, but copies them more often

RowData: TypeAlias = tf.Tensor | pa.Table  # a vector of serialized records, or Parquet's rows
Record: TypeAlias = bytes | pa.Table  # one row of either


class RowError(Exception):
    """Some rows could not be processed. `retried` says whether the Evaluator would try them again one by one."""

    def __init__(self, failure: RowFailure, retried: bool = True) -> None:
        super().__init__(failure)
        self.failure = failure
        self.retried = retried


class ReadError(Exception):
    """A file is damaged. `record_id` is its first record that could not be read."""

    def __init__(self, failure: RowFailure, record_id: RecordId) -> None:
        super().__init__(failure)
        self.failure = failure
        self.record_id = record_id


class Uneven(Exception):
    """Rows that can't be one batch, though each group of them can. The Evaluator then goes on row by row."""

    def __init__(self, groups: np.ndarray) -> None:
        self.groups = groups  # a number for each row, such as the length of a feature that feeds a dense input

    def split(self, rows: "Rows") -> list["Rows"]:
        return [rows.take(np.flatnonzero(self.groups == group)) for group in np.unique(self.groups)]


@dataclass(frozen=True)
class Rows:
    """A batch of examples, not yet decoded."""

    record_ids: np.ndarray  # [rows, 2]: each row's file and record
    data: RowData

    @classmethod
    def of(cls, records: Mapping[RecordId, Record]) -> "Rows":
        """Joins single records, such as those that `by_record_id` gives, into a batch."""
        record_ids = np.array(list(records), np.int64).reshape(-1, 2)
        values = list(records.values())
        if all(isinstance(value, bytes) for value in values):
            return cls(record_ids, tf.constant(values, tf.string))
        return cls(record_ids, _join_tables(values))

    @classmethod
    def joined(cls, parts: Sequence["Rows"]) -> "Rows":
        if len(parts) == 1:
            return parts[0]
        record_ids = np.concatenate([part.record_ids for part in parts])
        data = [part.data for part in parts]
        return cls(record_ids, _join_tables(data) if parts[0].records is None else tf.concat(data, axis=0))

    def __len__(self) -> int:
        return len(self.record_ids)

    @property
    def records(self) -> tf.Tensor | None:
        """The serialized records. Parquet has none."""
        return None if isinstance(self.data, pa.Table) else self.data

    @cached_property
    def sizes(self) -> np.ndarray:
        """The bytes of each row. Every row of a table gets their mean."""
        if isinstance(self.data, pa.Table):
            return np.full(len(self), self.data.nbytes // max(len(self), 1))
        return tf.strings.length(self.data).numpy().astype(np.int64)

    def end_to_end(self) -> bytes:
        """All the serialized records."""
        if self.sizes.mean() < _SHORT_RECORD_BYTES:
            return tf.strings.reduce_join(self.data).numpy()
        return b"".join(self.data.numpy())

    def take(self, indices: Sequence[int] | np.ndarray) -> "Rows":
        positions = np.asarray(indices, np.int64)
        if isinstance(self.data, pa.Table):
            return Rows(self.record_ids[positions], self.data.take(positions))
        return Rows(self.record_ids[positions], tf.gather(self.data, positions))

    def first(self, count: int) -> "Rows":
        return self.take(np.arange(min(count, len(self))))

    def split(self, parts: int) -> list["Rows"]:
        """At most `parts` batches of about equal size, none of them empty."""
        return [self.take(part) for part in np.array_split(np.arange(len(self)), min(parts, len(self)))]

    def by_folder(self, paths: Sequence[str]) -> dict[str, np.ndarray]:
        """A mask of the rows of each folder. `paths` are the files of the check."""
        files = self.record_ids[:, 0]
        indices: defaultdict[str, list[int]] = defaultdict(list)
        for index in np.flatnonzero(np.bincount(files)).tolist():
            indices[posixpath.dirname(paths[index])].append(index)
        return {folder: np.isin(files, own) for folder, own in indices.items()}

    def by_record_id(self) -> dict[RecordId, Record]:
        """Each row on its own. It runs Python for each, so it is for a few rows only."""
        record_ids = [RecordId(file, record) for file, record in self.record_ids.tolist()]
        if isinstance(self.data, pa.Table):
            return {record_id: self.data.take([row]) for row, record_id in enumerate(record_ids)}
        return dict(zip(record_ids, self.data.numpy(), strict=True))


def _join_tables(tables: Sequence[pa.Table]) -> pa.Table:
    """Two artifacts can differ in their columns. Rows get nulls for one that they lack, or that can't be cast."""
    fields = {field.name: field for table in tables for field in table.schema}
    schema = pa.schema([field.with_nullable(True) for field in fields.values()])
    return pa.concat_tables([_with_schema(table, schema) for table in tables])


def _with_schema(table: pa.Table, schema: pa.Schema) -> pa.Table:
    def column(field: pa.Field) -> pa.Array | pa.ChunkedArray:
        try:
            return table[field.name].cast(field.type)
        except (KeyError, pa.ArrowException):
            return pa.nulls(len(table), field.type)

    return table if table.schema == schema else pa.table([column(field) for field in schema], schema=schema)
