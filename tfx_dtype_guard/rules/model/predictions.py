"""Prediction values"""

from typing import Any

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Scores
from tfx_dtype_guard.rules.base import Problem, located, metric_rule, share
from tfx_dtype_guard.rules.use import Use


def _thresholds(use: Use) -> list[float]:
    given = use.metric.settings.get("thresholds", use.metric.settings.get("threshold"))
    return [] if given is None else given if isinstance(given, list) else [given]


@metric_rule("prediction-not-finite")
def prediction_not_finite(use: Use) -> Any:
    """Some predictions are NaN or infinite.

    MeanSquaredError skips them, and BinaryAccuracy counts them as negatives, so a broken model can be blessed.

    Bad: a NaN feature that reaches the output.
    Good: missing values filled in by Transform.
    """
    if not (found := use.prediction[ValueFlag.NOT_FINITE]):
        return None
    headline = f"the prediction is NaN or infinite in {share(use.ev, found)}"
    advice = "look for NaN in those examples' features, or for training that diverged"
    return Problem(headline, advice, step="prediction", **located(use.ev, found))


@metric_rule("logits-as-probabilities", never_crashes=True)
def logits_as_probabilities(use: Use) -> Any:
    """The scores leave 0 to 1, and the metric needs probabilities.

    AUC looks only at thresholds in that range, so it can give 0.5 to a perfect ranking. For BinaryAccuracy, Precision
    and their kin it is a warning: they merely cut at a logit of 0.5 instead of 0.

    Bad: a last layer without activation, under AUC.
    Good: a sigmoid in the signature, or `from_logits` where the metric has it.
    """
    found, settings, cuts = use.prediction[ValueFlag.OUTSIDE_0_1], use.metric.settings, _thresholds(use)
    if (
        not (use.fits and found)
        or use.requirements.scores not in (Scores.PROBABILITIES, Scores.THRESHOLDED)
        or settings.get("from_logits")
    ):
        return None
    if any(not 0 < cut < 1 for cut in cuts) and (use.requirements.scores == Scores.THRESHOLDED or min(cuts) < 0):
        return None  # the thresholds were chosen for logits
    if use.requirements.scores == Scores.THRESHOLDED and use.metric.top_k and not cuts:
        return None  # `top-k-on-negative-scores` judges these
    has_setting = use.name.lower().endswith("entropy")
    advice = "apply a sigmoid or softmax in the signature" + (
        ", or set `from_logits` in the metric's config" * has_setting
    )
    return Problem(
        f"the prediction is outside 0 to 1 in {share(use.ev, found)}, but {use.name} needs probabilities",
        advice,
        severity="error" if use.requirements.scores == Scores.PROBABILITIES else "warning",
        step="prediction",
        edits=(use.with_setting("from_logits", True) if has_setting else ()) + use.prediction_edits(),
        **located(use.ev, found),
    )


@metric_rule("top-k-on-negative-scores", never_crashes=True)
def top_k_on_negative_scores(use: Use) -> Any:
    """One of TFMA's top-k metrics gets scores whose top k are not all positive.

    TFMA files a negative score with the classes that missed the top k. On log-probabilities, a model that is always
    wrong gets a recall of 1.0.

    Bad: log-probabilities under Recall with `top_k_list`.
    Good: a softmax in the signature.
    """
    negative = use.prediction[ValueFlag.NEGATIVE]
    if (
        use.metric.keras
        or use.requirements.scores != Scores.THRESHOLDED
        or _thresholds(use)
        or not (use.fits and negative)
    ):
        return None
    if negative.low >= max(use.metric.top_k, default=0):
        return None
    headline = (
        f"{use.name} takes the top {max(use.metric.top_k)}, which TFMA gets wrong where those scores are negative"
    )
    return Problem(headline, "apply a softmax in the signature", step="prediction", edits=use.prediction_edits())


