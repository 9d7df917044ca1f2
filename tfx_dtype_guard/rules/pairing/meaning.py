"""Labels that the model may not have been trained on"""

from tfx_dtype_guard.evidence.output import Moments, OutputProfile
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.sample import CROSSED_MARGIN, SampleInfo
from tfx_dtype_guard.rules.core.facts import key_fact
from tfx_dtype_guard.rules.core.label_edits import (
    STRONG_CORRELATION,
    belongs_to_an_output,
    label_edits,
    other_label_notes,
    other_labels,
)
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.rules.pairing.class_order import MIN_ROWS, describe_inversion, describe_renumbering

_MAX_SPREAD_RATIO = 4  # a model that follows its labels spreads about as they do
_FOLLOWING_CORRELATION = 0.7  # below this, narrow predictions are just a weak model that stays near the mean
_MAX_MEAN_SHIFT = 1.5  # in the labels' standard deviations; even a weak model learns their mean better
_MAX_LOG_MISFIT = 0.5  # in standard deviations of the labels' logarithms; a model that learned those comes closer


@metric_rule("label-order", "warning", never_crashes=True, doubts_label=True, needs_training=True)
def label_order(inputs: MetricInputs) -> Problem | None:
    """The labels seem to number the classes in another order than the model does.

    Dtypes and shapes agree, and a good model scores badly. It happens when two vocabularies order the classes
    differently, one by frequency and one by name, say.

    Bad: label ids from the data set, for a model that learned Transform's ids.
    Good: the label that the model was trained on.
    """
    sign = describe_renumbering(inputs) or describe_inversion(inputs)
    if not sign:
        return None
    return Problem(
        headline=f"`{inputs.label_key}` seems to number the classes in another order than the model",
        help="evaluate the label that the model was trained on, made with the same vocabulary",
        facts={"seen": sign},
        notes=other_label_notes(inputs),
        step="label",
        edits=label_edits(inputs),
    )


@metric_rule("label-scale", "warning", never_crashes=True, doubts_label=True, needs_training=True)
def label_scale(inputs: MetricInputs) -> Problem | None:
    """The labels seem to be on another scale than the predictions.

    If Transform scaled the label, the model predicts scaled values, and an error against the raw label means nothing.

    Bad: `label_key: "price"`, for a model that learned `price_xf`.
    Good: `label_key: "price_xf"`, or a signature that un-scales its output.
    """
    if not inputs.shapes_fit or inputs.label_form is not LabelForm.SAME_SHAPE or not inputs.requirements.same_scale:
        return None
    both_in_0_1 = inputs.prediction.is_probabilities and not inputs.scored.label[ValueFlag.OUTSIDE_0_1]
    moments = _find_other_scale(inputs.scored)
    if both_in_0_1 or moments is None:
        return None
    labels = f"{moments.label_mean:.3g} ± {moments.label_spread:.3g}"
    predictions = f"{moments.score_mean:.3g} ± {moments.score_spread:.3g}"
    return Problem(
        headline=f"`{inputs.label_key}` seems to be on another scale than the predictions",
        help="evaluate the label that the model was trained on, or un-scale the prediction in the signature",
        facts={"seen": f"labels are {labels}, predictions {predictions}"},
        notes=other_label_notes(inputs),
        step="label",
        edits=label_edits(inputs),
    )


def _find_other_scale(scored: OutputProfile) -> Moments | None:
    """The moments of the whole output, or else of one of its columns, that show another scale."""
    whole = scored.moments
    if not _can_judge(whole) or whole.pairs < MIN_ROWS * len(scored.column_moments):
        return None
    if scored.label.holds_signs and scored.prediction.is_probabilities:
        return whole
    if not _scales_agree(whole) or _predicts_logarithms(whole, scored.log_moments):
        return whole
    # Among many columns one may be badly learned, or nearly all padding. So it counts only if it follows its label.
    for _, column in sorted(scored.column_moments.items()):
        if _can_judge(column) and column.correlation > _FOLLOWING_CORRELATION and not _scales_agree(column):
            return column
    return None


def _can_judge(moments: Moments) -> bool:
    return moments.pairs >= MIN_ROWS and moments.label_spread > 0


def _is_narrow(moments: Moments) -> bool:
    return moments.score_spread < moments.label_spread / _MAX_SPREAD_RATIO


def _predicts_logarithms(moments: Moments, logarithms: Moments) -> bool:
    """Labels with a long tail spread so widely, and correlate so weakly with their logarithms, that it takes this."""
    mean_misfit = abs(logarithms.score_mean - logarithms.label_mean)
    spread_misfit = abs(logarithms.score_spread - logarithms.label_spread)
    is_close = max(mean_misfit, spread_misfit) < _MAX_LOG_MISFIT * logarithms.label_spread
    return _is_narrow(moments) and is_close and logarithms.correlation > _FOLLOWING_CORRELATION


def _scales_agree(moments: Moments) -> bool:
    if moments.score_spread > _MAX_SPREAD_RATIO * moments.label_spread:
        return False
    if _is_narrow(moments) and moments.correlation > _FOLLOWING_CORRELATION:
        return False
    return abs(moments.score_mean - moments.label_mean) < _MAX_MEAN_SHIFT * moments.label_spread


@metric_rule("label-of-another-output", "warning", never_crashes=True, doubts_label=True, needs_training=True)
def label_of_another_output(inputs: MetricInputs, sample: SampleInfo) -> Problem | None:
    """One of several outputs matches another label far better than its own.

    A single `label_key` serves every output, and `label_keys` can be crossed.

    Bad: `label_key: "price"`, for the outputs `price` and `days`.
    Good: `label_keys` with an entry for each.
    """
    output = inputs.metric.output
    if not (output and inputs.shapes_fit):
        return None
    own_correlation = sample.correlations.get(inputs.metric.output_key, 1)  # if unmeasured, nothing beats it
    to_beat = max(STRONG_CORRELATION, own_correlation + CROSSED_MARGIN)
    rivals = [label for label in other_labels(inputs) if belongs_to_an_output(inputs, label)]
    better = next((rival for rival in rivals if rival.correlation > to_beat), None)
    if better is None or not sample.beats_chance(better.correlation - own_correlation):
        return None
    correlations = f"{own_correlation:.2f} with the first, {better.correlation:.2f} with the second"
    return Problem(
        headline=f"the output `{output}` is scored against `{inputs.label_key}`, but seems to predict `{better.key}`",
        help="give each output its own label in `label_keys`",
        facts=key_fact(inputs, "label") | {"correlation": correlations},
        step="label",
        explains=("label-scale", "label-order"),
        edits=label_edits(inputs),
    )
