"""Tries the edits that rules propose, and keeps a config only if it passes."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from google.protobuf import json_format

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.rules import Verdict
from tfx_dtype_guard.rules.base import Change, Edit
from tfx_dtype_guard.words import count

Trial = Callable[[Any], tuple[Evidence, list[Verdict]]]

_TRIALS = 24
_TIE = 0.02  # in agreement
_MISREAD = ("label-order", "label-scale", "label-of-another-output")


@dataclass(frozen=True)
class _Fix:
    config: Any
    edits: tuple[Edit, ...]
    correlation: float
    convinces: bool  # it guesses at nothing, or its labels are those that the model predicts
    rows: int

    @property
    def says(self) -> str:
        return ", and ".join(edit.says for edit in self.edits)

    @property
    def cost(self) -> tuple[int, int]:
        return sum(edit.guess for edit in self.edits), len(self.edits)


def suggest(config: Any, verdicts: list[Verdict], trial: Trial) -> tuple[list[Verdict], Any]:
    """The verdicts with checked help, and the mended config or None."""
    standing = [verdict for verdict in verdicts if not verdict.waived]
    faults = [verdict for verdict in standing if verdict.blocks] or [v for v in standing if v.problem.edits]
    if not (first := next((fault for fault in faults if fault.problem.edits), None)):
        return verdicts, None
    passing = sorted(_Search(trial).mend(config, first, ()), key=lambda fix: (fix.cost, -fix.correlation))
    if not (fixes := [fix for fix in passing if fix.convinces]):
        doubt = "would pass, but the predictions don't follow those labels, so it is not offered"
        notes = (*first.problem.notes, *(f"to {fix.says} {doubt}" for fix in passing[:1]))
        return _changed(verdicts, [first], notes=notes), None
    if unmendable := {fault.rule.code for fault in faults if not fault.problem.edits}:
        on_sample = {verdict.rule.code for verdict in trial(config)[1]}
        if unmendable - on_sample:  # only all the rows show it, so any edit would seem to mend it
            return verdicts, None

    tied = [fix for fix in fixes if fix.cost == fixes[0].cost and fix.correlation > fixes[0].correlation - _TIE]
    best, *others = [fix for fix in tied if not any(edit.far for edit in fix.edits)] or tied
    checked = f"checked on {count(best.rows, 'example')}"
    if rival := next((fix for fix in others if fix.config != best.config), None):
        return _changed(verdicts, [first], help=f"either {best.says}; or {rival.says}  (both pass, {checked})"), None
    mended = [fault for fault in faults if fault is not first and (fault.blocks or fault.rule.code in _MISREAD)]
    verdicts = _changed(verdicts, mended, help="the suggested config mends this too", snippet=())
    return _changed(verdicts, [first], help=f"{best.says}  ({checked})", snippet=()), best.config


def _changed(verdicts: list[Verdict], which: list[Verdict], **fields: Any) -> list[Verdict]:
    return [replace(v, problem=replace(v.problem, **fields)) if v in which else v for v in verdicts]


class _Search:
    def __init__(self, trial: Trial) -> None:
        self._trial, self._left = trial, _TRIALS

    def mend(self, config: Any, fault: Verdict, done: tuple[Edit, ...]) -> Iterator[_Fix]:
        for edit in fault.problem.edits:
            if (
                self._left <= 0
                or any(edit.changes[0].path == past.changes[0].path and edit.guess for past in done)
                or edit in done
            ):
                continue
            self._left -= 1
            edited, edits = _apply(config, edit, both_models=fault.problem.model != "baseline"), (*done, edit)
            ev, verdicts = self._trial(edited)
            standing = [verdict for verdict in verdicts if not verdict.waived]
            faults = [v for v in standing if v.blocks or v.rule.code in (fault.rule.code, *_MISREAD)]
            if following := next((verdict for verdict in faults if verdict.problem.edits), None):
                yield from self.mend(edited, following, edits)
            elif not faults and ev.scan.rows:
                own = [
                    value
                    for (model, _), value in ev.correlation.items()
                    if ev.plan.model(model).role == "candidate" and value
                ]
                convinces = not any(each.guess for each in edits) or ev.agrees(min(own, default=0))
                yield _Fix(edited, edits, min(own, default=0), convinces, ev.scan.rows)


def _apply(config: Any, edit: Edit, both_models: bool) -> Any:
    before = json_format.MessageToDict(config, preserving_proto_field_name=True)
    before.setdefault("model_specs", [{}])
    after = copy.deepcopy(before)
    for change in edit.changes:
        for each in _mirrored(before, change) if both_models else [change]:
            parent = after
            for part in each.path[:-1]:
                parent = parent[part] if isinstance(part, int) else parent.setdefault(part, {})
            if (value := _get(before, each.source) if each.source else each.value) is None:
                parent.pop(each.path[-1], None)
            else:
                parent[each.path[-1]] = value
    return json_format.ParseDict(after, type(config)())


def _mirrored(config: dict[str, Any], change: Change) -> list[Change]:
    """The baseline's spec gets the same change where it has the same value."""
    if change.path[0] != "model_specs":
        return [change]
    paths = [("model_specs", index, *change.path[2:]) for index in range(len(config["model_specs"]))]
    return [replace(change, path=path) for path in paths if _get(config, path) == _get(config, change.path)]


def _get(value: Any, path: tuple[str | int, ...]) -> Any:
    for part in path:
        value = None if value is None else value[part] if isinstance(part, int) else value.get(part)
    return value
