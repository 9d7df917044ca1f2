"""The result of a check. These classes are the stored format: see docs/architecture.md before changing them."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, computed_field

from tfx_dtype_guard.words import printable

FORMAT_VERSION = 1

Severity = Literal["error", "warning"]
Role = Literal["candidate", "baseline"]
StepKind = Literal["feature", "function", "label", "metric", "prediction"]
Line = Annotated[str, AfterValidator(printable)]  # one line, free of control characters; not yet escaped for markup


class _Data(BaseModel):
    """The base of the stored classes, none of which can be changed once made."""

    model_config = ConfigDict(frozen=True)


class Sample(_Data):
    """One row that shows a fault."""

    file: Line
    record: int  # counts from 1
    value: Line = ""  # a label, weight or prediction; never another feature

    def __str__(self) -> str:
        place = f"{self.file}, record {self.record:,}"
        return f"{place}: {self.value}" if self.value else place


class Finding(_Data):
    """One cause: where it is, what was seen and what to do. Names stand in backticks."""

    code: Line
    severity: Severity
    headline: Line
    model: Role | None = None
    output: Line | None = None
    facts: tuple[tuple[Line, Line], ...] = ()
    rows: int | None = None  # how many of the examples checked have the fault
    samples: tuple[Sample, ...] = ()
    notes: tuple[Line, ...] = ()
    help: Line = ""
    snippet: tuple[Line, ...] = ()  # lines of code that go with the help

    @computed_field  # type: ignore[prop-decorator]
    @property
    def message(self) -> str:
        """The whole finding as plain text, headline first."""
        facts = list(self.facts)
        facts += [("at", str(sample)) for sample in self.samples]
        lines = [f"{name:<11} {text}" for name, text in facts]
        lines += [f"note: {note}" for note in self.notes]
        if self.help:
            lines.append(f"help: {self.help}")
        lines += [f"    {line}" for line in self.snippet]
        return "\n  ".join([self.headline, *lines])

    def __str__(self) -> str:
        return f"{self.severity}[{self.code}]: {self.message}"


class Step(_Data):
    """One stop on the way from a raw feature, or from the model, to the metrics."""

    kind: StepKind
    name: Line
    dtype: Line = ""
    shape: Line = ""
    broken: bool = False


class Output(_Data):
    """How one model output meets its label."""

    model: Role
    name: Line  # empty for a model with one output
    label_path: tuple[Step, ...]  # feature, function (if any), label, metric
    prediction: Step
    labels: tuple[tuple[Line, int], ...] = ()  # distribution: (class or range, count), at most 40 bars
    predictions: tuple[tuple[Line, int], ...] = ()


class Model(_Data):
    """A model that was checked."""

    role: Role
    path: Line
    type: Line  # as TFMA names it, such as tf_keras


class Threshold(_Data):
    """One of the conditions on which the Evaluator blesses the model."""

    metric: Line
    output: Line = ""  # empty for a model with one output
    condition: Line  # such as: at least 0.9
    slices: tuple[Line, ...] = ()  # those that it applies to
    constant_score: float | None = None  # of a model that ignores its input, on all slices together; None if unknown
    constant_passes: bool | None = None  # None where that takes more than this score, such as the baseline's


class Report(_Data):
    """The result of one check."""

    format_version: Literal[1] = 1
    passed: bool
    examples_checked: int
    scan_complete: bool
    findings: tuple[Finding, ...] = ()
    waived: tuple[Finding, ...] = ()
    not_checked: tuple[Line, ...] = ()
    verified: tuple[Line, ...] = ()  # outcomes that were asked for and are no fault, such as a target that matches
    eval_config: str = ""  # as given, in text format
    suggested_eval_config: str | None = None
    models: tuple[Model, ...] = ()
    outputs: tuple[Output, ...] = ()
    versions: dict[Line, Line] = {}
    seconds: float = 0
    thresholds: tuple[Threshold, ...] = ()  # of a pass
    constant_scored_on: int = 0  # how many examples are behind their `constant_score`
    inputs: dict[Line, Line] = {}  # paths, by the name of the argument
    checked_at: Line = ""  # when the check ended, in ISO 8601
    rehearsal: bool = False  # the model was untrained, so a pass says nothing of the trained one
    predictions_checked: int | None = None  # how many of the examples the model was called on; None for all
    tip: Line = ""  # how to make a long check quicker

    def _repr_html_(self) -> str:
        """What a notebook shows for a report."""
        from tfx_dtype_guard.report import render  # late: it imports this module

        return render.notebook(self)
