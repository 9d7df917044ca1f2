"""What a pass over some or all of the examples counted."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence.counts import RecordId, RowCount, merged
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.features import FeatureCounts
from tfx_dtype_guard.evidence.groups import GroupCounts, Grouping
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import OutputKey, Slice

_MAX_FAILURES = 16  # of each kind; each becomes a finding


@dataclass(frozen=True)
class Scan:
    """Counts over rows. Two scans add up to the scan of all their rows, in any order."""

    rows: int = 0  # checked, the failing ones included
    predicted: int | None = None  # how many of them the models were called on, where that is not all
    skipped: int = 0  # in failing batches, after enough bad rows had been located
    filtered: int = 0  # of `rows`, those that custom extractors keep from the metrics
    files: tuple[int, ...] = ()  # those that were read to their end, or to their damage
    failures: Mapping[RowFailure, RowCount] = field(default_factory=dict)
    outputs: Mapping[OutputKey, OutputProfile] = field(default_factory=dict)
    features: FeatureCounts = field(default_factory=FeatureCounts)
    rows_with_key: Mapping[str, RowCount] = field(default_factory=dict)  # for each slicing, query or gain key
    rows_lacking_key: Mapping[str, RowCount] = field(default_factory=dict)  # not one query value, or no gain
    rows_with_indicator: Mapping[str, RowCount] = field(default_factory=dict)  # a slicing key that is a 0/1 vector
    rows_in_slice: Mapping[Slice, RowCount] = field(default_factory=dict)
    groups: Mapping[Grouping, GroupCounts] = field(default_factory=dict)  # for the groupings that the config needs
    seconds: float = field(default=0, compare=False)  # that its batches took, on all threads together
    model_seconds: float = field(default=0, compare=False)  # of those, what `max_predictions` could spare

    def __add__(self, other: "Scan") -> "Scan":
        return Scan(
            rows=self.rows + other.rows,
            predicted=self.predicted or other.predicted,  # it is set once, on the scan of all rows
            skipped=self.skipped + other.skipped,
            filtered=self.filtered + other.filtered,
            files=tuple(sorted(self.files + other.files)),
            failures=_few_of_each_kind(merged(self.failures, other.failures)),
            outputs=merged(self.outputs, other.outputs),
            features=self.features + other.features,
            rows_with_key=merged(self.rows_with_key, other.rows_with_key),
            rows_lacking_key=merged(self.rows_lacking_key, other.rows_lacking_key),
            rows_with_indicator=merged(self.rows_with_indicator, other.rows_with_indicator),
            rows_in_slice=merged(self.rows_in_slice, other.rows_in_slice),
            groups=merged(self.groups, other.groups),
            seconds=self.seconds + other.seconds,
            model_seconds=self.model_seconds + other.model_seconds,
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
