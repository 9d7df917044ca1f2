"""Prediction values"""

from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Scores
from tfx_dtype_guard.rules.core.facts import share
from tfx_dtype_guard.rules.core.metric_edits import class_edits, prediction_edits, setting_edits
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.rules.core.score_cuts import needs_probabilities, score_cuts

_IGNORE_PREDICTIONS = ("ExampleCount", "WeightedExampleCount", "MeanLabel")
_UNTRAINED_NOTE = "the model is untrained, but nothing bounds its output, and training seldom keeps one within 0 to 1"


@metric_rule("prediction-not-finite")
def prediction_not_finite(inputs: MetricInputs) -> Problem | None:
    """Some predictions are NaN or infinite.

    MeanSquaredError skips them, and BinaryAccuracy counts them as negatives, so a broken model can be blessed. It is a
    warning where the metrics only count examples or average labels.

    Bad: a NaN feature that reaches the output.
    Good: missing values filled in by Transform.
    """
    not_finite = inputs.prediction[ValueFlag.NOT_FINITE]
    if not not_finite or inputs.diverged_by_luck:
        return None
    return Problem(
        headline=f"the prediction is NaN or infinite in {share(not_finite, inputs.rows_checked)}",
        help="look for NaN in those examples' features, or for training that diverged",
        rows=not_finite.rows,
        samples=not_finite.samples,
        step="prediction",
        severity=inputs.error_if(inputs.name not in _IGNORE_PREDICTIONS),
    )


@metric_rule("logits-as-probabilities", never_crashes=True)
def logits_as_probabilities(inputs: MetricInputs) -> Problem | None:
    """The scores leave 0 to 1, and the metric needs probabilities.

    AUC looks only at thresholds in that range, so it can give 0.5 to a perfect ranking. For BinaryAccuracy, Precision
    and their kin it is a warning: they merely cut at a logit of 0.5 instead of 0.

    Bad: a last layer without activation, under AUC.
    Good: a sigmoid in the signature, or `from_logits` where the metric has it.
    """
    outside = inputs.prediction[ValueFlag.OUTSIDE_0_1]
    if not (inputs.shapes_fit and (outside or inputs.will_be_logits) and needs_probabilities(inputs)):
        return None
    is_serious = inputs.requirements.scores is Scores.PROBABILITIES
    if inputs.model.untrained and not is_serious:
        return None  # training may bring the scores within 0 to 1, and a warning would not stop it anyway
    advice = "apply a sigmoid or softmax in the signature"
    edits = prediction_edits(inputs)
    if inputs.is_cross_entropy:
        advice += ", or set `from_logits` in the metric's config"
        edits = setting_edits(inputs, "from_logits", True) + edits
    fault = f"is outside 0 to 1 in {share(outside, inputs.rows_checked)}" if outside else "has no activation"
    return Problem(
        headline=f"the prediction {fault}, but {inputs.name} needs probabilities",
        help=advice,
        rows=outside.rows or None,
        samples=outside.samples,
        step="prediction",
        notes=(_UNTRAINED_NOTE,) if inputs.model.untrained else (),
        severity="error" if is_serious else "warning",
        edits=edits,
    )


@metric_rule("top-k-on-negative-scores", never_crashes=True)
def top_k_on_negative_scores(inputs: MetricInputs) -> Problem | None:
    """One of TFMA's top-k metrics gets scores whose top k are not all positive.

    TFMA treats a class with a negative score like those that missed the top k. On log-probabilities, a model that is
    always wrong gets a recall of 1.0.

    Bad: log-probabilities under Recall with `top_k_list`.
    Good: a softmax in the signature.
    """
    if inputs.metric.keras or inputs.requirements.scores is not Scores.THRESHOLDED:
        return None
    negative = inputs.prediction[ValueFlag.NEGATIVE_SCORES]
    if not (inputs.shapes_fit and negative) or score_cuts(inputs):
        return None
    if inputs.model.untrained and inputs.prediction.high > 0:
        return None  # training may lift the top logits above 0, but never a log-probability
    k = max(inputs.metric.top_k, default=0)
    fewest_usable_scores = negative.low  # of any row
    if fewest_usable_scores >= k:
        return None
    return Problem(
        headline=f"{inputs.name} takes the top {k}, which TFMA gets wrong where those scores are negative",
        help="apply a softmax in the signature",
        step="prediction",
        edits=prediction_edits(inputs),
    )


@metric_rule("probabilities-as-logits", reads=Part.FULL_SCAN, never_crashes=True)
def probabilities_as_logits(inputs: MetricInputs) -> Problem | None:
    """A metric has `from_logits`, and gets probabilities.

    It applies a second softmax or sigmoid. Logits can lie within 0 to 1 by chance, so only scores that sum to 1 make
    it an error.

    Bad: a softmax output, and `"from_logits": true`.
    Good: no `from_logits`.
    """
    expects_logits = inputs.metric.settings.get("from_logits")
    if not (expects_logits and inputs.shapes_fit and inputs.prediction.is_probabilities):
        return None
    if inputs.metric.compiled and not inputs.has_threshold:
        return None  # a signature may add the softmax that the compiled loss was trained without
    if inputs.will_be_logits or not (inputs.prediction.is_softmax or inputs.knows_range_of_scores):
        return None
    return Problem(
        headline=f"{inputs.name} has `from_logits`, but the prediction holds probabilities",
        help="remove `from_logits`",
        step="metric",
        severity="error" if inputs.prediction.is_softmax else "warning",
        edits=setting_edits(inputs, "from_logits", False),
    )


