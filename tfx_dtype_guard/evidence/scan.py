"""What a pass over the examples saw. Every class here merges with `+`."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from tfx_dtype_guard.evidence.counts import Histogram, RecordId, RowCount, merged

Shape = tuple[int, ...]  # of one row
OutputKey = tuple[str, str]  # model name, output name
ValueFlag = Literal[
    "missing",
    "not-finite",
    "fractional",
    "outside-0-1",
    "negative",  # for a prediction, `low` is the fewest scores of a row that are not
    "zero",
    "text",  # a string that is no integer
    "sum-below-1",  # over the last axis
    "sum-above-1",
    "unpaired",  # neither as many values as the prediction, nor one for each of its vectors
    "no-class",  # a class id that the prediction has no score for
]

SHAPES, TEXTS, SLICES = 8, 32, 10_000  # how many distinct ones are counted
_NOWHERE = (math.inf, (0, 0))


@dataclass(frozen=True)
class Profile:
    """One of an output's labels, predictions or weights."""

    dtypes: frozenset[str] = frozenset()
    shapes: Mapping[Shape, RowCount] = field(default_factory=dict)  # of the rows that have a value
    flags: Mapping[ValueFlag, RowCount] = field(default_factory=dict)
    lowest: tuple[float, RecordId] = _NOWHERE
    negated_highest: tuple[float, RecordId] = _NOWHERE
    histogram: Histogram = field(default_factory=Histogram)
    texts: Mapping[bytes, int] = field(default_factory=dict)

    def __add__(self, other: "Profile") -> "Profile":
        return Profile(
            self.dtypes | other.dtypes,
            merged(self.shapes, other.shapes, SHAPES),
            merged(self.flags, other.flags),
            min(self.lowest, other.lowest),
            min(self.negated_highest, other.negated_highest),
            self.histogram + other.histogram,
            merged(self.texts, other.texts, TEXTS),
        )

    def __bool__(self) -> bool:
        return bool(self.shapes)

    def __getitem__(self, mark: ValueFlag) -> RowCount:
        return self.flags.get(mark, RowCount())

    @property
    def low(self) -> float:
        return self.lowest[0]

    @property
    def high(self) -> float:
        return -self.negated_highest[0]

    @property
    def dtype(self) -> str:
        return " or ".join(sorted(self.dtypes))

    @property
    def is_string(self) -> bool:
        return "string" in self.dtypes

    @property
    def shape(self) -> Shape:
        """The most common shape of a row."""
        return max(sorted(self.shapes), key=lambda shape: self.shapes[shape].rows, default=())

    @property
    def width(self) -> int:
        return self.shape[-1] if self.shape else 1

    @property
    def is_probabilities(self) -> bool:
        return not self["outside-0-1"]

    @property
    def is_softmax(self) -> bool:
        return self.width > 1 and self.is_probabilities and not (self["sum-below-1"] or self["sum-above-1"])

    def record_ids(self) -> Iterator[RecordId]:
        """A row of each kind that was seen."""
        yield from (tally.samples[0][0] for tally in (*self.shapes.values(), *self.flags.values()))
        yield from (place for value, place in (self.lowest, self.negated_highest) if value < math.inf)


@dataclass(frozen=True)
class OutputProfile:
    """One model output with its labels and weights."""

    label: Profile = field(default_factory=Profile)
    prediction: Profile = field(default_factory=Profile)
    weight: Profile = field(default_factory=Profile)
    # Arrays that add up: `classes` and `predicted` (cells a class), `confusion`, `moments`.
    sums: Mapping[tuple[str, int], np.ndarray] = field(default_factory=dict)
    lookup_fault: str = ""  # why there is no prediction: "output", "key" or ""
    offered: tuple[str, ...] = ()  # the keys of a dict prediction
    chosen: str = ""  # and the one that the metrics get
    class_names: tuple[str, ...] = ()  # where the prediction carries its vocabulary
    unmasked: "OutputProfile | None" = None  # the same without what a weight of 0 masks, where there are weights

    def __add__(self, other: "OutputProfile") -> "OutputProfile":
        return OutputProfile(
            self.label + other.label,
            self.prediction + other.prediction,
            self.weight + other.weight,
            merged(self.sums, other.sums, 16),
            max(self.lookup_fault, other.lookup_fault),
            max(self.offered, other.offered),
            max(self.chosen, other.chosen),
            max(self.class_names, other.class_names),
            self.unmasked + other.unmasked if self.unmasked and other.unmasked else self.unmasked or other.unmasked,
        )

    def sum(self, name: str) -> np.ndarray | None:
        return self.sums.get((name, self.prediction.width))


FailureKind = Literal[
    "read",
    "not-example",
    "too-large",
    "decode",
    "slice-text",
    "no-records",
    "unfed",
    "input",
    "parse",
    "fixed-batch",
    "batch-of-one",
    "batch-axis",
    "unknown-rank",
    "raises",
]


@dataclass(frozen=True, order=True)
class RowFailure:
    """Why a row could not be processed. It holds no value of any feature."""

    kind: FailureKind
    detail: str
    model: str = ""
    function: str = ""
    features: tuple[str, ...] = ()


@dataclass(frozen=True)
class Scan:
    rows: int = 0  # checked, the failing ones included
    skipped: int = 0  # in failing batches, after enough bad rows had been located
    files: tuple[int, ...] = ()  # those that were read to their end, or to their damage
    failures: Mapping[RowFailure, RowCount] = field(default_factory=dict)
    pairs: Mapping[OutputKey, OutputProfile] = field(default_factory=dict)
    keys: Mapping[str, RowCount] = field(default_factory=dict)  # rows that have each slicing or query key
    uneven_keys: Mapping[str, RowCount] = field(default_factory=dict)  # rows without one query key, or with no gain
    slices: Mapping[int, RowCount] = field(default_factory=dict)  # rows in each of the plan's slices
    slice_sizes: Mapping[tuple[int, int], int] = field(default_factory=dict)  # by hash of its values, and slice
    query_sizes: Mapping[tuple[int, str], int] = field(default_factory=dict)  # by hash of its value, and key
    records: Mapping[RecordId, Any] = field(default_factory=dict, repr=False, compare=False)  # never leaves the probe

    def __add__(self, other: "Scan") -> "Scan":
        total = Scan(
            self.rows + other.rows,
            self.skipped + other.skipped,
            tuple(sorted(self.files + other.files)),
            merged(self.failures, other.failures, 16),
            merged(self.pairs, other.pairs),
            merged(self.keys, other.keys),
            merged(self.uneven_keys, other.uneven_keys),
            merged(self.slices, other.slices),
            merged(self.slice_sizes, other.slice_sizes, SLICES),
            merged(self.query_sizes, other.query_sizes, SLICES),
        )
        known = {**self.records, **other.records}
        return replace(total, records={place: known[place] for place in total.witnesses() if place in known})

    def witnesses(self) -> list[RecordId]:
        """A few rows that between them show every shape, extreme and fault that was seen."""
        tallies = (*self.failures.values(), *self.keys.values(), *self.uneven_keys.values(), *self.slices.values())
        record_ids = {tally.samples[0][0] for tally in tallies if tally.samples}
        for pair in self.pairs.values():
            record_ids.update(pair.label.record_ids(), pair.prediction.record_ids(), pair.weight.record_ids())
        return sorted(record_ids)