@metric_rule("probabilities-as-logits", never_crashes=True)
def probabilities_as_logits(use: Use) -> Any:
    """A metric has `from_logits`, and gets probabilities.

    It applies a second softmax or sigmoid. Logits can lie within 0 to 1 by chance, so only scores that sum to 1 make
    it an error.

    Bad: a softmax output, and `"from_logits": true`.
    Good: no `from_logits`.
    """
    if not (
        use.fits and use.metric.settings.get("from_logits") and use.prediction.is_probabilities and use.ev.complete
    ):
        return None
    if use.metric.compiled and not use.thresholded:
        return None  # a signature may add the softmax that the compiled loss was trained without
    return Problem(
        f"{use.name} has `from_logits`, but the prediction holds probabilities",
        "remove `from_logits`",
        severity="error" if use.prediction.is_softmax else "warning",
        step="metric",
        edits=use.with_setting("from_logits", False),
    )


@metric_rule("scores-for-class-ids")
def scores_for_class_ids(use: Use) -> Any:
    """Keras's Accuracy or IoU gets scores, and needs predicted class ids.

    Accuracy tests for equality, and gives 0. On a regression it is only a warning, as TFMA's default specs include it,
    unless it has a threshold.

    Bad: Accuracy on a sigmoid.
    Good: BinaryAccuracy.
    """
    if use.requirements.scores != Scores.CLASS_IDS or not (
        use.fit == "ids" or (use.fit == "same" and use.prediction[ValueFlag.FRACTIONAL])
    ):
        return None
    classifies = use.fit == "ids" or (use.prediction.is_probabilities and not use.label[ValueFlag.FRACTIONAL])
    fitting = (
        "SparseCategoricalAccuracy"
        if use.fit == "ids"
        else "CategoricalAccuracy"
        if use.prediction.is_softmax
        else "BinaryAccuracy"
    )
    swap = classifies and use.name == "Accuracy"
    return Problem(
        f"{use.name} compares the label with a predicted class id, but the prediction holds scores",
        f"use {fitting}" if swap else "remove it, or score an output that holds class ids",
        severity=use.block_if(classifies or use.thresholded),
        step="metric",
        edits=use.instead(fitting) if swap else (),
    )


@metric_rule("class-ids-as-scores", "warning", never_crashes=True)
def class_ids_as_scores(use: Use) -> Any:
    """A metric that needs scores gets hard decisions.

    From a dict the Evaluator takes `predictions` before `probabilities`. Where it made that choice itself, this is an
    error.

    Bad: `predictions` (0 or 1) and `probabilities`, with no `prediction_key`, under AUC.
    Good: `prediction_key: "probabilities"`
    """
    hard = use.classes == 1 and not use.prediction[ValueFlag.FRACTIONAL] and use.prediction.low < use.prediction.high
    passed_over = use.pair.lookup.chosen and not use.model.key("prediction", "")
    if (
        not (use.fits and hard and use.requirements.scores == Scores.PROBABILITIES and use.ev.complete)
        or use.prediction[ValueFlag.OUTSIDE_0_1]
    ):
        return None
    if not passed_over and use.prediction.dtype.startswith("float"):
        return None  # a confident model's sigmoid can round to 0 and 1
    return Problem(
        f"the prediction holds only 0 and 1, but {use.name} needs scores",
        "score the output that holds the probabilities",
        severity="error" if passed_over else "warning",
        step="prediction",
        edits=use.prediction_edits(),
    )


@metric_rule("unclipped-cross-entropy", never_crashes=True)
def unclipped_cross_entropy(use: Use) -> Any:
    """TFMA's cross-entropy meets a score of exactly 0 or 1.

    It takes the logarithm without clipping, and gives NaN even for a perfect model.

    Bad: `BinaryCrossEntropy`, which is TFMA's class, on a saturated sigmoid.
    Good: `BinaryCrossentropy`, with a small e, which is Keras's.
    """
    clean = use.prediction.is_probabilities and not (
        use.prediction[ValueFlag.NOT_FINITE] or use.label[ValueFlag.NOT_FINITE]
    )
    extreme = use.prediction.low <= 0 or use.prediction.high >= 1
    if not (
        use.name.endswith("CrossEntropy") and use.fits and clean and extreme and use.metric in use.ev.replay.not_finite
    ):
        return None
    keras = use.name.replace("CrossEntropy", "Crossentropy")
    headline = f"{use.name} is not finite, since some scores are exactly 0 or 1"
    return Problem(headline, f"use Keras's {keras}, which clips them", step="metric", edits=use.instead(keras))
