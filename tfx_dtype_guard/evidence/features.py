"""What the scan counts of the raw features themselves, whether or not the config or the model reads them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import RecordId, RowCount, merged

# The rows behind these counts are kept as witnesses, and a model is called on each.
MAX_PATTERNS = 32
MAX_LARGE_VALUES = 8  # of one feature: enough for neighbouring ids to show that a cast merges them
MAX_LARGE_FEATURES = 64
_MAX_NAMES = 10_000  # data that names its features after words or users has no end of them


class FeatureType(NamedTuple):
    """One type of one feature. The Evaluator decodes each split of each artifact, which is one folder, apart."""

    folder: str
    feature: str
    dtype: str
    is_list: bool = False  # a feature list of a SequenceExample, which is decoded and then dropped


@dataclass(frozen=True)
class LargeValues:
    """The first row with each of a feature's largest magnitudes."""

    by_negated_magnitude: Mapping[int, RowCount] = field(default_factory=dict)  # a merge keeps the smallest keys

    def __add__(self, other: "LargeValues") -> "LargeValues":
        return LargeValues(merged(self.by_negated_magnitude, other.by_negated_magnitude, MAX_LARGE_VALUES))


@dataclass(frozen=True)
class FeatureCounts:
    """Counts over the rows that could be decoded."""

    types: Mapping[FeatureType, RowCount] = field(default_factory=dict)  # those that no parser held to one type
    missing: Mapping[str, RowCount] = field(default_factory=dict)  # the rows that lack each feature
    patterns: Mapping[int, RowCount] = field(default_factory=dict)  # by a hash of which features a row has
    large: Mapping[str, LargeValues] = field(default_factory=dict)  # integers that float32 can't hold

    def __add__(self, other: "FeatureCounts") -> "FeatureCounts":
        return FeatureCounts(
            types=merged(self.types, other.types, _MAX_NAMES),
            missing=merged(self.missing, other.missing, _MAX_NAMES),
            patterns=merged(self.patterns, other.patterns, MAX_PATTERNS),
            large=merged(self.large, other.large, MAX_LARGE_FEATURES),
        )

    def incomplete_rows(self) -> list[RecordId]:
        """A row without each feature, and one for each pattern. None if all rows have the same features."""
        if len(self.patterns) <= 1:
            return []
        return sorted({count.samples[0].record_id for count in (*self.missing.values(), *self.patterns.values())})

    def large_rows(self) -> list[RecordId]:
        counts = [count for values in self.large.values() for count in values.by_negated_magnitude.values()]
        return sorted({count.samples[0].record_id for count in counts})

    def witnesses(self) -> Iterator[RecordId]:
        # A single pattern's row is kept too, since another batch may bring a second pattern.
        yield from (count.samples[0].record_id for count in (*self.missing.values(), *self.patterns.values()))
        yield from self.large_rows()
