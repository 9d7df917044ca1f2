"""The baseline model"""

from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.evidence.profile import Profile
from tfx_dtype_guard.evidence.requirements import Scores
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.rules.core.score_cuts import needs_probabilities

_FAR_ABOVE_1 = 10  # a linear output that was trained on 0 and 1 overshoots by much less


@metric_rule("meaningless-baseline", never_crashes=True)
def meaningless_baseline(inputs: MetricInputs, plan: Plan, scan: Scan) -> Problem | None:
    """A change threshold compares the model with a baseline whose own number means nothing.

    Nearly any model is then better, or none is. Whatever another rule finds in the baseline's result is reported under
    this code, so that you can waive it alone. It is a warning where that rule warns, or where under 1% of the examples
    are at fault. A baseline that merely lacks a new class is fairly beaten, and gets no finding.

    Bad: a baseline that predicts NaN, or scores from 0 to 100.
    Good: one run without `baseline_model`, which blesses a new baseline.
    """
    # `engine/baseline.py` brings the other rules' problems here. They miss this one, since they take it for logits.
    if inputs.model_plan.role != "baseline" or inputs.requirements.scores is not Scores.THRESHOLDED:
        return None
    candidate = scan.outputs.get(OutputKey(plan.candidate.name, inputs.metric.output))
    if candidate is None or _is_on_a_larger_scale(candidate.prediction):
        return None
    if not (inputs.shapes_fit and needs_probabilities(inputs) and _is_on_a_larger_scale(inputs.prediction)):
        return None
    return Problem(
        headline=f"the scores reach {inputs.prediction.high:.3g}, but {inputs.name} needs probabilities",
        help="",  # the engine knows the way out
        step="prediction",
    )


def _is_on_a_larger_scale(prediction: Profile) -> bool:
    return prediction.low >= 0 and prediction.high > _FAR_ABOVE_1
