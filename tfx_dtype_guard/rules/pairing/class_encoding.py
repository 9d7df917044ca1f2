"""Class ids, one-hot vectors and single scores"""

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.rules.core.label_edits import label_edits, other_label_notes
from tfx_dtype_guard.rules.core.metric_edits import class_edits, prediction_edits
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

# The metric class that measures the same on another kind of label.
_FOR_CLASS_IDS = {
    "CategoricalAccuracy": "SparseCategoricalAccuracy",
    "TopKCategoricalAccuracy": "SparseTopKCategoricalAccuracy",
}
_FOR_ONE_HOT = {
    "SparseCategoricalAccuracy": "CategoricalAccuracy",
    "SparseTopKCategoricalAccuracy": "TopKCategoricalAccuracy",
    "SparseCategoricalCrossentropy": "CategoricalCrossentropy",
}


@metric_rule("one-score-for-classes", proved_by_sample=True)
def one_score_for_classes(inputs: MetricInputs) -> Problem | None:
    """A multi-class metric gets one number a row, such as a sigmoid or a class id.

    The best of one class is always class 0. CategoricalAccuracy gives 1.0 for any model, and
    SparseCategoricalAccuracy gives the share of zeros.

    Bad: one sigmoid output under CategoricalAccuracy.
    Good: BinaryAccuracy.
    """
    if not (inputs.is_multi_class and inputs.gets_one_score) or inputs.label_form is LabelForm.UNKNOWN:
        return None
    if inputs.classes > 1:
        return Problem(
            headline=f"`binarize` leaves {inputs.name} one score a row, but it needs one for each class",
            help="move it to a MetricsSpec without `binarize`",
            step="metric",
        )
    if inputs.classes == 1 and inputs.label_form is not LabelForm.SAME_SHAPE:
        return None  # `label-shape` judges these

    is_sigmoid = inputs.label.high <= 1 and inputs.prediction[ValueFlag.FRACTIONAL]
    if is_sigmoid:
        binary = _binary_class(inputs)
        advice = f"use {binary or 'a binary metric'}"
        edits = class_edits(inputs, binary)
    else:
        advice = "score the output that has one value for each class"
        edits = prediction_edits(inputs)
    return Problem(
        headline=f"the prediction is one number a row, but {inputs.name} needs a score for each class",
        help=advice,
        step="metric",
        edits=edits,
    )


def _binary_class(inputs: MetricInputs) -> str:
    if inputs.name.endswith("Accuracy"):
        return "BinaryAccuracy"
    return "BinaryCrossentropy" if inputs.is_cross_entropy else ""


@metric_rule("class-ids-for-one-hot", proved_by_sample=True)
def class_ids_for_one_hot(inputs: MetricInputs) -> Problem | None:
    """The label is a class id, and the metric needs a one-hot vector.

    CategoricalAccuracy takes every such label for class 0, so a model that always says 0 scores 1.0.

    Bad: labels 0, 1, 2 under CategoricalAccuracy.
    Good: SparseCategoricalAccuracy.
    """
    if inputs.label_form is not LabelForm.CLASS_IDS or not _needs_vectors(inputs):
        return None
    sparse = "SparseCategoricalCrossentropy" if inputs.is_cross_entropy else _FOR_CLASS_IDS.get(inputs.name, "")
    return Problem(
        headline=f"`{inputs.label_key}` is a class id, but {inputs.name} needs a vector of width {inputs.classes}",
        help=f"use {sparse}, or one-hot encode the label" if sparse else "one-hot encode the label",
        notes=other_label_notes(inputs),
        step="metric",
        edits=class_edits(inputs, sparse) + label_edits(inputs),
    )


def _needs_vectors(inputs: MetricInputs) -> bool:
    if inputs.pairing is Pairing.ONE_HOT:
        return not inputs.gets_one_score  # `one-score-for-classes` comes first
    if inputs.pairing is Pairing.CELLS:
        return inputs.requirements.binary_labels and not inputs.reads_class_ids
    return False


@metric_rule("one-hot-for-class-ids", proved_by_sample=True)
def one_hot_for_class_ids(inputs: MetricInputs) -> Problem | None:
    """The label is a vector, and the metric needs a class id.

    Keras's `Sparse` metrics take one id for each vector of scores.

    Bad: one-hot labels under SparseCategoricalAccuracy.
    Good: CategoricalAccuracy.
    """
    if inputs.pairing is not Pairing.CLASS_ID or inputs.gets_one_score:
        return None
    if inputs.label_form is not LabelForm.SAME_SHAPE:
        return None
    is_multi_hot = inputs.label[ValueFlag.SUM_ABOVE_1]
    dense = "BinaryAccuracy" if is_multi_hot and "Accuracy" in inputs.name else _FOR_ONE_HOT.get(inputs.name, "")
    return Problem(
        headline=f"`{inputs.label_key}` is a vector of width {inputs.label.width}, but {inputs.name} needs a class id",
        help=f"use {dense}" if dense else "make the label a class id",
        notes=other_label_notes(inputs),
        step="metric",
        edits=class_edits(inputs, dense) + label_edits(inputs),
    )
