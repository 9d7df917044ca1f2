"""Tries the edits that rules propose, and suggests a config only if it passes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.config_edits import edited
from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.rules.core.edits import Edit
from tfx_dtype_guard.words import count

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

MAX_TRIALS = 24  # each runs the models and the metrics on the sample
_TIE = 0.02  # correlations closer than this can't tell two labels apart


class Judged(NamedTuple):
    """Evidence, with the verdicts on it."""

    evidence: Evidence
    verdicts: list[Verdict]


class Advice(NamedTuple):
    """The verdicts with the help that trials bore out, and the mended config if one is clearly the best."""

    verdicts: list[Verdict]
    config: "EvalConfig | None" = None


Trial = Callable[["EvalConfig"], Judged]


@dataclass(frozen=True, kw_only=True)
class _Fix:
    """A config that passed its trial."""

    config: "EvalConfig"
    edits: tuple[Edit, ...]
    correlation: float  # of its labels with the predictions, for the output where that is weakest
    convinces: bool  # it guesses at nothing, or its labels are those that the model predicts
    rows: int

    @property
    def says(self) -> str:
        return ", and ".join(edit.says for edit in self.edits)

    @property
    def cost(self) -> tuple[int, int]:
        """Fewer guesses are better, and then fewer edits."""
        return sum(edit.guess for edit in self.edits), len(self.edits)


def suggest(config: "EvalConfig", verdicts: list[Verdict], trial: Trial) -> Advice:
    """Searches from the first fault that proposes an edit. Warnings get a search only where nothing blocks."""
    bugs = BugCatcher()
    with bugs.catching():
        return _search_for_fix(config, verdicts, trial)
    return Advice([*verdicts, *bugs.verdicts])


def _search_for_fix(config: "EvalConfig", verdicts: list[Verdict], trial: Trial) -> Advice:
    faults = [verdict for verdict in verdicts if verdict.blocks]
    faults = faults or [verdict for verdict in verdicts if verdict.problem.edits and not verdict.waived]
    first = _first_with_edits(faults)
    if first is None:
        return Advice(verdicts)

    passing = sorted(_Search(trial).mend(config, first, ()), key=lambda fix: (fix.cost, -fix.correlation))
    if not passing:
        return Advice(verdicts)
    fixes = [fix for fix in passing if fix.convinces]
    if not fixes:
        doubt = f"to {passing[0].says} would pass, but the predictions don't follow those labels, so it is not offered"
        return Advice([verdict.with_notes(doubt) if verdict is first else verdict for verdict in verdicts])
    if not _trials_can_see(faults, config, trial):
        return Advice(verdicts)
    return _advise(verdicts, faults, first, _best(fixes))


def _first_with_edits(faults: Sequence[Verdict]) -> Verdict | None:
    return next((fault for fault in faults if fault.problem.edits), None)


def _trials_can_see(faults: Sequence[Verdict], config: "EvalConfig", trial: Trial) -> bool:
    """A fault that only all the rows show is gone in every trial, and any edit would seem to mend it."""
    without_edits = {fault.rule.code for fault in faults if not fault.problem.edits}
    return not without_edits or without_edits <= {verdict.rule.code for verdict in trial(config).verdicts}


def _best(fixes: Sequence[_Fix]) -> list[_Fix]:
    """The first fix, with those that tie with it."""
    first = fixes[0]
    tied = [fix for fix in fixes if fix.cost == first.cost and fix.correlation > first.correlation - _TIE]
    close = [fix for fix in tied if not any(edit.far for edit in fix.edits)]
    return close or tied


def _advise(verdicts: list[Verdict], faults: Sequence[Verdict], first: Verdict, tied: Sequence[_Fix]) -> Advice:
    best, *others = tied
    checked = f"checked on {count(best.rows, 'example')}"
    rival = next((fix for fix in others if fix.config != best.config), None)
    if rival:
        either = first.with_help(f"either {best.says}; or {rival.says}  (both pass, {checked})", first.problem.snippet)
        return Advice([either if verdict is first else verdict for verdict in verdicts])

    def helped(verdict: Verdict) -> Verdict:
        if verdict is first:
            return verdict.with_help(f"{best.says}  ({checked})")
        if any(verdict is fault for fault in faults) and _spoils_a_trial(verdict):
            return verdict.with_help("the suggested config mends this too")
        return verdict

    return Advice([helped(verdict) for verdict in verdicts], best.config)


def _spoils_a_trial(verdict: Verdict) -> bool:
    return verdict.blocks or verdict.rule.doubts_label


class _Search:
    """Depth first: an edit, then an edit for the next fault that its trial shows, until none is left."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._trials_left = MAX_TRIALS

    def mend(self, config: "EvalConfig", fault: Verdict, done: tuple[Edit, ...]) -> Iterator[_Fix]:
        for edit in fault.problem.edits:
            if not self._trials_left or _goes_back(edit, done):
                continue
            self._trials_left -= 1
            attempt = edited(config, edit, both_models=fault.problem.model != "baseline")
            evidence, verdicts = self._trial(attempt)
            left = _faults_left(verdicts, fault)
            if following := _first_with_edits(left):
                yield from self.mend(attempt, following, (*done, edit))
            elif not left and (fix := _fix(attempt, (*done, edit), evidence)):
                yield fix


def _goes_back(edit: Edit, done: Sequence[Edit]) -> bool:
    """Whether it repeats an earlier edit, or guesses anew at a field that one has set."""
    same_field = any(edit.changes[0].path == earlier.changes[0].path for earlier in done)
    return edit in done or (edit.guess and same_field)


def _faults_left(verdicts: Sequence[Verdict], mended: Verdict) -> list[Verdict]:
    standing = [verdict for verdict in verdicts if not verdict.waived]
    return [verdict for verdict in standing if _spoils_a_trial(verdict) or verdict.rule.code == mended.rule.code]


def _fix(config: "EvalConfig", edits: tuple[Edit, ...], evidence: Evidence) -> _Fix | None:
    """None where the trial saw no rows, and so showed nothing."""
    scan, sample = evidence.scan, evidence.sample
    if scan is None or sample is None or not scan.rows:
        return None
    candidate = evidence.plan.candidate.name
    # An output with no label, or no numbers, has the correlation 0.
    measured = [value for key, value in sample.correlations.items() if key.model == candidate and value]
    correlation = min(measured, default=0)
    convinces = sample.beats_chance(correlation) or not any(edit.guess for edit in edits)
    return _Fix(config=config, edits=edits, correlation=correlation, convinces=convinces, rows=scan.rows)
