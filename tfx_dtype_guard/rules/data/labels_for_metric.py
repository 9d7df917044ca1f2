"""Valid labels that don't suit the metric"""

from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.rules.core.facts import share
from tfx_dtype_guard.rules.core.label_faults import ids_without_class, non_binary_labels
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

_PRECISIONS = ("Precision", "PPV")  # on one class they are not NaN, but the same for every model


@metric_rule("multi-hot-for-one-hot", "warning", never_crashes=True)
def multi_hot_for_one_hot(inputs: MetricInputs) -> Problem | None:
    """Some rows have several classes, and the metric expects one.

    CategoricalAccuracy counts only the first of them as right, and so does a multi-class confusion matrix.

    Bad: multi-label tags under CategoricalAccuracy.
    Good: BinaryAccuracy, or AUC with `aggregate`.
    """
    expects_one_class = inputs.pairing is Pairing.ONE_HOT or inputs.name.startswith("MultiClassConfusionMatrix")
    if not (expects_one_class and inputs.shapes_fit and inputs.label_form is LabelForm.SAME_SHAPE):
        return None
    multi_hot = inputs.scored.label[ValueFlag.SUM_ABOVE_1]
    if not multi_hot or non_binary_labels(inputs):
        return None
    return Problem(
        headline=(
            f"`{inputs.label_key}` has several classes in {share(multi_hot, inputs.rows_checked)}, "
            f"but {inputs.name} expects one"
        ),
        help="use a metric that judges each class, such as BinaryAccuracy",
        rows=multi_hot.rows,
        samples=multi_hot.samples,
        step="metric",
    )


@metric_rule("one-class-only", reads=Part.FULL_SCAN, never_crashes=True)
def one_class_only(inputs: MetricInputs) -> Problem | None:
    """The labels have no positives or no negatives, and the metric needs both.

    AUC is then 0, and Recall is NaN. For one of several classes, under `binarize` or a macro average, it is a warning
    unless it has a threshold.

    Bad: an evaluated split with only negatives.
    Good: a split that has both.
    """
    if not (_needs_both_classes(inputs) and inputs.shapes_fit):
        return None
    if non_binary_labels(inputs) or ids_without_class(inputs):
        return None  # the wrong labels may be the missing class

    advice = "evaluate examples of both kinds; if the data has them, look at how the label is made"
    label = inputs.scored.label
    is_constant = label.low == label.high and label.low in (0, 1)
    if is_constant and inputs.label_form is LabelForm.SAME_SHAPE:
        return Problem(
            headline=(
                f"`{inputs.label_key}` is {label.low:g} in every example that counts, "
                f"but {inputs.name} needs both classes"
            ),
            help=advice,
            step="label",
            explains=("one-class-slice",),
        )
    if one_sided := _one_sided_classes(inputs):
        return Problem(
            headline=f"class {one_sided[0]} is in every example or in none, but {inputs.name} needs both",
            help=advice,
            step="label",
            explains=("one-class-slice",),
            severity="error" if inputs.has_threshold else "warning",
        )
    return None


def _needs_both_classes(inputs: MetricInputs) -> bool:
    """A curve always does. A ratio of counts matters only under a threshold, since default specs hold many."""
    if inputs.requirements.both_classes:
        return True
    if not inputs.has_threshold or inputs.requirements.scores is not Scores.THRESHOLDED:
        return False
    label = inputs.scored.label
    is_constant = label.low == label.high and inputs.label_form is LabelForm.SAME_SHAPE
    return is_constant and (inputs.gives_non_finite or inputs.name in _PRECISIONS)


def _one_sided_classes(inputs: MetricInputs) -> list[int]:
    """Of the classes that the metric scores one by one, those that are the label of every row or of none."""
    label, counts = inputs.scored.label, inputs.scored.label_counts
    if counts is None or not label:
        return []
    rows = label.shapes[label.shape].rows
    asked = inputs.metric.class_ids + inputs.metric.averaged_ids
    counted = [class_id for class_id in asked if 0 <= class_id < len(counts)]
    return [class_id for class_id in counted if counts[class_id] in (0, rows)]


@metric_rule("zero-label-percentage", never_crashes=True)
def zero_label_percentage(inputs: MetricInputs) -> Problem | None:
    """A percentage error meets labels of 0.

    TFMA skips those rows, however wrong the model is on them, and Keras divides by nearly nothing. Under 1% of the rows
    is a warning for TFMA's metric.

    Bad: MeanAbsolutePercentageError on sales that are often 0.
    Good: MeanAbsoluteError.
    """
    if inputs.name != "MeanAbsolutePercentageError" or not inputs.shapes_fit:
        return None
    zeros = inputs.scored.label[ValueFlag.ZERO]
    if not zeros:
        return None
    skips_few_rows = inputs.is_rare(zeros) and not inputs.metric.keras
    return Problem(
        headline=f"`{inputs.label_key}` is 0 in {share(zeros, inputs.rows_checked)}, where {inputs.name} is undefined",
        help="use MeanAbsoluteError",
        rows=zeros.rows,
        samples=zeros.samples,
        step="metric",
        severity="warning" if inputs.is_incidental or skips_few_rows else "error",
    )
