"""What a problem means where it is the baseline's. Retraining never changes a baseline, so it has its own way out."""

from collections.abc import Sequence
from dataclasses import replace

from tfx_dtype_guard.engine.merge import BASELINE_NOTE
from tfx_dtype_guard.engine.verdict import Verdict, weigh
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.rules import Severities
from tfx_dtype_guard.rules.core.metric_inputs import RARE_SHARE, MetricInputs
from tfx_dtype_guard.rules.core.rule import Hit
from tfx_dtype_guard.rules.data.labels import class_id_out_of_range, unknown_label
from tfx_dtype_guard.rules.model.baseline import meaningless_baseline

_LACKS_A_CLASS = (unknown_label, class_id_out_of_range)  # it is wrong on those rows, and so scores what it deserves
_SPOILS_NOTE = "a change threshold compares the model with this baseline's result, which means nothing"
_MAY_SPOIL_NOTE = "a change threshold compares the model with this baseline's result"


def under_one_code(verdicts: Sequence[Verdict], severities: Severities) -> list[Verdict]:
    """Makes `meaningless-baseline` of what spoils the baseline's result alone. A crash keeps its own code."""
    spoiled = {_subject(verdict) for verdict in verdicts if _spoils_baseline(verdict)}
    of_candidate = {_subject(verdict) for verdict in verdicts if verdict.problem.model == "candidate"}
    kept = []
    for verdict in verdicts:
        if not _spoils_baseline(verdict):
            is_shared = verdict.problem.model == "candidate" and _subject(verdict) in spoiled
            outlasts_the_fix = is_shared and verdict.problem.step == "prediction"
            kept.append(verdict.with_notes(BASELINE_NOTE) if outlasts_the_fix else verdict)
        elif _subject(verdict) not in of_candidate and verdict.rule not in _LACKS_A_CLASS:
            kept.append(_as_meaningless(verdict, severities))
    return kept


def _subject(verdict: Verdict) -> tuple[str, str | None]:
    return verdict.rule.code, verdict.problem.output


def _spoils_baseline(verdict: Verdict) -> bool:
    if verdict.inputs is None or verdict.problem.model != "baseline":
        return False
    return verdict.rule.never_crashes or not verdict.inputs.crashes


def _as_meaningless(verdict: Verdict, severities: Severities) -> Verdict:
    inputs = verdict.inputs
    assert inputs is not None
    is_error = verdict.own_severity == "error" and not _hardly_moves_the_result(verdict.problem.rows, inputs)
    problem = replace(
        verdict.problem,
        help="",
        notes=(_SPOILS_NOTE if is_error else _MAY_SPOIL_NOTE,),
        severity="error" if is_error else "warning",
        explains=(),
        explains_crashes_of=(),
    )
    return weigh(meaningless_baseline, Hit(problem, inputs), severities)


def _hardly_moves_the_result(rows: int | None, inputs: MetricInputs) -> bool:
    return rows is not None and rows < RARE_SHARE * inputs.rows_checked and not inputs.gives_non_finite


def with_way_out(verdict: Verdict, plan: Plan) -> Verdict:
    """A rule's own help may call for a new export, which a baseline can't have."""
    problem = verdict.problem
    if problem.model != "baseline":
        return verdict
    if problem.help:
        verdict = verdict.with_notes(f"the usual help, which may take a new export: {problem.help}")
    return verdict.with_help(_way_out(plan))


def _way_out(plan: Plan) -> str:
    if not any(threshold.change for threshold in plan.thresholds):
        return "remove the Evaluator's `baseline_model`, which no threshold uses"
    advice = "run once without the Evaluator's `baseline_model`, so that this model can become the baseline"
    if all(threshold.change or not threshold.bounds for threshold in plan.thresholds):
        return f"add a `value_threshold`, and {advice}"  # change thresholds alone bless no such run
    return advice
