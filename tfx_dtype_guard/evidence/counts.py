"""Counts that merge in any order to the same result, and whose size doesn't grow with the rows."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Any)
Count = TypeVar("Count", bound=Any)

MAX_SAMPLES = 3  # rows that a finding points at
MAX_BINS = 40  # bars that a report can draw side by side
_FINEST_EXPONENT = -30  # bins of about 1e-9, finer than a report prints
_MANTISSA_BITS = 52  # of a float64


class RecordId(NamedTuple):
    """Where a row is."""

    file: int  # an index into the files of the check
    record: int  # counts from 1


class RowSample(NamedTuple):
    """One row that a finding can point at."""

    record_id: RecordId
    value: str = ""  # a label, weight or prediction; never another feature


def merged(first: Mapping[Key, Count], second: Mapping[Key, Count], keep: int | None = None) -> dict[Key, Count]:
    """Adds two tables, key by key.

    Only the `keep` smallest keys stay. That leaves their counts exact, whatever the order of merging.
    """
    total = dict(first)
    for key, count in second.items():
        total[key] = total[key] + count if key in total else count
    if keep is None or len(total) <= keep:
        return total
    return {key: total[key] for key in sorted(total)[:keep]}


@dataclass(frozen=True)
class RowCount:
    """The rows that have some property: how many, the first few, and the range of the values concerned."""

    rows: int = 0
    samples: tuple[RowSample, ...] = ()
    low: float = math.inf
    high: float = -math.inf
    among_predicted: int = 0  # where it takes a prediction to tell, and only so many rows have one

    def __bool__(self) -> bool:
        return self.rows > 0

    def __add__(self, other: "RowCount") -> "RowCount":
        return RowCount(
            rows=self.rows + other.rows,
            samples=tuple(sorted(self.samples + other.samples)[:MAX_SAMPLES]),
            low=min(self.low, other.low),
            high=max(self.high, other.high),
            among_predicted=max(self.among_predicted, other.among_predicted),
        )


@dataclass(frozen=True)
class Histogram:
    """Bins of width 2**exponent, aligned to zero, so that finer bins add up to coarser ones exactly."""

    exponent: int = _FINEST_EXPONENT
    counts: Mapping[int, int] = field(default_factory=dict)  # by the bin's index; bin 0 starts at zero

    @staticmethod
    def exponent_for(low: float, high: float) -> int:
        """The finest bins of which `MAX_BINS` cover the range."""
        _, magnitude = math.frexp(max(-low, high))
        exponent = max(_FINEST_EXPONENT, magnitude - _MANTISSA_BITS)  # with finer bins, an index would be inexact
        while math.floor(math.ldexp(high, -exponent)) - math.floor(math.ldexp(low, -exponent)) >= MAX_BINS:
            exponent += 1
        return exponent

    def __add__(self, other: "Histogram") -> "Histogram":
        edges = [math.ldexp(index, part.exponent) for part in (self, other) for index in part.counts]
        if not edges:
            return self
        exponent = max(self.exponent, other.exponent, self.exponent_for(min(edges), max(edges)))
        counts: Counter[int] = Counter()
        for part in (self, other):
            for index, count in part.counts.items():
                counts[index >> (exponent - part.exponent)] += count
        return Histogram(exponent, dict(counts))
