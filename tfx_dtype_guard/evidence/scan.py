"""What a pass over some or all of the examples counted."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import RecordId, RowCount, merged
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.features import FeatureCounts
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import OutputKey, Slice

MAX_GROUPS = 10_000  # slices or queries whose sizes are counted
_MAX_FAILURES = 16  # of each kind; each becomes a finding


class SliceId(NamedTuple):
    """One of the slices that a slicing spec makes. Its values are private, so a hash stands for them."""

    value_hash: int
    spec: Slice


class QueryId(NamedTuple):
    """One query, likewise by a hash of its value."""

    value_hash: int
    query_key: str


@dataclass(frozen=True)
class Scan:
    """Counts over rows. Two scans add up to the scan of all their rows, in any order."""

    rows: int = 0  # checked, the failing ones included
    skipped: int = 0  # in failing batches, after enough bad rows had been located
    files: tuple[int, ...] = ()  # those that were read to their end, or to their damage
    failures: Mapping[RowFailure, RowCount] = field(default_factory=dict)
    outputs: Mapping[OutputKey, OutputProfile] = field(default_factory=dict)
    features: FeatureCounts = field(default_factory=FeatureCounts)
    rows_with_key: Mapping[str, RowCount] = field(default_factory=dict)  # for each slicing, query or gain key
    rows_lacking_key: Mapping[str, RowCount] = field(default_factory=dict)  # not one query value, or no gain
    rows_in_slice: Mapping[Slice, RowCount] = field(default_factory=dict)
    slice_sizes: Mapping[SliceId, int] = field(default_factory=dict)
    query_sizes: Mapping[QueryId, int] = field(default_factory=dict)

    def __add__(self, other: "Scan") -> "Scan":
        return Scan(
            rows=self.rows + other.rows,
            skipped=self.skipped + other.skipped,
            files=tuple(sorted(self.files + other.files)),
            failures=_few_of_each_kind(merged(self.failures, other.failures)),
            outputs=merged(self.outputs, other.outputs),
            features=self.features + other.features,
            rows_with_key=merged(self.rows_with_key, other.rows_with_key),
            rows_lacking_key=merged(self.rows_lacking_key, other.rows_lacking_key),
            rows_in_slice=merged(self.rows_in_slice, other.rows_in_slice),
            slice_sizes=merged(self.slice_sizes, other.slice_sizes, MAX_GROUPS),
            query_sizes=merged(self.query_sizes, other.query_sizes, MAX_GROUPS),
        )

    def failures_of(self, kind: FailureKind) -> list[tuple[RowFailure, RowCount]]:
        return [(failure, self.failures[failure]) for failure in sorted(self.failures) if failure.kind is kind]

    def covers(self, file_count: int) -> bool:
        """Whether every row of that many files was checked."""
        damaged = self.failures_of(FailureKind.UNREADABLE_FILE)
        return len(self.files) == file_count and not self.skipped and not damaged

    def witnesses(self) -> list[RecordId]:
        """A few rows that between them show every shape, extreme and fault that was seen."""
        tables = (self.failures, self.rows_with_key, self.rows_lacking_key, self.rows_in_slice)
        witnesses = {count.samples[0].record_id for table in tables for count in table.values() if count}
        for output in self.outputs.values():
            for profile in (output.label, output.prediction, output.weight):
                witnesses.update(profile.witnesses())
        return sorted(witnesses)


def _few_of_each_kind(failures: Mapping[RowFailure, RowCount]) -> dict[RowFailure, RowCount]:
    """Many failures of one kind, whose rule may be waived, must not push out one of another kind."""
    by_kind = itertools.groupby(sorted(failures), key=lambda failure: failure.kind)
    return {failure: failures[failure] for _, group in by_kind for failure in itertools.islice(group, _MAX_FAILURES)}
