"""Drops the findings that are mere effects of another. It is the engine's only way to hide one."""

from collections.abc import Sequence

from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.last_resort import metric_crashes, rows_not_checked


def without_effects(verdicts: Sequence[Verdict]) -> list[Verdict]:
    explicable = {metric_crashes.code, rows_not_checked.code}
    explicable.update(code for verdict in verdicts for code in verdict.problem.explains)
    return [
        verdict
        for verdict in verdicts
        if verdict.rule.code not in explicable or not any(_supersedes(cause, verdict) for cause in verdicts)
    ]


def _supersedes(cause: Verdict, effect: Verdict) -> bool:
    if cause.rule is effect.rule:
        return False
    if effect.rule is rows_not_checked:  # it is there to prevent a pass, which any error does
        return cause.blocks
    if effect.rule is metric_crashes and _names_crash(cause, effect):
        return True  # they are one fault, so the user's severity for its better name holds
    if cause.waived or (effect.blocks and not cause.blocks):
        return False
    return effect.rule.code in cause.problem.explains and _covers(cause, effect)


def _names_crash(cause: Verdict, crash: Verdict) -> bool:
    inputs = crash.inputs
    if inputs is None or not cause.problem.explains_crashes_of:
        return False
    if any(_run_as_one(inputs.metric, other) for other in cause.problem.explains_crashes_of):
        return True
    return cause.problem.step == "label" and cause.inputs is not None and _trips_on_same_label(inputs, cause.inputs)


def _trips_on_same_label(inputs: MetricInputs, other: MetricInputs) -> bool:
    """MeanPrediction scores no label, so no rule on labels judges it. But TFMA pairs it with the label all the same."""
    scores_no_label = inputs.metric.requirements is not None and not inputs.reads_label
    return scores_no_label and other.crashes and inputs.metric.output_key == other.metric.output_key


def _run_as_one(metric: Metric, other: Metric) -> bool:
    """A Keras model's compiled metrics do, so what explains the crash of one explains them all."""
    if metric.compiled and other.compiled:
        return metric.model == other.model
    return metric == other


def _covers(cause: Verdict, effect: Verdict) -> bool:
    """Whether they concern one model and one output. A cause that names no output concerns them all."""
    if effect.problem.model not in (None, cause.problem.model):
        return False
    if effect.rule is metric_crashes and effect.inputs and effect.inputs.metric.compiled:
        return True
    return cause.problem.output is None or effect.problem.output in (None, cause.problem.output)
