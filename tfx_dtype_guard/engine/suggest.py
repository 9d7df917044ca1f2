"""Chooses among the fixes that passed their trials, and words the advice."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.search import Fix, Trial, find_fixes, first_with_edits, is_fault
from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.words import count

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig


class Advice(NamedTuple):
    """The verdicts with the help that trials bore out, and the mended config if one is clearly the best."""

    verdicts: list[Verdict]
    config: "EvalConfig | None" = None
    remedy: str = ""  # the help, where some config passed
    obstacle: str = ""  # where none did, what came of the nearest try


def suggest(config: "EvalConfig", verdicts: list[Verdict], trial: Trial) -> Advice:
    """Searches from the first fault that proposes an edit. Warnings get a search only where nothing blocks."""
    bugs = BugCatcher()
    with bugs.catching():
        return _search_for_fix(config, verdicts, trial)
    return Advice([*verdicts, *bugs.verdicts])


def _search_for_fix(config: "EvalConfig", verdicts: list[Verdict], trial: Trial) -> Advice:
    errors = [verdict for verdict in verdicts if verdict.blocks]
    mendable = [verdict for verdict in verdicts if verdict.problem.edits and not verdict.waived]
    faults = errors or mendable
    first = first_with_edits(faults)
    if first is None:
        return Advice(verdicts)

    passing, dead_ends = find_fixes(config, first, trial)
    if not passing:
        return _note_obstacle(verdicts, first, dead_ends[0]) if dead_ends else Advice(verdicts)
    # That the model does badly on the label which the user meant is no reason to offer a stranger.
    passing = [fix for fix in passing if not fix.is_far_guess] or passing
    fixes = [fix for fix in passing if fix.convinces]
    if not fixes:
        doubt = f"to {passing[0].says} would pass, but the predictions don't follow those labels, so it is not offered"
        return _note_obstacle(verdicts, first, doubt)
    if not _trials_can_see(faults, config, trial):
        return Advice(verdicts)
    return _advise(verdicts, faults, first, _best(fixes))


def _note_obstacle(verdicts: list[Verdict], first: Verdict, obstacle: str) -> Advice:
    noted = [verdict.with_notes(obstacle) if verdict is first else verdict for verdict in verdicts]
    return Advice(noted, obstacle=obstacle)


def _trials_can_see(faults: Sequence[Verdict], config: "EvalConfig", trial: Trial) -> bool:
    """A fault that only all the rows show is gone in every trial, and any edit would seem to mend it."""
    without_edits = {fault.rule.code for fault in faults if not fault.problem.edits}
    return not without_edits or without_edits <= {verdict.rule.code for verdict in trial(config).verdicts}


def _best(fixes: Sequence[Fix]) -> list[Fix]:
    """The first fix, with those that tie with it. The model's score breaks no tie: it would pick what flatters."""
    first = fixes[0]
    tied = [fix for fix in fixes if fix.cost == first.cost]
    close = [fix for fix in tied if not any(edit.far for edit in fix.edits)]
    return close or tied


def _advise(verdicts: list[Verdict], faults: Sequence[Verdict], first: Verdict, tied: Sequence[Fix]) -> Advice:
    best, *others = tied
    checked = checked_on(best.rows, untrained=best.untrained)
    rival = next((fix for fix in others if fix.config != best.config), None)
    if rival:
        choice = f"either {best.says}; or {rival.says}  (both pass, {checked})"
        either = first.with_help(choice, first.problem.snippet)
        return Advice([either if verdict is first else verdict for verdict in verdicts], remedy=choice)

    remedy = f"{best.says}  ({checked})"

    def helped(verdict: Verdict) -> Verdict:
        if verdict is first:
            return verdict.with_help(remedy)
        if any(verdict is fault for fault in faults) and is_fault(verdict):
            return verdict.with_help("the suggested config mends this too")
        return verdict

    return Advice([helped(verdict) for verdict in verdicts], best.config, remedy)


def checked_on(rows: int, *, untrained: bool) -> str:
    checked = f"checked on {count(rows, 'example')}"
    return f"{checked}, by origin and shape only: the model is untrained" if untrained else checked
