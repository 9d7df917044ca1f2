"""What the metrics behind the thresholds give for predictions that ignore the input."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

# By `Threshold.key`, over all slices together. For a change threshold it is the metric itself, and not its change.
GateScores = Mapping[str, float]


class Signal(Enum):
    """Whether the predictions follow the labels."""

    PRESENT = auto()
    ABSENT = auto()
    UNKNOWN = auto()  # nothing was counted for such labels and predictions


@dataclass(frozen=True, kw_only=True)
class Contest:
    """A candidate model that would be blessed, against its own predictions, handed to other rows."""

    own: GateScores
    shuffled: tuple[GateScores, ...]  # one for each shuffle
    blesses_blind: bool  # constant or shuffled predictions would be blessed too
    signal: Signal  # what was known before


@dataclass(frozen=True, kw_only=True)
class Gate:
    """The thresholds, tried on some rows."""

    rows: int
    constant: GateScores = field(default_factory=dict)
    contest: Contest | None = None  # only where the predictions don't plainly follow the labels
