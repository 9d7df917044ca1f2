"""Rules that judge one metric at a time."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.report import Severity
from tfx_dtype_guard.rules.base import Problem, rule
from tfx_dtype_guard.rules.use import MetricInputs
from tfx_dtype_guard.words import names

Judge = Callable[[MetricInputs], Problem | None]


def metric_rule(
    code: str, severity: Severity = "error", *, proved_by_sample: bool = False, never_crashes: bool = False
) -> Callable[[Judge], Judge]:
    """Registers a rule that judges each metric. All metrics of an output that it faults make one finding.

    A `silent` fault never crashes a metric, so it accounts for no crash, and waiving it hides none.
    """

    def register(judge: Judge) -> Judge:
        @functools.wraps(judge)
        def find(ev: Evidence) -> Iterator[Problem]:
            groups: dict[tuple[str, str], list[tuple[MetricInputs, Problem]]] = {}
            for use in (MetricInputs(ev, metric) for metric in ev.metrics):
                # The baseline can't be retrained, so it is held only to what the Evaluator needs to finish.
                if (use.model.role == "candidate" or (use.crashes and not never_crashes)) and (problem := judge(use)):
                    groups.setdefault(use.metric.output_key, []).append((use, problem))
            yield from (_joined(group, severity, never_crashes) for group in groups.values())

        rule(code, severity, proved_by_sample=proved_by_sample)(find)
        return judge

    return register


def _joined(group: list[tuple[MetricInputs, Problem]], severity: Severity, never_crashes: bool) -> Problem:
    errors = [(use, problem) for use, problem in group if (problem.severity or severity) == "error"]
    use, problem = min(errors or group, key=lambda each: (each[0].metric.compiled, not each[0].crashes))
    crash = next((use.ev.replay.crashes[each.metric] for each, _ in [(use, problem), *errors] if each.crashes), "")
    others = dict.fromkeys(each.name for each, _ in group if each.reads_label or each.crashes)
    notes = [f'the Evaluator would fail with "{crash}"'] if crash and not (never_crashes or use.label_is_patchy) else []
    notes += [f"this affects {names(others, 5)}"] if len(others) > 1 else []
    if use.metric.compiled:
        notes.append(
            "the Evaluator adds a Keras model's compiled loss and metrics unless "
            "`options.include_default_metrics` is false"
        )
    return replace(
        problem,
        facts={**use.facts(), **problem.facts},
        notes=(*notes, *problem.notes),
        model=use.model.role,
        output=use.metric.output,
        metrics=() if never_crashes else tuple(each.metric for each, _ in errors),
    )
