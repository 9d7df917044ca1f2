"""A batch of examples that remembers where each row came from, and the errors that reading one can raise."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.evidence.failure import RowFailure

MAX_BATCH_ROWS = 16_384
MAX_BATCH_BYTES = 32 << 20
MAX_RECORD_BYTES = 256 << 20


class RowError(Exception):
    """Some rows could not be processed. `retried` says whether the Evaluator would try them again one by one."""

    def __init__(self, cause: RowFailure, retried: bool = True) -> None:
        super().__init__(cause)
        self.cause, self.retried = cause, retried


class ReadError(Exception):
    def __init__(self, cause: RowFailure, place: RecordId) -> None:
        super().__init__(cause)
        self.cause, self.place = cause, place


@dataclass(frozen=True)
class Rows:
    record_ids: np.ndarray  # [rows, 2]
    data: Any  # a vector of serialized records, or an Arrow table

    @classmethod
    def of(cls, records: Mapping[RecordId, Any]) -> "Rows":
        values = list(records.values())
        data = tf.constant(values, tf.string) if all(isinstance(v, bytes) for v in values) else pa.concat_tables(values)
        return cls(np.array(list(records), np.int64).reshape(-1, 2), data)

    def __len__(self) -> int:
        return len(self.record_ids)

    @property
    def records(self) -> Any:
        return None if isinstance(self.data, pa.Table) else self.data

    @cached_property
    def sizes(self) -> np.ndarray:
        if self.records is None:
            return np.full(len(self), self.data.nbytes // max(len(self), 1))
        return tf.strings.length(self.data).numpy().astype(np.int64)

    def take(self, indices: Sequence[int] | np.ndarray) -> "Rows":
        at = np.asarray(indices, np.int64)
        return Rows(self.record_ids[at], self.data.take(at) if self.records is None else tf.gather(self.data, at))

    def first(self, count: int) -> "Rows":
        return self.take(np.arange(min(count, len(self))))

    def split(self, parts: int) -> list["Rows"]:
        return [self.take(at) for at in np.array_split(np.arange(len(self)), min(parts, len(self)))]

    def by_place(self) -> dict[RecordId, Any]:
        values = [self.data.take([i]) for i in range(len(self))] if self.records is None else self.data.numpy()
        return {
            RecordId(file, number): value
            for (file, number), value in zip(self.record_ids.tolist(), values, strict=True)
        }
