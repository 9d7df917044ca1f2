"""What a rule returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence.counts import RowSample
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.report import Role, Severity, StepKind
from tfx_dtype_guard.rules.core.edits import Edit


@dataclass(frozen=True, kw_only=True)
class Problem:
    """One cause, as its rule sees it. The engine adds the rule's code and the user's severity, to make a Finding."""

    # What the user reads. Names stand in backticks.
    headline: str  # stands alone
    help: str
    facts: Mapping[str, str] = field(default_factory=dict)  # what was seen, each under a one-word title
    notes: tuple[str, ...] = ()
    snippet: tuple[str, ...] = ()  # lines of code that go with the help

    # Where it is.
    rows: int | None = None  # how many have the fault
    samples: tuple[RowSample, ...] = ()
    model: Role | None = None  # a metric rule leaves this and `output` to the engine
    output: str | None = None
    step: StepKind | None = None  # what the report's diagram marks as broken

    # What the engine does with it.
    severity: Severity | None = None  # where it differs from the rule's
    explains: tuple[str, ...] = ()  # codes whose findings, for the same model, are mere effects of this one
    explains_crashes_of: tuple[Metric, ...] = ()  # likewise; a metric rule's error explains its own metric's crash
    edits: tuple[Edit, ...] = ()
