"""The rows that are unusual in some input of a model. Where it is not called on every row, it is called on these."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.tensors import to_sparse_column
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.examples.draw import hash_rows
from tfx_dtype_guard.examples.rows import Record, Rows
from tfx_dtype_guard.profiling.counting import record_id_of
from tfx_dtype_guard.profiling.unusual import find_unusual

_MAX_REASONS = 20_000  # data that names its features after words or users has no end of them


class _Reason(NamedTuple):
    """Why a row is kept."""

    way: str
    feature: str
    maker: tuple[str, ...]  # the model whose preprocessing returns it; empty for a raw feature


class _Pick(NamedTuple):
    """The lowest wins. A tie goes by the hash, so that the order of the rows plays no part."""

    rank: float
    row_hash: int
    record_id: RecordId


@dataclass(frozen=True)
class UnusualRows:
    """One row for each way in which each feature can stand out. Two add up to those of all their rows."""

    picks: Mapping[_Reason, _Pick] = field(default_factory=dict, repr=False)
    records: Mapping[RecordId, Record] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, batch: ExtractedBatch, raw_features: Collection[str]) -> "UnusualRows":
        """`raw_features` are those that a row is expected to have."""
        rows = batch.rows
        hashes = hash_rows(rows)
        picks, positions = {}, set()
        for maker, feature, value in _list_inputs(batch, raw_features):
            for way, rank, tied in find_unusual(to_sparse_column(value, len(rows))):
                if way == "missing" and not maker and feature not in raw_features:
                    continue  # most rows lack it, and a batch in which all do would not show that
                row = tied[hashes[tied].argmin()]
                picks[_Reason(way, feature, maker)] = _Pick(
                    rank, hashes[row].item(), record_id_of(rows.record_ids, row)
                )
                positions.add(row)
        return cls(picks, rows.take(np.array(sorted(positions))).by_record_id())

    def __add__(self, other: "UnusualRows") -> "UnusualRows":
        if not self.picks or not other.picks:
            return self if self.picks else other
        picks = dict(self.picks)
        for reason, pick in other.picks.items():
            picks[reason] = min(pick, picks.get(reason, pick))
        if len(picks) > _MAX_REASONS:
            picks = dict(sorted(picks.items())[:_MAX_REASONS])
        known = {**self.records, **other.records}
        return UnusualRows(picks, {pick.record_id: known[pick.record_id] for pick in picks.values()})

    @property
    def rows(self) -> Rows:
        return Rows.of(self.records)


def _list_inputs(batch: ExtractedBatch, raw_features: Collection[str]) -> Iterator[tuple[tuple[str, ...], str, Any]]:
    """The raw features and the transformed ones, each after its maker and its name."""
    for feature in {*raw_features, *batch.features}:
        yield (), feature, batch.features.get(feature)
    for model, tensors in batch.tensors.items():
        for feature, tensor in tensors.items():
            yield (model,), feature, tensor
