"""A problem, weighed by the user's severities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from tfx_dtype_guard.report import Finding, Sample, Severity
from tfx_dtype_guard.rules import Severities
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import Hit, Rule


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """Which rule found a problem, and what the problem means for this user."""

    rule: Rule
    problem: Problem
    inputs: MetricInputs | None  # of the metric that it is about, for a metric rule
    severity: Severity
    waived: bool  # the user ignores the rule

    @property
    def blocks(self) -> bool:
        return self.severity == "error" and not self.waived

    @property
    def own_severity(self) -> Severity:
        """What it would be without the user's severities."""
        return self.rule.severity_of(self.problem)

    def with_notes(self, *notes: str) -> "Verdict":
        distinct = dict.fromkeys((*self.problem.notes, *notes))
        return replace(self, problem=replace(self.problem, notes=tuple(distinct)))

    def with_help(self, words: str, snippet: tuple[str, ...] = ()) -> "Verdict":
        return replace(self, problem=replace(self.problem, help=words, snippet=snippet))

    def finding(self, files: Sequence[str] = ()) -> Finding:
        """As it is stored. `files` are the examples' files, which its samples point into."""
        problem = self.problem
        prefix = "baseline model: " if problem.model == "baseline" else ""
        samples = [Sample(file=files[at.file], record=at.record, value=value) for at, value in problem.samples]
        return Finding(
            code=self.rule.code,
            severity=self.severity,
            headline=prefix + problem.headline,
            model=problem.model,
            output=problem.output or None,
            facts=tuple(problem.facts.items()),
            rows=problem.rows,
            samples=tuple(samples),
            notes=problem.notes,
            help=problem.help,
            snippet=problem.snippet,
        )


def weigh(rule: Rule, hit: Hit, severities: Severities) -> Verdict:
    """Gives a problem the severity that the user asked for, where its rule allows that."""
    own = rule.severity_of(hit.problem)
    verdict = Verdict(rule=rule, problem=hit.problem, inputs=hit.inputs, severity=own, waived=False)
    asked = severities.get(rule.code)
    if asked is None:
        return verdict
    if asked == "error":
        return replace(verdict, severity="error")
    if not rule.waivable:
        return verdict.with_notes("`severities` cannot lower this rule")
    if asked == "warning":
        return replace(verdict, severity="warning")
    return replace(verdict, waived=True)
