"""What TFMA's own metric code did with the witnesses and the sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfx_dtype_guard.evidence.groups import Oddity
from tfx_dtype_guard.evidence.plan import Metric


class CrashCause(Enum):
    """What a crash itself shows of its cause. For a metric that we haven't classified, the rules know no more."""

    PAIRING = auto()  # it asked TFMA for a row's label and prediction, and TFMA could not give them
    TEXT_FOR_NUMBER = auto()
    UNKNOWN = auto()


class OddKind(NamedTuple):
    """One kind of odd slice."""

    oddity: Oddity
    class_id: int | None = None  # that it is about


class OddScores(NamedTuple):
    """What the metric behind a threshold gives on an odd slice."""

    right: float  # for a model that is right on every row
    wrong: float


@dataclass(frozen=True, kw_only=True)
class Replay:
    """Which metrics crash, and which results exist."""

    crashes: Mapping[Metric, str] = field(default_factory=dict)  # with the first line of the error
    causes: Mapping[Metric, CrashCause] = field(default_factory=dict)
    results: Mapping[str, float | None] = field(default_factory=dict)  # by `Threshold.key`; None: not one number
    not_finite: frozenset[Metric] = frozenset()
    undecided: frozenset[Metric] = frozenset()  # the rows at hand show neither a crash of these nor their results
    odd_scores: Mapping[str, Mapping[OddKind, OddScores]] = field(default_factory=dict)  # by `Threshold.key`

    @property
    def is_in_doubt(self) -> bool:
        """Whether more rows could change what it says of a metric."""
        return bool(self.undecided) or any(metric.requirements is None for metric in self.crashes)
