"""Shapes"""

import math
from typing import Any

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.rules.base import Problem, located, metric_rule
from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.rules.use import Use
from tfx_dtype_guard.words import batch_shape

_SPARSE = {
    "CategoricalAccuracy": "SparseCategoricalAccuracy",
    "TopKCategoricalAccuracy": "SparseTopKCategoricalAccuracy",
    "CategoricalCrossEntropy": "SparseCategoricalCrossentropy",
    "CategoricalCrossentropy": "SparseCategoricalCrossentropy",
}
_DENSE = {sparse: dense for dense, sparse in _SPARSE.items()}
_BINARY = {"Accuracy": "BinaryAccuracy", "entropy": "BinaryCrossentropy", "Entropy": "BinaryCrossentropy"}


def _for_classes(use: Use) -> bool:
    return use.requirements.pairing in (Pairing.CLASS_ID, Pairing.ONE_HOT, Pairing.CLASS_ID_OR_VECTOR)


def _one_score(use: Use) -> bool:
    return use.classes == 1 or use.metric.one_class_at_a_time


def _needs_vectors(use: Use) -> bool:
    wants = use.requirements.pairing == Pairing.ONE_HOT or (
        use.requirements.pairing == Pairing.CELLS and use.requirements.binary_labels
    )
    return use.fit == "ids" and wants and not use.takes_ids and not (_for_classes(use) and _one_score(use))


@metric_rule("one-score-for-classes", proved_by_sample=True)
def one_score_for_classes(use: Use) -> Any:
    """A multi-class metric gets one number a row, such as a sigmoid or a class id.

    The best of one class is always class 0. CategoricalAccuracy gives 1.0 for any model, and
    SparseCategoricalAccuracy gives the share of zeros.

    Bad: one sigmoid output under CategoricalAccuracy.
    Good: BinaryAccuracy.
    """
    if use.fit == "unknown" or not (_for_classes(use) and _one_score(use)) or (use.classes == 1 and use.fit != "same"):
        return None
    if use.classes > 1:
        return Problem(
            f"`binarize` leaves {use.name} one score a row, but it needs one for each class",
            "move it to a MetricsSpec without `binarize`",
            step="metric",
        )
    binary = next((name for ending, name in _BINARY.items() if use.name.endswith(ending)), "")
    is_sigmoid = use.label.high <= 1 and bool(use.prediction[ValueFlag.FRACTIONAL])
    return Problem(
        f"the prediction is one number a row, but {use.name} needs a score for each class",
        f"use {binary or 'a binary metric'}" if is_sigmoid else "score the output that has one value for each class",
        step="metric",
        edits=use.instead(binary) if is_sigmoid else use.prediction_edits(),
    )


@metric_rule("class-ids-for-one-hot", proved_by_sample=True)
def class_ids_for_one_hot(use: Use) -> Any:
    """The label is a class id, and the metric needs a one-hot vector.

    CategoricalAccuracy takes every such label for class 0, so a model that always says 0 scores 1.0.

    Bad: labels 0, 1, 2 under CategoricalAccuracy.
    Good: SparseCategoricalAccuracy.
    """
    if not _needs_vectors(use):
        return None
    sparse = _SPARSE.get(use.name, "SparseCategoricalCrossentropy" if use.name.lower().endswith("entropy") else "")
    return Problem(
        f"`{use.key}` is a class id, but {use.name} needs a vector of width {use.classes}",
        f"use {sparse}, or one-hot encode the label" if sparse else "one-hot encode the label",
        notes=use.option_notes(),
        step="metric",
        edits=use.instead(sparse) + use.label_edits(),
    )


@metric_rule("one-hot-for-class-ids", proved_by_sample=True)
def one_hot_for_class_ids(use: Use) -> Any:
    """The label is a vector, and the metric needs a class id.

    Keras's `Sparse` metrics take one id for each vector of scores.

    Bad: one-hot labels under SparseCategoricalAccuracy.
    Good: CategoricalAccuracy.
    """
    if use.requirements.pairing != Pairing.CLASS_ID or use.fit != "same" or _one_score(use):
        return None
    dense = (
        "BinaryAccuracy" if use.label[ValueFlag.SUM_ABOVE_1] and "Accuracy" in use.name else _DENSE.get(use.name, "")
    )
    return Problem(
        f"`{use.key}` is a vector of width {use.label.width}, but {use.name} needs a class id",
        f"use {dense}" if dense else "make the label a class id",
        notes=use.option_notes(),
        step="metric",
        edits=use.instead(dense) + use.label_edits(),
    )


