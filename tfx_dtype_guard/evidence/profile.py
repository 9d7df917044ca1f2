"""The statistics of one column: an output's labels, its predictions or its weights."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import Histogram, RecordId, RowCount, merged

Shape = tuple[int, ...]  # of one row

MAX_SHAPES = 8  # enough to show that rows are uneven
MAX_TEXTS = 32  # distinct strings, for the report's bars


class ValueFlag(Enum):
    """A property of a row's values that some rule asks about. A flag is counted only for the columns named here."""

    MISSING = auto()
    NOT_FINITE = auto()
    NAN = auto()  # predictions only; the rows that are not finite for a NaN, and not for an infinity alone
    FRACTIONAL = auto()
    OUTSIDE_0_1 = auto()
    NEGATIVE = auto()  # weights only
    NEGATIVE_SCORES = auto()  # vectors of scores only; `low` is the fewest scores of a row that are not negative
    ZERO = auto()  # labels only
    TEXT = auto()  # a string that spells no integer
    BROKEN_UTF8 = auto()  # no rule reads it: it makes such a row a witness, for the text metrics
    SUM_BELOW_1 = auto()  # over the last axis, for vectors of labels or scores
    SUM_ABOVE_1 = auto()
    UNPAIRED = auto()  # a label with neither as many values as the prediction, nor one for each of its vectors
    NO_CLASS = auto()  # a class id that the prediction has no score for


class Extreme(NamedTuple):
    """The lowest or the highest value, and the first row that has it."""

    value: float
    record_id: RecordId


@dataclass(frozen=True)
class Profile:
    """What the rows of a column hold. It is false if no row has a value."""

    dtypes: frozenset[str] = frozenset()
    shapes: Mapping[Shape, RowCount] = field(default_factory=dict)  # of the rows that have a value
    flags: Mapping[ValueFlag, RowCount] = field(default_factory=dict)
    lowest: Extreme | None = None
    highest: Extreme | None = None
    histogram: Histogram = field(default_factory=Histogram)
    texts: Mapping[bytes, int] = field(default_factory=dict)
    has_str: bool = False  # some strings are Python's str, which only custom extractors give, and not bytes

    def __add__(self, other: "Profile") -> "Profile":
        lows = filter(None, (self.lowest, other.lowest))
        highs = filter(None, (self.highest, other.highest))
        return Profile(
            dtypes=self.dtypes | other.dtypes,
            shapes=merged(self.shapes, other.shapes, MAX_SHAPES),
            flags=merged(self.flags, other.flags),
            lowest=min(lows, default=None),
            highest=min(highs, key=lambda high: (-high.value, high.record_id), default=None),
            histogram=self.histogram + other.histogram,
            texts=merged(self.texts, other.texts, MAX_TEXTS),
            has_str=self.has_str or other.has_str,
        )

    def __bool__(self) -> bool:
        return bool(self.shapes)

    def __getitem__(self, flag: ValueFlag) -> RowCount:
        """The rows that have `flag`."""
        return self.flags.get(flag, RowCount())

    @property
    def is_always_missing(self) -> bool:
        """Whether some rows were read, and none has a value."""
        return not self and bool(self[ValueFlag.MISSING])

    @property
    def has_numbers(self) -> bool:
        """Whether some row holds finite numbers, or strings that spell integers."""
        return self.lowest is not None

    @property
    def low(self) -> float:
        return self.lowest.value if self.lowest else math.inf

    @property
    def high(self) -> float:
        return self.highest.value if self.highest else -math.inf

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
    def is_uneven(self) -> bool:
        """Whether the rows have several shapes."""
        return len(self.shapes) > 1

    @property
    def width(self) -> int:
        """The size of the last axis: for scores, the number of classes."""
        return self.shape[-1] if self.shape else 1

    @property
    def is_probabilities(self) -> bool:
        return not self[ValueFlag.OUTSIDE_0_1]

    @property
    def holds_signs(self) -> bool:
        """Whether a label is -1 in some rows, and 1 in all others."""
        return (self.low, self.high) == (-1, 1) and not (self[ValueFlag.ZERO] or self[ValueFlag.FRACTIONAL])

    @property
    def sums_to_1(self) -> bool:
        return not (self[ValueFlag.SUM_BELOW_1] or self[ValueFlag.SUM_ABOVE_1])

    @property
    def is_softmax(self) -> bool:
        return self.width > 1 and self.is_probabilities and self.sums_to_1

    def witnesses(self) -> Iterator[RecordId]:
        """A row for each shape, flag and extreme."""
        for count in (*self.shapes.values(), *self.flags.values()):
            yield count.samples[0].record_id
        for extreme in filter(None, (self.lowest, self.highest)):
            yield extreme.record_id
