"""Labels that the model may not have been trained on"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.output import Moments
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
from tfx_dtype_guard.rules.core.metric_inputs import RARE_SHARE, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

_MIN_ROWS = 20  # fewer show any pattern by chance
_STANDARD_ERRORS = 3  # chance goes beyond this about once in a thousand samples

# Another order of the classes.
_MAJORITY = 0.5  # of a label's rows, which one class must get in order to be that label's
_MIN_HITS = 3  # one or two rows are a majority by chance
_MIN_MOVED_CLASSES = 2  # the smallest change of order is a swap
_MIN_ACCURACY_GAIN = 0.1  # less may be a model that confuses a few small classes
_MIN_INVERSE_CORRELATION = 0.5  # a model that is merely bad stays nearer to 0
_MAX_LISTED_CLASSES = 5  # as many as fit on a line

# Another scale.
_MAX_SPREAD_RATIO = 4  # a model that follows its labels spreads about as they do
_FOLLOWING_CORRELATION = 0.7  # below this, narrow predictions are just a weak model that stays near the mean
_MAX_MEAN_SHIFT = 1.5  # in the labels' standard deviations; even a weak model learns their mean better


@dataclass(frozen=True, kw_only=True)
class _Renumbering:
    """Another numbering of the labels, which fits the predictions far better."""

    class_of_label: Mapping[int, int]  # for the labels that move
    accuracy_now: float
    accuracy_then: float


@metric_rule("label-order", "warning", never_crashes=True, doubts_label=True)
def label_order(inputs: MetricInputs) -> Problem | None:
    """The labels seem to number the classes in another order than the model does.

    Dtypes and shapes agree, and a good model scores badly. It happens when two vocabularies order the classes
    differently, one by frequency and one by name, say.

    Bad: label ids from the data set, for a model that learned Transform's ids.
    Good: the label that the model was trained on.
    """
    sign = _describe_renumbering(inputs) or _describe_inversion(inputs)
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


def _describe_renumbering(inputs: MetricInputs) -> str:
    """The sign of another order, where there is a score for each class. Empty if there is none."""
    confusion = inputs.scored.confusion
    if confusion is None or not inputs.shapes_fit or inputs.requirements.same_scale:
        return ""
    if inputs.scored.label[ValueFlag.NO_CLASS].rows > RARE_SHARE * inputs.rows_checked:
        return ""  # the rules on the range of class ids have the better explanation
    renumbering = _renumbering(confusion)
    if renumbering is None:
        return ""
    moves = [f"{label} as {predicted}" for label, predicted in renumbering.class_of_label.items()]
    return (
        f"the model predicts {', '.join(moves[:_MAX_LISTED_CLASSES])}; "
        f"accuracy is {renumbering.accuracy_now:.2f}, and would be {renumbering.accuracy_then:.2f}"
    )


def _renumbering(confusion: np.ndarray) -> _Renumbering | None:
    """Gives each label the class that it is mostly predicted as. None unless that fits far better."""
    rows = int(confusion.sum())
    labels = np.flatnonzero(confusion.sum(axis=1))
    # Each of these has one entry for each of those labels.
    label_rows = confusion[labels].sum(axis=1)
    top_class = confusion[labels].argmax(axis=1)
    hits_now = confusion[labels, labels]
    hits_then = confusion[labels, top_class]

    # Two labels that are both predicted as one class are a weak model, not another order.
    is_unshared = np.bincount(top_class)[top_class] == 1
    is_clear = (hits_then > _MAJORITY * label_rows) & (hits_then >= _MIN_HITS)
    moves = is_unshared & is_clear & (top_class != labels)
    if rows < _MIN_ROWS or moves.sum() < _MIN_MOVED_CLASSES:
        return None

    gain = int((hits_then - hits_now)[moves].sum())
    gain_by_chance = _STANDARD_ERRORS * math.sqrt(label_rows[moves].sum())
    if gain < max(_MIN_ACCURACY_GAIN * rows, gain_by_chance):
        return None
    correct = int(hits_now.sum())
    return _Renumbering(
        class_of_label=dict(zip(labels[moves].tolist(), top_class[moves].tolist(), strict=True)),
        accuracy_now=correct / rows,
        accuracy_then=(correct + gain) / rows,
    )


def _describe_inversion(inputs: MetricInputs) -> str:
    """The sign that 0 and 1 are swapped, where there is one score. Empty if there is none."""
    moments = _moments(inputs)
    is_binary = inputs.requirements.binary_labels and not inputs.scored.label[ValueFlag.OUTSIDE_0_1]
    if moments is None or not is_binary:
        return ""
    by_chance = _STANDARD_ERRORS / math.sqrt(moments.pairs)
    if moments.correlation < -max(_MIN_INVERSE_CORRELATION, by_chance):
        return f"the scores fall as the label rises: their correlation is {moments.correlation:.2f}"
    return ""


def _moments(inputs: MetricInputs) -> Moments | None:
    """None unless each label has one score, and there are enough of them to judge."""
    scored = inputs.scored
    if not inputs.shapes_fit or scored.prediction.width != 1 or scored.moments.pairs < _MIN_ROWS:
        return None
    return scored.moments


@metric_rule("label-scale", "warning", never_crashes=True, doubts_label=True)
def label_scale(inputs: MetricInputs) -> Problem | None:
    """The labels seem to be on another scale than the predictions.

    If Transform scaled the label, the model predicts scaled values, and an error against the raw label means nothing.

    Bad: `label_key: "price"`, for a model that learned `price_xf`.
    Good: `label_key: "price_xf"`, or a signature that un-scales its output.
    """
    moments = _moments(inputs)
    if moments is None or not inputs.requirements.same_scale:
        return None
    both_in_0_1 = inputs.prediction.is_probabilities and not inputs.scored.label[ValueFlag.OUTSIDE_0_1]
    if both_in_0_1 or not moments.label_spread or _scales_agree(moments):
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


def _scales_agree(moments: Moments) -> bool:
    if moments.score_spread > _MAX_SPREAD_RATIO * moments.label_spread:
        return False
    is_narrow = moments.score_spread < moments.label_spread / _MAX_SPREAD_RATIO
    if is_narrow and moments.correlation > _FOLLOWING_CORRELATION:
        return False
    return abs(moments.score_mean - moments.label_mean) < _MAX_MEAN_SHIFT * moments.label_spread


@metric_rule("label-of-another-output", "warning", never_crashes=True, doubts_label=True)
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
