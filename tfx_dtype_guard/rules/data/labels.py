"""Label values"""

from typing import Any

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.rules.base import Problem, located, metric_rule, share
from tfx_dtype_guard.rules.use import Use


def _no_class(use: Use) -> RowCount:
    found = use.scored.label[ValueFlag.NO_CLASS] if use.takes_ids and use.fits else RowCount()
    ignored = found.low == found.high == use.metric.settings.get("ignore_class")
    return RowCount() if ignored or use.scored.label[ValueFlag.FRACTIONAL] else found


def _one_based(use: Use) -> bool:
    return bool(_no_class(use)) and use.scored.label.low == 1 and use.scored.label.high == use.classes


def _outside(use: Use) -> RowCount:
    checked = use.requirements.binary_labels and use.fit == "same" and use.fits
    return use.scored.label[ValueFlag.OUTSIDE_0_1] if checked else RowCount()


def _unknown(use: Use) -> RowCount:
    """Labels as a vocabulary lookup marks a word that it doesn't know."""
    ids, binary = _no_class(use), _outside(use)
    if ids and {ids.low, ids.high} <= {-1, use.classes} and not _one_based(use):
        return ids
    if binary and binary.low == binary.high == -1 and use.scored.label[ValueFlag.ZERO]:
        return binary
    return (
        use.scored.label[ValueFlag.SUM_BELOW_1]
        if use.requirements.pairing == Pairing.ONE_HOT and use.fits and not binary
        else RowCount()
    )


@metric_rule("label-not-finite")
def label_not_finite(use: Use) -> Any:
    """Some labels are NaN or infinite.

    TFMA's regression metrics skip NaN rows without a word. Others crash, or give NaN.

    Bad: NaN for "not measured".
    Good: those examples left out of the evaluated split.
    """
    spreads = use.metric.keras or use.metric in use.ev.replay.not_finite  # 0 times NaN is NaN
    if not (use.reads_label and (found := (use.pair if spreads else use.scored).label[ValueFlag.NOT_FINITE])):
        return None
    headline = f"`{use.key}` is NaN or infinite in {share(use.ev, found)}"
    return Problem(headline, "leave those examples out, or mend their labels", step="label", **located(use.ev, found))


@metric_rule("unknown-label")
def unknown_label(use: Use) -> Any:
    """Some labels are of no class: -1, the out-of-vocabulary bucket, or a one-hot vector of zeros.

    They count as wrong in some metrics and vanish from others. Under 1% of the rows is a warning, unless a metric
    crashes on them.

    Bad: a class that is in the evaluated split, but not in the vocabulary.
    Good: a vocabulary of all classes, or a weight of 0 on those rows.
    """
    if not (found := _unknown(use)):
        return None
    return Problem(
        f"`{use.key}` is none of the model's classes in {share(use.ev, found)}",
        "add the missing classes to the label's vocabulary, or leave those examples out",
        severity=use.block_if(not use.rare(found)),
        step="label",
        **located(use.ev, found),
    )


@metric_rule("one-based-labels")
def one_based_labels(use: Use) -> Any:
    """The class ids run from 1, and the model's classes from 0.

    Each label then stands for the next class, and the last for none.

    Bad: labels 1, 2, 3 for three scores.
    Good: labels 0, 1, 2.
    """
    if not _one_based(use):
        return None
    return Problem(
        f"`{use.key}` runs from 1 to {use.classes}, but the model's classes run from 0 to {use.classes - 1}",
        "subtract 1 in a preprocessing function, and name its output in `label_key`",
        notes=use.option_notes(),
        step="label",
        edits=use.label_edits(),
        **located(use.ev, _no_class(use)),
    )


@metric_rule("class-id-out-of-range")
def class_id_out_of_range(use: Use) -> Any:
    """Some class ids have no score in the prediction.

    TFMA crashes on a large id, and wraps a negative one around to a real class.

    Bad: the label 7 for three scores.
    Good: labels from 0 to 2.
    """
    if not (found := _no_class(use)) or _one_based(use) or _unknown(use):
        return None
    return Problem(
        f"`{use.key}` is outside 0 to {use.classes - 1} in {share(use.ev, found)}",
        "mend those labels, or give the model a score for every class",
        notes=use.option_notes(),
        step="label",
        edits=use.label_edits(),
        **located(use.ev, found),
    )


