"""What a metric's settings say about the scale of the scores that it expects."""

from tfx_dtype_guard.evidence.requirements import Scores
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs


def needs_probabilities(inputs: MetricInputs) -> bool:
    """Whether the metric's class is made for them, and none of its settings was chosen for logits."""
    if inputs.metric.settings.get("from_logits"):
        return False
    cuts = score_cuts(inputs)
    if inputs.requirements.scores is Scores.PROBABILITIES:
        return not any(cut < 0 for cut in cuts)  # a curve's cuts may well include 0 and 1
    if inputs.requirements.scores is not Scores.THRESHOLDED:
        return False
    if not cuts:
        return not inputs.metric.top_k  # `top-k-on-negative-scores` judges those
    return all(0 < cut < 1 for cut in cuts)


def score_cuts(inputs: MetricInputs) -> list[float]:
    """The scores at which the metric's own config divides positives from negatives."""
    settings = inputs.metric.settings
    given = settings.get("thresholds", settings.get("threshold"))
    if given is None:
        return []
    return given if isinstance(given, list) else [given]
