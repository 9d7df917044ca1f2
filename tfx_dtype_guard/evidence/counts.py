"""Counts that merge in any order to the same result, and whose size doesn't grow with the rows."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

RecordId = tuple[int, int]  # file index, record number
K = TypeVar("K", bound=Any)
V = TypeVar("V", bound=Any)

SAMPLES = 3
BINS = 40


def merged(a: Mapping[K, V], b: Mapping[K, V], keep: int | None = None) -> dict[K, V]:
    """Adds two tables. Keeping the smallest keys leaves their counts exact, whatever the order of merging."""
    total = {**a, **{key: a[key] + value if key in a else value for key, value in b.items()}}
    return total if keep is None or len(total) <= keep else {key: total[key] for key in sorted(total)[:keep]}


@dataclass(frozen=True)
class RowCount:
    """The rows that have some property: how many, the first few, and the range of the values concerned."""

    rows: int = 0
    samples: tuple[tuple[RecordId, str], ...] = ()
    low: float = math.inf
    high: float = -math.inf

    def __bool__(self) -> bool:
        return self.rows > 0

    def __add__(self, other: "RowCount") -> "RowCount":
        samples = tuple(sorted(self.samples + other.samples)[:SAMPLES])
        return RowCount(self.rows + other.rows, samples, min(self.low, other.low), max(self.high, other.high))


@dataclass(frozen=True)
class Histogram:
    """Bins of width 2**exponent, aligned to zero, so that finer bins add up to coarser ones exactly."""

    exponent: int = -30
    counts: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def exponent_for(cls, low: float, high: float) -> int:
        exponent = max(cls.exponent, math.frexp(max(-low, high))[1] - 52)  # finer bins would lose integer precision
        while math.floor(math.ldexp(high, -exponent)) - math.floor(math.ldexp(low, -exponent)) >= BINS:
            exponent += 1
        return exponent

    def __add__(self, other: "Histogram") -> "Histogram":
        bins = [(h.exponent, index, count) for h in (self, other) for index, count in h.counts.items()]
        if not bins:
            return self
        edges = [math.ldexp(index, exponent) for exponent, index, _ in bins]
        coarse = max(self.exponent, other.exponent, self.exponent_for(min(edges), max(edges)))
        counts: Counter[int] = Counter()
        for exponent, index, count in bins:
            counts[index >> (coarse - exponent)] += count
        return Histogram(coarse, dict(counts))