@metric_rule("fractional-class-id")
def fractional_class_id(use: Use) -> Any:
    """Some class ids are not whole numbers.

    TFMA cuts the fraction off, or counts the row as wrong.

    Bad: a label that Transform scaled along with the features.
    Good: the label passed through as an integer.
    """
    if not (use.takes_ids and use.fits and (found := use.scored.label[ValueFlag.FRACTIONAL])):
        return None
    return Problem(
        f"`{use.key}` is not a whole number in {share(use.ev, found)}, but {use.name} reads it as a class id",
        "name the label that holds the class ids",
        notes=use.option_notes(),
        step="label",
        edits=use.label_edits(),
        **located(use.ev, found),
    )


@metric_rule("label-outside-0-1")
def label_outside_0_1(use: Use) -> Any:
    """A binary label is below 0 or above 1.

    AUC and its kin crash. A cross-entropy runs, and can even turn negative.

    Bad: the labels -1 and 1, or 1 and 2.
    Good: 0 and 1.
    """
    if not (found := _outside(use)) or _unknown(use):
        return None
    return Problem(
        f"`{use.key}` is outside 0 to 1 in {share(use.ev, found)}, but {use.name} needs a binary label",
        "map the label to 0 and 1 in a preprocessing function, and name its output in `label_key`",
        severity="warning" if use.incidental else "error",
        notes=use.option_notes(),
        step="label",
        edits=use.label_edits(),
        **located(use.ev, found),
    )


@metric_rule("multi-hot-for-one-hot", "warning", never_crashes=True)
def multi_hot_for_one_hot(use: Use) -> Any:
    """Some rows have several classes, and the metric expects one.

    CategoricalAccuracy counts only the first of them as right.

    Bad: multi-label tags under CategoricalAccuracy.
    Good: BinaryAccuracy, or AUC with `aggregate`.
    """
    found = use.scored.label[ValueFlag.SUM_ABOVE_1]
    if use.requirements.pairing != Pairing.ONE_HOT or not (use.fits and found) or _outside(use):
        return None
    headline = f"`{use.key}` has several classes in {share(use.ev, found)}, but {use.name} expects one"
    return Problem(
        headline, "use a metric that judges each class, such as BinaryAccuracy", step="metric", **located(use.ev, found)
    )


@metric_rule("one-class-only", never_crashes=True)
def one_class_only(use: Use) -> Any:
    """The labels have no positives or no negatives, and the metric needs both.

    AUC is then 0, not NaN. For one of several classes, under `binarize` or a macro average, it is a warning unless it
    has a threshold.

    Bad: an evaluated split with only negatives.
    Good: a split that has both.
    """
    if not (use.requirements.both_classes and use.fits and use.ev.complete) or _outside(use) or _no_class(use):
        return None
    advice = "evaluate examples of both kinds; if the data has them, look at how the label is made"
    label, counts = use.scored.label, use.scored.label_counts
    if label.low == label.high and use.fit == "same" and label.low in (0, 1):
        headline = f"`{use.key}` is {label.low:g} in every example that counts, but {use.name} needs both classes"
        return Problem(headline, advice, step="label")
    known = [] if counts is None or not label else counts.tolist()
    asked = use.metric.class_ids + use.metric.averaged_ids
    empty = [i for i in asked if 0 <= i < len(known) and known[i] in (0, label.shapes[label.shape].rows)]
    if not empty:
        return None
    headline = f"class {empty[0]} is in every example or in none, but {use.name} needs both"
    return Problem(headline, advice, severity="error" if use.thresholded else "warning", step="label")


@metric_rule("zero-label-percentage", never_crashes=True)
def zero_label_percentage(use: Use) -> Any:
    """A percentage error meets labels of 0.

    TFMA skips those rows, however wrong the model is on them, and Keras divides by nearly nothing. Under 1% of the rows
    is a warning for TFMA's metric.

    Bad: MeanAbsolutePercentageError on sales that are often 0.
    Good: MeanAbsoluteError.
    """
    if use.name != "MeanAbsolutePercentageError" or not (use.fits and (found := use.scored.label[ValueFlag.ZERO])):
        return None
    return Problem(
        f"`{use.key}` is 0 in {share(use.ev, found)}, where {use.name} is undefined",
        "use MeanAbsoluteError",
        severity="warning" if use.incidental or (use.rare(found) and not use.metric.keras) else "error",
        step="metric",
        **located(use.ev, found),
    )
