"""Evidence -> findings. Each module here holds the rules of one subject, which its docstring names."""

import importlib
import pkgutil
import traceback
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.report import Finding, Severity
from tfx_dtype_guard.rules.base import RULES, Problem, Rule
from tfx_dtype_guard.rules.last_resort import BUG, CRASH
from tfx_dtype_guard.words import nearest

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

Severities = Mapping[str, str]


@dataclass(frozen=True)
class Verdict:
    """A problem, with the severity that it has for this user."""

    rule: Rule
    problem: Problem
    severity: Severity
    waived: bool

    @property
    def blocks(self) -> bool:
        return self.severity == "error" and not self.waived

    def finding(self) -> Finding:
        problem = self.problem
        return Finding(
            code=self.rule.code,
            severity=self.severity,
            headline=("baseline model: " if problem.model == "baseline" else "") + problem.headline,
            model=problem.model,
            output=problem.output or None,
            facts=tuple(problem.facts.items()),
            rows=problem.rows,
            samples=problem.samples,
            notes=problem.notes,
            help=problem.help,
            snippet=problem.snippet,
        )


def find_rule(code: str) -> Rule:
    if code not in RULES:
        raise UsageError(f"there is no rule `{code}`; the nearest is `{nearest(str(code), RULES, 0)[0]}`")
    return RULES[code]


def verify(severities: Severities) -> None:
    for code, severity in severities.items():
        find_rule(code)
        if severity not in ("error", "warning", "ignore"):
            raise UsageError(f'severities: `{code}` must be "error", "warning" or "ignore", not {severity!r}')


def judge(ev: Evidence, severities: Severities) -> list[Verdict]:
    """One verdict for each cause, errors first."""
    found, broken = [], []
    for each in RULES.values():
        try:
            found += [(each, problem) for problem in each.find(ev) if each.code != CRASH]
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            broken.append((each.code, f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"))

    # A Keras model's compiled metrics run as one, so what explains one of them explains them all.
    covered = {(metric.model if metric.compiled else metric) for _, problem in found for metric in problem.metrics}
    crashes = {m: text for m, text in ev.replay.crashes.items() if (m.model if m.compiled else m) not in covered}
    rest = replace(ev, replay=replace(ev.replay, crashes=crashes), broken_rules=tuple(broken))
    found += [(RULES[code], problem) for code in (CRASH, BUG) for problem in RULES[code].find(rest)]

    verdicts = [_verdict(each, problem, severities) for each, problem in found]
    explained = {
        (code, v.problem.model)
        for v in verdicts
        if not v.waived
        for code in v.problem.explains
        if v.blocks or RULES[code].severity == "warning"
    }
    anywhere = {code for code, _ in explained}
    verdicts = [
        v
        for v in verdicts
        if (v.rule.code, v.problem.model) not in explained and not (v.problem.model is None and v.rule.code in anywhere)
    ]
    return sorted(_once(verdicts), key=lambda verdict: (not verdict.blocks, not verdict.rule.proved_by_sample))


def _verdict(rule: Rule, problem: Problem, severities: Severities) -> Verdict:
    own, asked = problem.severity or rule.severity, severities.get(rule.code)
    if asked in ("warning", "ignore") and not rule.waivable:
        return Verdict(
            rule, replace(problem, notes=(*problem.notes, "`severities` cannot lower this rule")), own, False
        )
    return Verdict(
        rule, problem, "error" if asked == "error" else "warning" if asked == "warning" else own, asked == "ignore"
    )


def _once(verdicts: list[Verdict]) -> list[Verdict]:
    """A fault that several outputs or both models share is one finding."""
    kept: dict[tuple[str, str], Verdict] = {}
    for verdict in sorted(verdicts, key=lambda each: (not each.blocks, each.problem.model == "baseline")):
        key = (verdict.rule.code, verdict.problem.headline)
        first = kept.setdefault(key, verdict)
        note = "the baseline model has the same fault"
        if verdict.problem.model == "baseline" != first.problem.model and note not in first.problem.notes:
            kept[key] = replace(first, problem=replace(first.problem, notes=(*first.problem.notes, note)))
    return list(kept.values())