@metric_rule("label-shape", proved_by_sample=True)
def label_shape(use: Use) -> Any:
    """The label has another width or rank than the prediction.

    Some metrics crash on it. Others broadcast one side over the other, and give a number that means nothing.

    Bad: a mask stored as `[batch, 4096]`, against a prediction of `[batch, 64, 64, 3]`.
    Good: a preprocessing function that reshapes it to `[batch, 64, 64]`.
    """
    label, prediction = use.label, use.prediction
    broadcast = (
        use.fit == "ids" and use.requirements.pairing == Pairing.CELLS and not (use.takes_ids or _needs_vectors(use))
    )
    if not (use.fit == "other" or broadcast) or (use.requirements.scores == Scores.CLASS_IDS and use.fit == "ids"):
        return None
    wanted = (
        prediction.shape[:-1] if use.requirements.pairing == Pairing.CLASS_ID and use.classes > 1 else prediction.shape
    )
    headline = (
        f"`{use.key}` has shape {batch_shape(label.shape)}, "
        f"but {use.name} needs {batch_shape(wanted or (1,))} for this prediction"
    )
    if (
        len(label.shape) == len(prediction.shape)
        and 1 not in (label.width, use.classes)
        and label.shape[:-1] == prediction.shape[:-1]
    ):
        headline = f"`{use.key}` has width {label.width}, but the model predicts {use.classes} values a row"
    same_size = math.prod(label.shape) == math.prod(wanted)
    return Problem(
        headline,
        "reshape the label in a preprocessing function, and name that in `preprocessing_function_names`"
        if same_size
        else "name the label that this output was trained on, or the output that belongs to this label",
        notes=("the Evaluator would broadcast or one-hot encode one side, and report a meaningless number",)
        * (not use.crashes)
        + use.option_notes(),
        step="label",
        edits=use.label_edits() + use.prediction_edits(),
    )


@metric_rule("uneven-rows")
def uneven_rows(use: Use) -> Any:
    """The label or the prediction varies in length from row to row.

    TFMA doesn't turn a list of class ids into a multi-hot vector: it one-hot encodes a list of one, reads a list as
    long as the prediction as a vector, and crashes on the rest. With `padding_options` it runs, but the padding
    counts in the metric, which is a warning.

    Bad: the label `[2, 7]` for ten classes.
    Good: a multi-hot vector of width ten; for sequences, one fixed length and a weight of 0 on the padding.
    """
    label, prediction = use.label, use.prediction
    if (
        not (label and prediction and use.reads_label)
        or use.has_strings
        or len(label.shapes) == len(prediction.shapes) == 1
    ):
        return None
    in_step = (
        len(label.shapes) > 1 and len(prediction.shapes) > 1 and not label[ValueFlag.UNPAIRED] and not use.metric.keras
    )
    if not use.crashes and (in_step or use.requirements.pairing in (Pairing.EXACT, Pairing.ANY_SHAPE)):
        return None
    uneven, name = (label, f"`{use.key}`") if len(label.shapes) > 1 else (prediction, "the prediction")
    odd = next(tally for shape, tally in sorted(uneven.shapes.items()) if shape != uneven.shape)
    padded = use.model.pads and use.metric.keras
    return Problem(
        f"{name} varies in length, "
        + (
            f"and {use.name} counts the padding as data"
            if padded and not use.crashes
            else f"but {use.name} needs one shape"
        ),
        "make it one length in a preprocessing function: a multi-hot vector for a list of classes, "
        "or padding with a weight of 0 for a sequence",
        {
            "shapes": ", ".join(
                f"{batch_shape(shape)} in {tally.rows:,}" for shape, tally in sorted(uneven.shapes.items())[:4]
            )
        },
        use.option_notes(),
        severity=use.block_if(not padded),
        step="label",
        edits=use.label_edits(),
        samples=located(use.ev, odd)["samples"],
    )


