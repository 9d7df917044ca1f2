"""The contract between a rule and the engine.

A rule is a pure function under `@rule` or `@metric_rule`.

- Its docstring is its manual: a summary line, why it matters, then a `Bad:` and a `Good:` line.
- Its parameters declare what it reads. Each is named after a part of `Evidence`, and gets that part. The rule runs only
  when they are all there, and is otherwise listed as not checked. A parameter whose type allows None doesn't count:
  the rule can do without that part.
- Under `@rule` it yields a `Problem` for each cause.
- Under `@metric_rule` it is called for each metric, with that metric's `MetricInputs` first, and returns a `Problem` or
  None. The problems of one output become one finding.
- With `needs_training` it doesn't run on an untrained model. A rule of which only a part needs training reads
  `ModelInfo.untrained`.
"""

import inspect
import typing
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from tfx_dtype_guard.evidence import Evidence, Part
from tfx_dtype_guard.report import Severity
from tfx_dtype_guard.rules.core.facts import metric_facts
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem


class Hit(NamedTuple):
    """A problem, with the metric that it is about where a metric rule found it."""

    problem: Problem
    inputs: MetricInputs | None = None


@dataclass(frozen=True, kw_only=True)
class Rule:
    """A rule's function, with what it declares."""

    code: str  # users' programs hold it, so it never changes
    severity: Severity
    function: Callable[..., Any]
    arguments: tuple[Part, ...]  # what the function gets
    required: frozenset[Part]  # what it can't run without
    per_metric: bool = False
    proved_by_sample: bool = False  # no later row can undo the fault, so its error makes the full scan needless
    waivable: bool = True  # `severities` can lower it
    never_crashes: bool = False  # so it explains no crash, and waiving it hides none
    doubts_label: bool = False  # it says that the label may be the wrong one, which no suggested config may leave
    needs_training: bool = False  # it judges values that an untrained model gives by luck

    @property
    def summary(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").partition("\n\n")[0]

    @property
    def explanation(self) -> str:
        return inspect.cleandoc(self.function.__doc__ or "").partition("\n\n")[2]

    def severity_of(self, problem: Problem) -> Severity:
        """Before the user's `severities`."""
        return problem.severity or self.severity

    def lacks(self, evidence: Evidence) -> set[Part]:
        """The parts that keep it from running."""
        return {part for part in self.required if evidence.part(part) is None}

    def apply(self, evidence: Evidence, metrics: Sequence[MetricInputs]) -> Iterator[Hit]:
        parts = {part.name.lower(): evidence.part(part) for part in self.arguments}
        if not self.per_metric:
            if not (self.needs_training and evidence.untrained):
                yield from map(Hit, self.function(**parts))
            return
        for inputs in filter(self._concerns, metrics):
            if problem := self.function(inputs, **parts):
                yield Hit(self._placed(problem, inputs), inputs)

    def _concerns(self, inputs: MetricInputs) -> bool:
        """The baseline can't be retrained, so only its crashes count, and the results that a threshold reads."""
        if self.needs_training and inputs.model.untrained:
            return False
        if inputs.model_plan.role == "candidate" or inputs.has_threshold:
            return True
        return inputs.crashes and not self.never_crashes

    def _placed(self, problem: Problem, inputs: MetricInputs) -> Problem:
        """Adds what is the same for every metric rule."""
        explains_crash = self.severity_of(problem) == "error" and not self.never_crashes
        return replace(
            problem,
            facts={**metric_facts(inputs), **problem.facts},
            model=inputs.model_plan.role,
            output=inputs.metric.output,
            explains_crashes_of=(inputs.metric,) if explains_crash else (),
        )


def rule(
    code: str,
    severity: Severity = "error",
    *,
    proved_by_sample: bool = False,
    waivable: bool = True,
    needs_training: bool = False,
) -> Callable[[Callable[..., Iterable[Problem]]], Rule]:
    """Makes a rule that runs once. `Rule` describes the options."""

    def declare(function: Callable[..., Iterable[Problem]]) -> Rule:
        parameters = list(inspect.signature(function).parameters.values())
        return Rule(
            code=code,
            severity=severity,
            function=function,
            arguments=tuple(map(_part, parameters)),
            required=_required(parameters),
            proved_by_sample=proved_by_sample,
            waivable=waivable,
            needs_training=needs_training,
        )

    return declare


def metric_rule(
    code: str,
    severity: Severity = "error",
    *,
    reads: Part = Part.SCAN,
    proved_by_sample: bool = False,
    never_crashes: bool = False,
    doubts_label: bool = False,
    needs_training: bool = False,
) -> Callable[[Callable[..., Problem | None]], Rule]:
    """Makes a rule that runs for each metric. `Rule` describes the options.

    `reads` is what must stand behind its `MetricInputs`: some rows by default, `Part.FULL_SCAN` for a claim about all
    rows, or `Part.PLAN` where the config alone can show the fault.
    """

    def declare(function: Callable[..., Problem | None]) -> Rule:
        _, *parameters = inspect.signature(function).parameters.values()
        return Rule(
            code=code,
            severity=severity,
            function=function,
            arguments=tuple(map(_part, parameters)),
            required=_required(parameters) | {reads},
            per_metric=True,
            proved_by_sample=proved_by_sample,
            never_crashes=never_crashes,
            doubts_label=doubts_label,
            needs_training=needs_training,
        )

    return declare


def _part(parameter: inspect.Parameter) -> Part:
    if parameter.name.upper() not in Part.__members__:
        raise TypeError(f"a rule has the parameter `{parameter.name}`, which is no part of Evidence")
    return Part[parameter.name.upper()]


def _required(parameters: Iterable[inspect.Parameter]) -> frozenset[Part]:
    return frozenset(
        _part(parameter) for parameter in parameters if type(None) not in typing.get_args(parameter.annotation)
    )
