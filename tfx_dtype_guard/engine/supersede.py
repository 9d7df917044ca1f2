"""Drops the findings that are mere effects of another. Nothing else hides a finding."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.report import Role
from tfx_dtype_guard.rules.core.rule_set import RuleSet
from tfx_dtype_guard.rules.last_resort import metric_crashes


class _Effect(NamedTuple):
    """The findings of one rule on one model."""

    code: str
    model: Role | None


class _Crash(NamedTuple):
    """The `metric-crashes` finding on one metric."""

    model: str
    metric: Metric | None  # None: the compiled ones. They run as one, so what explains one's crash explains all.


def without_effects(verdicts: Sequence[Verdict], rules: RuleSet) -> list[Verdict]:
    explained = {effect for verdict in verdicts for effect in _effects_of(verdict, rules)}
    return [verdict for verdict in verdicts if explained.isdisjoint(_names_of(verdict))]


def _effects_of(cause: Verdict, rules: RuleSet) -> Iterator[_Effect | _Crash]:
    # The cause is a better name for the crash, so the user's severity for the cause holds for both.
    if cause.rule.code != metric_crashes.code:
        yield from map(_crash_of, cause.problem.explains_crashes_of)
    if cause.waived:
        return
    for code in cause.problem.explains:
        if cause.blocks or rules[code].severity == "warning":  # a warning doesn't stand in for an error
            yield _Effect(code, cause.problem.model)
            yield _Effect(code, None)  # a finding on no model in particular


def _names_of(verdict: Verdict) -> Iterator[_Effect | _Crash]:
    yield _Effect(verdict.rule.code, verdict.problem.model)
    if verdict.inputs and verdict.rule.code == metric_crashes.code:
        yield _crash_of(verdict.inputs.metric)


def _crash_of(metric: Metric) -> _Crash:
    return _Crash(metric.model, None if metric.compiled else metric)
