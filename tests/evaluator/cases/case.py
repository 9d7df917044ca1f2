"""The form of a case."""

import enum
from dataclasses import dataclass, field

from tests.support.inputs import Inputs


class Evaluator(enum.Enum):
    """What the real Evaluator does with a case's bad inputs."""

    CRASHES = enum.auto()
    BLESSES = enum.auto()
    REJECTS = enum.auto()
    FINISHES = enum.auto()  # and no claim is made about the blessing
    NOT_RUN = enum.auto()  # its batches decide what it does


@dataclass(frozen=True, kw_only=True)
class Case:
    """Inputs with one fault, and what the guard and the Evaluator make of them."""

    code: str
    name: str
    bad: Inputs
    near_miss: Inputs | None  # changes to `bad` that leave no finding; `data={}` restores the sound columns
    evaluator: Evaluator
    crash_says: str = ""  # words of the Evaluator's own error, on every stack
    severity: str = "error"
    suggests_config: bool = False
    says: list[str] = field(default_factory=list)  # words of the finding
    rows: int | None = None  # how many rows the finding counts, if the case makes that claim

    def __post_init__(self):
        if bool(self.crash_says) != (self.evaluator is Evaluator.CRASHES):
            raise ValueError(f"{self}: give `crash_says` when, and only when, the Evaluator crashes")

    def __str__(self):
        return f"{self.code}: {self.name}"
