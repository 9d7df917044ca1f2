"""Tries the edits that rules propose, and yields the configs that pass."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tfx_dtype_guard.engine.baseline import changes_baseline
from tfx_dtype_guard.engine.config_edits import edited
from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.rules.core.edits import Edit
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs, inputs_of_metrics

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

MAX_TRIALS = 24  # each runs the models and the metrics on the sample
_COPY_CORRELATION = 0.99  # a prediction that follows its own input this closely is a copy of it


class Judged(NamedTuple):
    """Evidence, with the verdicts on it."""

    evidence: Evidence
    verdicts: list[Verdict]


Trial = Callable[["EvalConfig"], Judged]


class Cost(NamedTuple):
    """Fewer guesses are better, and then fewer edits."""

    guesses: int
    edits: int


@dataclass(frozen=True, kw_only=True)
class Fix:
    """A config that passed its trial."""

    config: "EvalConfig"
    edits: tuple[Edit, ...]
    correlation: float  # of its labels with the predictions, for the output where that is weakest
    convinces: bool  # it guesses at nothing, or its labels are those that the model predicts
    rows: int
    untrained: bool  # so only the origin and the shape of its labels were checked

    @property
    def says(self) -> str:
        return _join(self.edits)

    @property
    def is_far_guess(self) -> bool:
        return any(edit.guess and edit.far for edit in self.edits)

    @property
    def cost(self) -> Cost:
        return Cost(guesses=sum(edit.guess for edit in self.edits), edits=len(self.edits))


class Found(NamedTuple):
    """What a search came to."""

    fixes: list[Fix]  # the configs that pass, the best first
    dead_ends: list[str]  # in words: edits that mend their own faults, and lay bare one that no edit mends


def find_fixes(config: "EvalConfig", fault: Verdict, trial: Trial) -> Found:
    search = _Search(trial)
    fixes = [fix for fix in search.mend(config, fault, ()) if fix.config != config]  # edits can undo each other
    return Found(sorted(fixes, key=lambda fix: (fix.cost, -fix.correlation)), search.dead_ends)


def first_with_edits(faults: Sequence[Verdict]) -> Verdict | None:
    return next((fault for fault in faults if fault.problem.edits), None)


def is_fault(verdict: Verdict) -> bool:
    """Whether no config with this verdict may be suggested."""
    return verdict.blocks or verdict.rule.doubts_label


class _Search:
    """Depth first: an edit, then an edit for the next fault that its trial shows, until none is left."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._trials_left = MAX_TRIALS
        self.dead_ends: list[str] = []

    def mend(self, config: "EvalConfig", fault: Verdict, done: tuple[Edit, ...]) -> Iterator[Fix]:
        for edit in fault.problem.edits:
            if not self._trials_left or _goes_back(edit, done):
                continue
            self._trials_left -= 1
            attempt = edited(config, edit, both_models=fault.problem.model != "baseline")
            evidence, verdicts = self._trial(attempt)
            left = _faults_left(verdicts, fault)
            if following := first_with_edits(left):
                yield from self.mend(attempt, following, (*done, edit))
            elif left:
                self._note_dead_end((*done, edit), fault, left[0])
            elif fix := _fix(attempt, (*done, edit), evidence):
                yield fix

    def _note_dead_end(self, edits: Sequence[Edit], mended: Verdict, left: Verdict) -> None:
        """It names only the rule. Its headline could show the values of a feature that is no label after all."""
        if left.rule.code != mended.rule.code and not any(edit.far for edit in edits):
            whose = " in the baseline model" if left.problem.model == "baseline" else ""
            self.dead_ends.append(f"to {_join(edits)} would leave `{left.rule.code}`{whose}")


def _join(edits: Sequence[Edit]) -> str:
    return ", and ".join(edit.says for edit in edits)


def _goes_back(edit: Edit, done: Sequence[Edit]) -> bool:
    """Whether it repeats an earlier edit, or guesses anew at a field that one has set."""
    same_field = any(edit.changes[0].path == earlier.changes[0].path for earlier in done)
    return edit in done or (edit.guess and same_field)


def _faults_left(verdicts: Sequence[Verdict], mended: Verdict) -> list[Verdict]:
    """A mended baseline must be beyond doubt: one that scores too low lets any model through."""
    standing = [verdict for verdict in verdicts if not verdict.waived]
    return [
        verdict
        for verdict in standing
        if is_fault(verdict)
        or verdict.rule.code == mended.rule.code
        or verdict.problem.model == mended.problem.model == "baseline"
    ]


def _fix(config: "EvalConfig", edits: tuple[Edit, ...], evidence: Evidence) -> Fix | None:
    """None where the trial saw no rows, and so showed nothing; or where a guess lets the model see the answer."""
    scan, sample = evidence.scan, evidence.sample
    if scan is None or sample is None or not scan.rows:
        return None
    guesses = any(edit.guess for edit in edits)
    if guesses and any(map(_leaks_label, inputs_of_metrics(evidence))):
        return None
    plan = evidence.plan
    guesses_at_baseline = any(edit.guess and changes_baseline(edit, plan) for edit in edits)
    judged = [model.name for model in plan.models if model.role == "candidate" or guesses_at_baseline]
    # An output with no label, or no numbers, has the correlation 0.
    measured = [value for key, value in sample.correlations.items() if key.model in judged and value]
    correlation = min(measured, default=0)
    is_open = evidence.untrained and not guesses_at_baseline  # an untrained model follows no label
    return Fix(
        config=config,
        edits=edits,
        correlation=correlation,
        convinces=sample.beats_chance(correlation) or not guesses or is_open,
        rows=scan.rows,
        untrained=evidence.untrained,
    )


def _leaks_label(inputs: MetricInputs) -> bool:
    """Whether the prediction is made from the label. A function may make labels of the input, as for a forecast."""
    return any(
        label.feeds_prediction and (not label.function or label.correlation > _COPY_CORRELATION)
        for label in inputs.label_candidates
        if (label.key, label.function) == (inputs.label_key, inputs.label_function)
    )
