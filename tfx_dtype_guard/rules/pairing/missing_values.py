"""Examples that lack a label or a prediction"""

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.core.facts import key_fact, share
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule


@metric_rule("missing-label")
def missing_label(inputs: MetricInputs) -> Problem | None:
    """Some examples have no label.

    Depending on how they fall into batches, the Evaluator crashes or counts them as class 0, as negatives or as
    exact hits.

    Bad: an empty cell in the label column.
    Good: those examples left out of the evaluated split.
    """
    if not (inputs.reads_label and inputs.label_is_patchy):
        return None
    if inputs.label.is_uneven:
        return None  # an empty list is one more length, and `uneven-rows` judges those
    missing = inputs.label[ValueFlag.MISSING]
    return Problem(
        headline=f"`{inputs.label_key}` is missing in {share(missing, inputs.rows_checked)}",
        help="leave those examples out of the evaluated split, or label them",
        facts=key_fact(inputs, "label"),
        notes=("depending on its batches, the Evaluator crashes on them or scores them as zeros",),
        rows=missing.rows,
        samples=missing.samples,
        step="label",
    )


@metric_rule("missing-prediction")
def missing_prediction(inputs: MetricInputs) -> Problem | None:
    """Some examples have no stored prediction.

    Depending on how they fall into batches, the Evaluator crashes or counts them as zeros.

    Bad: a join that left some examples without a score.
    Good: a score in every example.
    """
    missing = inputs.prediction[ValueFlag.MISSING]
    if not (inputs.needs_inputs and inputs.prediction and missing):
        return None
    return Problem(
        headline=f"the prediction is missing in {share(missing, inputs.rows_checked)}",
        help="score every example, or leave those out",
        rows=missing.rows,
        samples=missing.samples,
        step="prediction",
    )