@metric_rule("scores-for-class-ids")
def scores_for_class_ids(inputs: MetricInputs) -> Problem | None:
    """Keras's Accuracy or IoU gets scores, and needs predicted class ids.

    Accuracy tests for equality, and gives 0. On a regression it is only a warning, as TFMA's default specs include it,
    unless it has a threshold.

    Bad: Accuracy on a sigmoid.
    Good: BinaryAccuracy.
    """
    if inputs.requirements.scores is not Scores.CLASS_IDS:
        return None
    if inputs.label_form is LabelForm.CLASS_IDS:
        is_classifier = True
        accuracy = "SparseCategoricalAccuracy"
    elif inputs.label_form is LabelForm.SAME_SHAPE and inputs.prediction[ValueFlag.FRACTIONAL]:
        is_classifier = inputs.prediction.is_probabilities and not inputs.label[ValueFlag.FRACTIONAL]
        if inputs.model.untrained:  # an untrained regression may lie within 0 to 1 too
            is_classifier = is_classifier and inputs.label.is_probabilities
        accuracy = "CategoricalAccuracy" if inputs.prediction.is_softmax else "BinaryAccuracy"
    else:
        return None
    can_swap = is_classifier and inputs.name == "Accuracy"
    return Problem(
        headline=f"{inputs.name} compares the label with a predicted class id, but the prediction holds scores",
        help=f"use {accuracy}" if can_swap else "remove it, or score an output that holds class ids",
        step="metric",
        severity=inputs.error_if(is_classifier or inputs.has_threshold),
        edits=class_edits(inputs, accuracy) if can_swap else (),
    )


@metric_rule("class-ids-as-scores", "warning", reads=Part.FULL_SCAN, never_crashes=True)
def class_ids_as_scores(inputs: MetricInputs) -> Problem | None:
    """A metric that needs scores gets only the decisions 0 and 1.

    From a dict the Evaluator takes `predictions` before `probabilities`. Where it made that choice itself, this is an
    error.

    Bad: `predictions` (0 or 1) and `probabilities`, with no `prediction_key`, under AUC.
    Good: `prediction_key: "probabilities"`
    """
    if inputs.requirements.scores is not Scores.PROBABILITIES or not inputs.shapes_fit:
        return None
    if not _holds_decisions(inputs):
        return None
    evaluator_chose = inputs.lookup.chosen and not inputs.model_plan.key("prediction", "")
    if inputs.prediction.dtype.startswith("float") and not (evaluator_chose and inputs.knows_range_of_scores):
        return None  # a confident model's sigmoid can round to 0 and 1
    return Problem(
        headline=f"the prediction holds only 0 and 1, but {inputs.name} needs scores",
        help="score the output that holds the probabilities",
        step="prediction",
        severity="error" if evaluator_chose else "warning",
        edits=prediction_edits(inputs),
    )


def _holds_decisions(inputs: MetricInputs) -> bool:
    """Whether each row is one 0 or 1, and both occur. An untrained model may well decide all rows alike."""
    prediction = inputs.prediction
    if prediction[ValueFlag.FRACTIONAL] or prediction[ValueFlag.OUTSIDE_0_1]:
        return False
    return prediction.width == 1 and (prediction.low < prediction.high or inputs.model.untrained)


@metric_rule("unclipped-cross-entropy", never_crashes=True, needs_training=True)
def unclipped_cross_entropy(inputs: MetricInputs) -> Problem | None:
    """TFMA's cross-entropy meets a score of exactly 0 or 1.

    It takes the logarithm without clipping, and gives NaN even for a perfect model.

    Bad: `BinaryCrossEntropy`, which is TFMA's class, on a saturated sigmoid.
    Good: `BinaryCrossentropy`, with a small e, which is Keras's.
    """
    is_tfma_entropy = inputs.name.endswith("CrossEntropy")
    if not (is_tfma_entropy and inputs.shapes_fit and inputs.gives_non_finite):
        return None
    prediction = inputs.prediction
    if prediction[ValueFlag.NOT_FINITE] or inputs.label[ValueFlag.NOT_FINITE]:
        return None  # those explain the result
    is_saturated = prediction.low <= 0 or prediction.high >= 1
    if not (prediction.is_probabilities and is_saturated):
        return None
    keras_class = inputs.name.replace("CrossEntropy", "Crossentropy")
    return Problem(
        headline=f"{inputs.name} is not finite, since some scores are exactly 0 or 1",
        help=f"use Keras's {keras_class}, which clips them",
        step="metric",
        edits=class_edits(inputs, keras_class),
    )
