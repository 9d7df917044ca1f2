"""The signs that labels number the classes in another order than the model does."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.evidence.confusion import Confusion
from tfx_dtype_guard.evidence.output import Moments
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.core.metric_inputs import RARE_SHARE, MetricInputs

MIN_ROWS = 20  # fewer show any pattern by chance

# Another numbering.
_MAJORITY = 0.5  # of a label's rows, which one class must get in order to be that label's
_MIN_HITS = 3  # one or two rows are a majority by chance
_MIN_MOVED_CLASSES = 2  # the smallest change of order is a swap
_MIN_ACCURACY_GAIN = 0.1  # less may be a model that confuses a few small classes
_MIN_SHIFT_FACTOR = 10  # on the accuracy; a model of ordered classes that leans to one side gains less by a shift
_MAX_LISTED_CLASSES = 5  # as many as fit on a line

# 0 for 1.
_TWO_CLASSES = 2
_MIN_INVERSE_GAP = 1  # between the classes' mean scores, in standard deviations; a merely bad model stays nearer to 0
_FEW_OF_A_CLASS = 5  # the mean of fewer scores is far from normal
_STANDARD_ERRORS_OF_FEW = 10  # chance goes beyond this once in a hundred samples at most, whatever the distribution


@dataclass(frozen=True, kw_only=True)
class _Renumbering:
    """Another numbering of the labels, which fits the predictions far better."""

    class_of_label: Mapping[int, int]  # for the labels that move
    gain: int  # in correct predictions


def describe_renumbering(inputs: MetricInputs) -> str:
    """The sign of another order, where there is a score for each class. Empty if there is none."""
    confusion = inputs.scored.confusion
    if confusion is None or confusion.pairs < MIN_ROWS or not inputs.shapes_fit or inputs.requirements.same_scale:
        return ""
    if inputs.scored.label[ValueFlag.NO_CLASS].rows > RARE_SHARE * inputs.rows_checked:
        return ""  # the rules on the range of class ids have the better explanation
    renumberings = list(filter(None, [_renumber_each_label(confusion), _shift_all_labels(confusion)]))
    if not renumberings:
        return ""
    best = max(renumberings, key=lambda renumbering: renumbering.gain)
    moves = [f"{label} as {predicted}" for label, predicted in best.class_of_label.items()]
    accuracy_now = confusion.correct / confusion.pairs
    accuracy_then = (confusion.correct + best.gain) / confusion.pairs
    return (
        f"the model predicts {', '.join(moves[:_MAX_LISTED_CLASSES])}; "
        f"accuracy is {accuracy_now:.2f}, and would be {accuracy_then:.2f}"
    )


def _renumber_each_label(confusion: Confusion) -> _Renumbering | None:
    """Gives each label the class that it is mostly predicted as. None unless that fits far better."""
    labels, first_cells = np.unique(confusion.labels, return_index=True)
    # Each of these has one entry for each of those labels.
    fullest_cells = np.lexsort((-confusion.counts, confusion.labels))[first_cells]
    top_class = confusion.top_classes[fullest_cells]
    label_rows = np.add.reduceat(confusion.counts, first_cells)
    hits_now = np.add.reduceat(confusion.counts * (confusion.labels == confusion.top_classes), first_cells)
    hits_then = confusion.counts[fullest_cells]

    # Two labels that are both predicted as one class are a weak model, not another order.
    has_enough_hits = hits_then >= _MIN_HITS
    is_unshared = np.bincount(top_class, has_enough_hits)[top_class] == 1
    is_clear = has_enough_hits & (hits_then > _MAJORITY * label_rows)
    moves = is_unshared & is_clear & (top_class != labels)
    if moves.sum() < _MIN_MOVED_CLASSES:
        return None

    gain = int((hits_then - hits_now)[moves].sum())
    gain_by_chance = STANDARD_ERRORS * math.sqrt(label_rows[moves].sum())
    if gain < max(_MIN_ACCURACY_GAIN * confusion.pairs, gain_by_chance):
        return None
    class_of_label = dict(zip(labels[moves].tolist(), top_class[moves].tolist(), strict=True))
    return _Renumbering(class_of_label=class_of_label, gain=gain)


def _shift_all_labels(confusion: Confusion) -> _Renumbering | None:
    """Adds one number to every label, as a reserved id does. That shows even where no label comes twice."""
    shifts = (confusion.top_classes - confusion.labels) % confusion.width
    is_hit = shifts == np.bincount(shifts, confusion.counts).argmax()
    hits = confusion.counts[is_hit]
    if hits.sum() < _MIN_SHIFT_FACTOR * confusion.correct:
        return None

    # A model that always predicts one class has a shift too, which fits the commonest label.
    other_hits = hits.sum() - hits.max()
    hits_by_chance = confusion.pairs / confusion.width
    beyond_chance = hits_by_chance + STANDARD_ERRORS * math.sqrt(confusion.pairs)
    if other_hits < max(_MIN_ACCURACY_GAIN * confusion.pairs, beyond_chance):
        return None
    class_of_label = dict(zip(confusion.labels[is_hit].tolist(), confusion.top_classes[is_hit].tolist(), strict=True))
    return _Renumbering(class_of_label=class_of_label, gain=int(hits.sum()) - confusion.correct)


def describe_inversion(inputs: MetricInputs) -> str:
    """The sign that 0 and 1 are swapped, where each label is one of the two. Empty if there is none."""
    scored = inputs.scored
    moments = scored.moments
    if not inputs.shapes_fit or scored.label[ValueFlag.OUTSIDE_0_1] or not _has_binary_labels(inputs):
        return ""
    if moments.pairs < MIN_ROWS * max(1, len(scored.column_moments)) or not _scores_fall(moments):
        return ""
    return f"the scores fall as the label rises: their correlation is {moments.correlation:.2f}"


def _has_binary_labels(inputs: MetricInputs) -> bool:
    if inputs.is_multi_class:
        return inputs.classes == _TWO_CLASSES
    return inputs.requirements.binary_labels


def _scores_fall(moments: Moments) -> bool:
    """Judges by the gap between the classes. The correlation itself shrinks towards 0 as one class gets rare."""
    rarer_share = min(moments.label_mean, 1 - moments.label_mean)
    if rarer_share <= 0:
        return False
    gap = moments.correlation / math.sqrt(rarer_share * (1 - rarer_share))
    has_few = rarer_share * moments.pairs < _FEW_OF_A_CLASS
    standard_errors = _STANDARD_ERRORS_OF_FEW if has_few else STANDARD_ERRORS
    return gap < -_MIN_INVERSE_GAP and moments.correlation < -standard_errors / math.sqrt(moments.pairs)
