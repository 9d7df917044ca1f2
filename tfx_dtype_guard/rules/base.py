"""What a rule is, and the register of them."""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.plan import Metric, Path, spelled
from tfx_dtype_guard.report import Role, Sample, Severity, StepKind
from tfx_dtype_guard.words import count


@dataclass(frozen=True)
class Change:
    """Sets a field of the EvalConfig to a JSON value, or to what stands at `source`. With neither, clears it."""

    path: Path
    value: Any = None
    source: Path = ()


@dataclass(frozen=True)
class Edit:
    """A fix to try. A guess picks other labels or predictions, so they must be shown to agree."""

    says: str
    changes: tuple[Change, ...]
    guess: bool = False
    far: bool = False  # loses a tie with an edit that stays closer to what the user wrote


def setting(path: Path, value: Any, guess: bool = False) -> Edit:
    field = spelled(path[2:] if path[0] == "model_specs" else path)
    return Edit(f"set {field}={json.dumps(value, ensure_ascii=False)}", (Change(path, value),), guess)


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
    metrics: tuple[Metric, ...] = ()  # whose crashes this accounts for
    edits: tuple[Edit, ...] = ()


def located(ev: Evidence, tally: RowCount) -> dict[str, Any]:
    """A Problem's `rows` and `samples`."""
    samples = tuple(Sample(file=ev.files[file], record=record, value=value) for (file, record), value in tally.samples)
    return {"rows": tally.rows, "samples": samples}


def share(ev: Evidence, tally: RowCount) -> str:
    return f"{tally.rows:,} of {count(ev.scan.rows, 'example')}"


Find = Callable[[Evidence], Iterable[Problem]]


@dataclass(frozen=True)
class Rule:
    code: str
    severity: Severity
    summary: str
    explanation: str
    find: Find
    proved_by_sample: bool  # the first rows prove it, so an error from it makes the full scan needless
    waivable: bool

    @property
    def subject(self) -> str:
        return self.find.__module__.rpartition(".")[2]


RULES: dict[str, Rule] = {}


def rule(
    code: str, severity: Severity = "error", *, proved_by_sample: bool = False, waivable: bool = True
) -> Callable[[Find], Find]:
    """Registers a rule. Its docstring is its manual: a summary line, why it matters, then `Bad:` and `Good:` lines."""

    def register(find: Find) -> Find:
        summary, _, explanation = inspect.cleandoc(find.__doc__ or "").partition("\n\n")
        RULES[code] = Rule(code, severity, summary, explanation, find, proved_by_sample, waivable)
        return find

    return register