@metric_rule("classes-for-binary", never_crashes=True)
def classes_for_binary(use: Use) -> Any:
    """A binary metric gets a softmax, and is not told which class is the positive one.

    TFMA scores every class of every row as a binary case. BinaryAccuracy gives 0.8 to a ten-class model that is always
    wrong, and AUC gives 0.75 to a constant two-class model. For other metrics on three or more classes that is a micro
    average, which may be what you want: a warning.

    Bad: a softmax under BinaryAccuracy.
    Good: SparseCategoricalAccuracy; or `binarize { class_ids { values: 1 } }`; or `aggregate { micro_average: true }`.
    """
    one_hot = (
        use.fit == "same"
        and use.prediction.is_softmax
        and not (use.label[ValueFlag.SUM_ABOVE_1] or use.label[ValueFlag.SUM_BELOW_1])
    )
    if use.requirements.pairing != Pairing.FLATTENED or use.metric.reduced or not (use.fit == "ids" or one_hot):
        return None
    accuracy = use.name == "BinaryAccuracy"
    if use.metric.compiled and not (use.thresholded or accuracy):
        return None  # Keras itself computed it that way in training
    wrong = (
        use.requirements.binary_labels
        and (use.classes == 2 or accuracy)
        and not (use.classes == 2 and accuracy and use.prediction.is_softmax)
    )
    categorical = ("SparseCategoricalAccuracy" if use.fit == "ids" else "CategoricalAccuracy") if accuracy else ""
    binarize = setting((*use.metric.path[:2], "binarize", "class_ids", "values"), [1])
    return Problem(
        f"{use.name} is a binary metric, but the model predicts one of {use.classes} classes",
        f"use {categorical}"
        if accuracy
        else "say which class is positive with `binarize`, or how to average with `aggregate`",
        severity="error" if wrong else "warning",
        step="metric",
        edits=use.instead(categorical) or ((binarize,) if use.classes == 2 and use.metric.path else ()),
    )


@metric_rule("class-beyond-output", proved_by_sample=True)
def class_beyond_output(use: Use) -> Any:
    """`binarize`, `aggregate` or `top_k` asks for a class or a rank that the prediction doesn't have.

    A single sigmoid counts as one class, with the id 0.

    Bad: `class_ids { values: 3 }` for three classes.
    Good: ids from 0 to 2.
    """
    metric = use.metric
    beyond = [f"class {i}" for i in metric.class_ids if not 0 <= i < use.classes]
    beyond += [f"the top {k}" for k in metric.top_k + metric.ranks if k > use.classes]
    if not (use.prediction and beyond and use.crashes) or metric.query_key:
        return None
    headline = f"{use.name} asks for {beyond[0]}, but the prediction has width {use.classes}"
    return Problem(headline, f"keep class ids under {use.classes}, and k at most that", step="metric")


@metric_rule("top-k-covers-all", proved_by_sample=True, never_crashes=True)
def top_k_covers_all(use: Use) -> Any:
    """A top-k metric has a k as large as the number of classes.

    Every class is then in the top k, and any model scores 1.0. Keras's default k is 5.

    Bad: SparseTopKCategoricalAccuracy on three classes.
    Good: the same with `config: '"k": 2'`.
    """
    ks = [use.metric.settings.get("k", 5)] if "TopK" in use.name else []
    ks += (
        use.metric.top_k
        if use.name in ("Recall", "TPR") and use.thresholded and "thresholds" not in use.metric.settings
        else ()
    )
    ks += use.metric.top_k if use.classes == 1 else ()
    if (
        not (use.fits and ks and min(ks) >= use.classes)
        or use.metric.query_key
        or (use.crashes and "TopK" not in use.name)
    ):
        return None
    headline = f"{use.name} takes the top {min(ks)} of {use.classes} classes, so the scores play no part"
    return Problem(
        headline, f"set k below {use.classes}", severity="warning" if use.incidental else "error", step="metric"
    )


@metric_rule("top-k-curve-without-thresholds", proved_by_sample=True, never_crashes=True)
def top_k_curve_without_thresholds(use: Use) -> Any:
    """An AUC under `top_k` has no `num_thresholds`.

    TFMA then draws the curve through a single point, and gives 0 for any model.

    Bad: AUC with `binarize { top_k_list { values: 2 } }`.
    Good: the same with `config: '"num_thresholds": 10000'`.
    """
    metric = use.metric
    has_thresholds = metric.settings.get("num_thresholds") or metric.settings.get("thresholds")
    if not (use.name.startswith("AUC") and metric.top_k) or metric.keras or has_thresholds:
        return None
    headline = f"{use.name} under `top_k` has no `num_thresholds`, and is 0 for any model"
    return Problem(
        headline, "set `num_thresholds` in its config", step="metric", edits=use.with_setting("num_thresholds", 10_000)
    )
