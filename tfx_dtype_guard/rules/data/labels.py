"""Label values"""

import math

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.rules.core.facts import share
from tfx_dtype_guard.rules.core.label_edits import label_edits, other_label_notes
from tfx_dtype_guard.rules.core.label_faults import ids_without_class, non_binary_labels
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.padding_advice import with_padding_advice
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

_UNKNOWN_ID = -1  # what a vocabulary with no out-of-vocabulary bucket gives for a word that it lacks


@metric_rule("label-not-finite")
def label_not_finite(inputs: MetricInputs) -> Problem | None:
    """Some labels are NaN or infinite.

    TFMA's regression metrics skip NaN rows without a word. Others crash, or give NaN.

    Bad: NaN for "not measured".
    Good: those examples left out of the evaluated split.
    """
    weight_cannot_hide = inputs.metric.keras or inputs.gives_non_finite  # 0 times NaN is NaN
    label = inputs.label if weight_cannot_hide else inputs.scored.label
    not_finite = label[ValueFlag.NOT_FINITE]
    if not (inputs.reads_label and not_finite):
        return None
    problem = Problem(
        headline=f"`{inputs.label_key}` is NaN or infinite in {share(not_finite, inputs.rows_checked)}",
        help="leave those examples out, or mend their labels",
        rows=not_finite.rows,
        samples=not_finite.samples,
        step="label",
    )
    is_padded_with_nan = inputs.padding is not None and not math.isfinite(inputs.padding.filler)
    return with_padding_advice(problem, inputs) if is_padded_with_nan else problem


@metric_rule("unknown-label")
def unknown_label(inputs: MetricInputs) -> Problem | None:
    """Some labels are of no class: -1, the out-of-vocabulary bucket, or a one-hot vector of zeros.

    They count as wrong in some metrics and vanish from others. Under 1% of the rows is a warning, unless a metric
    crashes on them. So are the labels -1 and 1, where `binarize` asks for class 1.

    Bad: a class that is in the evaluated split, but not in the vocabulary.
    Good: a vocabulary of all classes, or a weight of 0 on those rows.
    """
    unknown = _unknown_labels(inputs)
    if not unknown:
        return None
    problem = Problem(
        headline=f"`{inputs.label_key}` is none of the model's classes in {share(unknown, inputs.rows_checked)}",
        help="add the missing classes to the label's vocabulary, or leave those examples out",
        rows=unknown.rows,
        samples=unknown.samples,
        step="label",
        severity=inputs.error_if(not inputs.is_rare(unknown) and not _is_negative_class(inputs)),
    )
    return with_padding_advice(problem, inputs, None if inputs.pairing is Pairing.ONE_HOT else unknown)


def _is_negative_class(inputs: MetricInputs) -> bool:
    """Whether the labels are -1 and 1, and the metric only asks of each whether it is 1."""
    return inputs.scored.label.holds_signs and inputs.metric.class_ids == (1,)


def _unknown_labels(inputs: MetricInputs) -> RowCount:
    """The rows whose label is what a vocabulary gives for a word that it lacks."""
    label = inputs.scored.label
    if strays := ids_without_class(inputs):
        bucket_id = inputs.classes  # the out-of-vocabulary bucket comes after the last class
        if {strays.low, strays.high} <= {_UNKNOWN_ID, bucket_id} and not _is_one_based(inputs):
            return strays
    if strays := non_binary_labels(inputs):
        # Where no label is 0, -1 is the negative class.
        is_unknown = {strays.low, strays.high} == {_UNKNOWN_ID} and label[ValueFlag.ZERO]
        return strays if is_unknown else RowCount()
    if inputs.pairing is Pairing.ONE_HOT and inputs.shapes_fit:
        return label[ValueFlag.SUM_BELOW_1]
    return RowCount()


@metric_rule("one-based-labels")
def one_based_labels(inputs: MetricInputs) -> Problem | None:
    """The class ids run from 1, and the model's classes from 0.

    Each label then stands for the next class, and the last for none.

    Bad: labels 1, 2, 3 for three scores.
    Good: labels 0, 1, 2.
    """
    strays = ids_without_class(inputs)
    if not (strays and _is_one_based(inputs)):
        return None
    classes = inputs.classes
    return Problem(
        headline=f"`{inputs.label_key}` runs from 1 to {classes}, but the model's classes run from 0 to {classes - 1}",
        help="subtract 1 in a preprocessing function, and name its output in `label_key`",
        notes=other_label_notes(inputs),
        rows=strays.rows,
        samples=strays.samples,
        step="label",
        edits=label_edits(inputs),
    )


def _is_one_based(inputs: MetricInputs) -> bool:
    label = inputs.scored.label
    return label.low == 1 and label.high == inputs.classes


@metric_rule("class-id-out-of-range")
def class_id_out_of_range(inputs: MetricInputs) -> Problem | None:
    """Some class ids have no score in the prediction.

    TFMA crashes on a large id, and wraps a negative one around to a real class.

    Bad: the label 7 for three scores.
    Good: labels from 0 to 2.
    """
    strays = ids_without_class(inputs)
    if not strays or _is_one_based(inputs) or _unknown_labels(inputs):
        return None
    problem = Problem(
        headline=f"`{inputs.label_key}` is outside 0 to {inputs.classes - 1} in {share(strays, inputs.rows_checked)}",
        help="mend those labels, or give the model a score for every class",
        notes=other_label_notes(inputs),
        rows=strays.rows,
        samples=strays.samples,
        step="label",
        edits=label_edits(inputs),
    )
    return with_padding_advice(problem, inputs, strays)


@metric_rule("fractional-class-id")
def fractional_class_id(inputs: MetricInputs) -> Problem | None:
    """Some class ids are not whole numbers.

    TFMA cuts the fraction off, or counts the row as wrong.

    Bad: a label that Transform scaled along with the features.
    Good: the label passed through as an integer.
    """
    fractional = inputs.scored.label[ValueFlag.FRACTIONAL]
    if not (inputs.reads_class_ids and inputs.shapes_fit and fractional):
        return None
    return Problem(
        headline=(
            f"`{inputs.label_key}` is not a whole number in {share(fractional, inputs.rows_checked)}, "
            f"but {inputs.name} reads it as a class id"
        ),
        help="name the label that holds the class ids",
        notes=other_label_notes(inputs),
        rows=fractional.rows,
        samples=fractional.samples,
        step="label",
        edits=label_edits(inputs),
    )


@metric_rule("label-outside-0-1")
def label_outside_0_1(inputs: MetricInputs) -> Problem | None:
    """A binary label is below 0 or above 1.

    AUC and its kin crash. A cross-entropy runs, and can even turn negative.

    Bad: the labels -1 and 1, or 1 and 2.
    Good: 0 and 1.
    """
    strays = non_binary_labels(inputs)
    if not strays or _unknown_labels(inputs):
        return None
    problem = Problem(
        headline=(
            f"`{inputs.label_key}` is outside 0 to 1 in {share(strays, inputs.rows_checked)}, "
            f"but {inputs.name} needs a binary label"
        ),
        help="map the label to 0 and 1 in a preprocessing function, and name its output in `label_key`",
        notes=other_label_notes(inputs),
        rows=strays.rows,
        samples=strays.samples,
        step="label",
        severity="warning" if inputs.is_incidental else "error",
        edits=label_edits(inputs),
    )
    return with_padding_advice(problem, inputs, strays)
