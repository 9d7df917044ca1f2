"""Choosing classes: `binarize`, `aggregate` and top-k"""

from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.plan import spec_of
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.rules.core.edits import Edit, setting
from tfx_dtype_guard.rules.core.metric_edits import class_edits, setting_edits
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

_BINARY_CLASSES = 2  # the negative one, then the positive one
_POSITIVE_CLASS = 1
_KERAS_DEFAULT_K = 5
_TFMA_DEFAULT_THRESHOLDS = 10_000  # what its AUC takes where there is no `top_k`


@metric_rule("classes-for-binary", never_crashes=True)
def classes_for_binary(inputs: MetricInputs) -> Problem | None:
    """A binary metric gets a softmax, and is not told which class is the positive one.

    TFMA scores every class of every row as a binary case. BinaryAccuracy gives 0.8 to a ten-class model that is always
    wrong, and AUC gives 0.75 to a constant two-class model. For other metrics on three or more classes that is a micro
    average, which may be what you want: a warning.

    Bad: a softmax under BinaryAccuracy.
    Good: SparseCategoricalAccuracy; or `binarize { class_ids { values: 1 } }`; or `aggregate { micro_average: true }`.
    """
    if inputs.pairing is not Pairing.FLATTENED or inputs.metric.reduced:
        return None
    if not _has_one_class_a_row(inputs):
        return None
    is_accuracy = inputs.name == "BinaryAccuracy"
    if inputs.metric.compiled and not (inputs.has_threshold or is_accuracy):
        return None  # Keras itself computed it that way in training

    if is_accuracy:
        has_ids = inputs.label_form is LabelForm.CLASS_IDS
        categorical = "SparseCategoricalAccuracy" if has_ids else "CategoricalAccuracy"
        advice = f"use {categorical}"
        edits = class_edits(inputs, categorical)
    else:
        advice = "say which class is positive with `binarize`, or how to average with `aggregate`"
        edits = _binarize_edits(inputs)
    return Problem(
        headline=f"{inputs.name} is a binary metric, but the model predicts one of {inputs.classes} classes",
        help=advice,
        step="metric",
        severity="error" if _flattening_misleads(inputs) else "warning",
        edits=edits,
    )


def _has_one_class_a_row(inputs: MetricInputs) -> bool:
    """Whether the label is a class id, or a one-hot vector beside a softmax."""
    if inputs.label_form is LabelForm.SAME_SHAPE:
        return inputs.prediction.is_softmax and inputs.label.sums_to_1
    return inputs.label_form is LabelForm.CLASS_IDS


def _flattening_misleads(inputs: MetricInputs) -> bool:
    """Whether to score each class as a binary case gives a number that nobody could want."""
    if not inputs.requirements.binary_labels:
        return False
    has_two_classes = inputs.classes == _BINARY_CLASSES
    if inputs.name == "BinaryAccuracy":
        # Two scores that sum to 1 are both right or both wrong, so that accuracy is the true one.
        return not (has_two_classes and inputs.prediction.is_softmax)
    return has_two_classes  # of more classes, it is a micro average


def _binarize_edits(inputs: MetricInputs) -> tuple[Edit, ...]:
    if inputs.metric.compiled or inputs.classes != _BINARY_CLASSES:
        return ()
    path = (*spec_of(inputs.metric.path), "binarize", "class_ids", "values")
    return (setting(path, [_POSITIVE_CLASS]),)


@metric_rule("class-beyond-output", proved_by_sample=True)
def class_beyond_output(inputs: MetricInputs) -> Problem | None:
    """`binarize`, `aggregate` or `top_k` asks for a class or a rank that the prediction doesn't have.

    A single sigmoid counts as one class, with the id 0.

    Bad: `class_ids { values: 3 }` for three classes.
    Good: ids from 0 to 2.
    """
    metric, classes = inputs.metric, inputs.classes
    if not (inputs.crashes and inputs.needs_inputs and inputs.prediction) or metric.query_key:
        return None
    beyond = [f"class {class_id}" for class_id in metric.class_ids if not 0 <= class_id < classes]
    beyond += [f"the top {k}" for k in metric.top_k + metric.ranks if k > classes]
    if not beyond:
        return None
    return Problem(
        headline=f"{inputs.name} asks for {beyond[0]}, but the prediction has width {classes}",
        help=f"keep class ids under {classes}, and k at most that",
        step="metric",
    )


@metric_rule("top-k-covers-all", proved_by_sample=True, never_crashes=True)
def top_k_covers_all(inputs: MetricInputs) -> Problem | None:
    """A top-k metric has a k as large as the number of classes.

    Every class is then in the top k, and any model scores 1.0. Keras's default k is 5.

    Bad: SparseTopKCategoricalAccuracy on three classes.
    Good: the same with `config: '"k": 2'`.
    """
    if not inputs.shapes_fit or inputs.metric.query_key:
        return None
    if inputs.crashes and not _is_top_k_accuracy(inputs):
        return None  # `class-beyond-output` judges these
    k = min(_deciding_ks(inputs), default=None)
    if k is None or k < inputs.classes:
        return None
    if inputs.classes == 1:
        headline = f"{inputs.name} takes the top {k} of a single score, so that score plays no part"
        advice = "leave out the top k; to rank the examples of a query, set `query_key`"
    else:
        headline = f"{inputs.name} takes the top {k} of {inputs.classes} classes, so the scores play no part"
        advice = f"set k below {inputs.classes}"
    return Problem(
        headline=headline,
        help=advice,
        step="metric",
        severity="warning" if inputs.is_incidental else "error",
    )


def _is_top_k_accuracy(inputs: MetricInputs) -> bool:
    return "TopK" in inputs.name


def _deciding_ks(inputs: MetricInputs) -> list[int]:
    """The metric's values of k, where it is a fault if even the smallest takes in every class."""
    metric = inputs.metric
    ks = []
    if _is_top_k_accuracy(inputs):
        ks.append(metric.settings.get("k", _KERAS_DEFAULT_K))
    is_plain_recall = inputs.name in ("Recall", "TPR") and "thresholds" not in metric.settings
    if inputs.classes == 1 or (is_plain_recall and inputs.has_threshold):
        ks.extend(metric.top_k)
    return ks


@metric_rule("top-k-curve-without-thresholds", reads=Part.PLAN, proved_by_sample=True, never_crashes=True)
def top_k_curve_without_thresholds(inputs: MetricInputs) -> Problem | None:
    """An AUC under `top_k` has no `num_thresholds`.

    TFMA then draws the curve through a single point, and gives 0 for any model.

    Bad: AUC with `binarize { top_k_list { values: 2 } }`.
    Good: the same with `config: '"num_thresholds": 10000'`.
    """
    metric = inputs.metric
    is_tfma_curve = inputs.name.startswith("AUC") and not metric.keras
    if not (is_tfma_curve and metric.top_k):
        return None
    if metric.settings.get("num_thresholds") or metric.settings.get("thresholds"):
        return None
    return Problem(
        headline=f"{inputs.name} under `top_k` has no `num_thresholds`, and is 0 for any model",
        help="set `num_thresholds` in its config",
        step="metric",
        edits=setting_edits(inputs, "num_thresholds", _TFMA_DEFAULT_THRESHOLDS),
    )
