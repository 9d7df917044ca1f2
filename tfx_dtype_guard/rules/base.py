"""What a rule is, and the register of them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.report import Role, Sample, Severity, StepKind


@dataclass(frozen=True)
class Problem:
    """A finding before it has its rule's code and the user's severity."""

    headline: str
    help: str
    facts: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    snippet: tuple[str, ...] = ()
    rows: int | None = None
    samples: tuple[Sample, ...] = ()
    severity: Severity | None = None  # where it differs from the rule's
    model: Role | None = None
    output: str | None = None
    step: StepKind | None = None  # what the report marks as broken
    explains: tuple[str, ...] = ()  # codes that are mere consequences of this, for the same model


Find = Callable[[Evidence], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    summary: str
    explanation: str
    find: Find
    early: bool  # the first rows prove it, so an error from it makes the full scan needless
    waivable: bool

    @property
    def subject(self) -> str:
        return self.find.__module__.rpartition(".")[2]


RULES: dict[str, Rule] = {}


def rule(
    code: str, severity: Severity = "error", *, early: bool = False, waivable: bool = True
) -> Callable[[Find], Find]:
    """Registers a rule. Its docstring is its manual: a summary line, why it matters, then `Bad:` and `Good:` lines."""

    def register(find: Find) -> Find:
        summary, _, explanation = inspect.cleandoc(find.__doc__ or "").partition("\n\n")
        RULES[code] = Rule(code, severity, summary, explanation, find, early, waivable)
        return find

    return register
