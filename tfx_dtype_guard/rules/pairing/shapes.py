"""Shapes of labels and predictions"""

import math

from tfx_dtype_guard.evidence.profile import Shape, ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.rules.core.label_edits import label_edits, other_label_notes
from tfx_dtype_guard.rules.core.metric_edits import prediction_edits
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.words import batch_shape

_MAX_LISTED_SHAPES = 4  # as many as fit on a line
# TFMA's classes of these names one-hot encode a class id. Keras's don't.
_ONE_HOT_ENCODING = ("MeanSquaredError", "MeanAbsoluteError", "SquaredPearsonCorrelation")
_BROADCAST_NOTE = "the Evaluator would broadcast or one-hot encode one side, and report a meaningless number"


@metric_rule("label-shape", proved_by_sample=True)
def label_shape(inputs: MetricInputs, transform_graph: TransformGraphInfo | None) -> Problem | None:
    """The label has another width or rank than the prediction.

    Some metrics crash on it. Others broadcast one side over the other, and give a number that means nothing. TFMA's
    MeanSquaredError makes a Brier score of class ids and probabilities, which may be what you want: a warning.

    Bad: a mask stored as `[batch, 4096]`, against a prediction of `[batch, 64, 64, 3]`.
    Good: a schema that gives it the shape `[64, 64]`, or a preprocessing function that reshapes it.
    """
    if inputs.label_form is not LabelForm.OTHER_SHAPE and not _is_broadcast(inputs):
        return None
    if _is_distance_from_one_hot(inputs):
        return Problem(
            headline=f"{inputs.name} takes `{inputs.label_key}` for a class id, and scores its one-hot vector",
            help="if you want that, one-hot encode the label; if not, use a metric for classes",
            step="metric",
            severity="warning",
        )
    if math.prod(inputs.label.shape) == math.prod(_wanted_shape(inputs)):
        advice = _reshaping_advice(inputs, transform_graph)
    else:
        advice = "name the label that this output was trained on, or the output that belongs to this label"
    notes = other_label_notes(inputs)
    return Problem(
        headline=_shape_headline(inputs),
        help=advice,
        notes=notes if inputs.crashes else (_BROADCAST_NOTE, *notes),
        step="label",
        edits=label_edits(inputs) + prediction_edits(inputs),
    )


def _reshaping_advice(inputs: MetricInputs, transform_graph: TransformGraphInfo | None) -> str:
    """A tf.Example stores every feature flat, and only a schema tells the Evaluator its shape."""
    if inputs.label_function:
        return f"reshape the label in `{inputs.label_function}`"
    schema = f"give the Evaluator a `schema` in which `{inputs.label_key}` has the shape {list(_wanted_shape(inputs))}"
    if transform_graph and inputs.label_key not in transform_graph.outputs:
        return f"{schema}, or reshape it in a preprocessing function"
    return f"{schema}; for Transform's `transformed_examples`, that is its `post_transform_schema`"


def _is_broadcast(inputs: MetricInputs) -> bool:
    """Whether one label is compared with each of several predicted values."""
    if inputs.label_form is not LabelForm.CLASS_IDS or inputs.reads_class_ids:
        return False
    if inputs.requirements.binary_labels or inputs.requirements.scores is Scores.CLASS_IDS:
        return False  # `class-ids-for-one-hot` and `scores-for-class-ids` judge these
    return inputs.pairing is Pairing.CELLS


def _is_distance_from_one_hot(inputs: MetricInputs) -> bool:
    if inputs.name not in _ONE_HOT_ENCODING or inputs.metric.keras or inputs.crashes:
        return False
    label = inputs.scored.label
    has_class_ids = _is_broadcast(inputs) and not (label[ValueFlag.FRACTIONAL] or label[ValueFlag.NO_CLASS])
    return has_class_ids and inputs.prediction.is_probabilities


def _wanted_shape(inputs: MetricInputs) -> Shape:
    shape = inputs.prediction.shape
    if inputs.pairing is Pairing.CLASS_ID and inputs.classes > 1:
        shape = shape[:-1]
    return shape or (1,)


def _shape_headline(inputs: MetricInputs) -> str:
    key, label = inputs.label_key, inputs.label
    both_are_vectors = label.width != 1 and inputs.classes != 1
    if both_are_vectors and label.shape[:-1] == inputs.prediction.shape[:-1]:
        return f"`{key}` has width {label.width}, but the model predicts {inputs.classes} values a row"
    wanted = batch_shape(_wanted_shape(inputs))
    return f"`{key}` has shape {batch_shape(label.shape)}, but {inputs.name} needs {wanted} for this prediction"


@metric_rule("uneven-rows")
def uneven_rows(inputs: MetricInputs) -> Problem | None:
    """The label or the prediction varies in length from row to row.

    TFMA doesn't turn a list of class ids into a multi-hot vector: it one-hot encodes a list of one, reads a list as
    long as the prediction as a vector, and crashes on the rest. With `padding_options` it runs, but the padding
    counts in the metric, which is a warning.

    Bad: the label `[2, 7]` for ten classes.
    Good: a multi-hot vector of width ten; for sequences, one fixed length and a weight of 0 on the padding.
    """
    if not (inputs.reads_label and inputs.has_both_sides) or inputs.label_is_text:
        return None
    uneven = inputs.label if inputs.label.is_uneven else inputs.prediction
    if not uneven.is_uneven or _takes_uneven_rows(inputs):
        return None

    subject = f"`{inputs.label_key}`" if inputs.label.is_uneven else "the prediction"
    is_padded = inputs.model_plan.pads and inputs.metric.keras
    if is_padded and not inputs.crashes:
        headline = f"{subject} varies in length, and {inputs.name} counts the padding as data"
    else:
        headline = f"{subject} varies in length, but {inputs.name} needs one shape"
    shapes = sorted(uneven.shapes.items())
    listed = [f"{batch_shape(shape)} in {count.rows:,}" for shape, count in shapes[:_MAX_LISTED_SHAPES]]
    unusual = next(count for shape, count in shapes if shape != uneven.shape)
    return Problem(
        headline=headline,
        help=(
            "make it one length in a preprocessing function: a multi-hot vector for a list of classes, "
            "or padding with a weight of 0 for a sequence"
        ),
        facts={"shapes": ", ".join(listed)},
        notes=other_label_notes(inputs),
        samples=unusual.samples,
        step="label",
        severity=inputs.error_if(not is_padded),
        edits=label_edits(inputs),
    )


def _takes_uneven_rows(inputs: MetricInputs) -> bool:
    if inputs.crashes:
        return False
    if inputs.pairing in (Pairing.EXACT, Pairing.ANY_SHAPE):
        return True
    # TFMA's own metrics go row by row, so it is enough that each label fits its prediction.
    both_vary = inputs.label.is_uneven and inputs.prediction.is_uneven
    return both_vary and not inputs.label[ValueFlag.UNPAIRED] and not inputs.metric.keras
