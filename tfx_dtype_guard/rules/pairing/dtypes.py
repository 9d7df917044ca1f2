"""Dtypes of labels and predictions"""

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.profile import Profile, ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, export_help
from tfx_dtype_guard.rules.core.facts import describe_label, key_fact, share
from tfx_dtype_guard.rules.core.label_edits import label_edits, other_label_notes, other_labels
from tfx_dtype_guard.rules.core.metric_edits import prediction_edits
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule

_WANTED_LABELS = {
    Pairing.CLASS_ID: "class ids",
    Pairing.CLASS_ID_OR_VECTOR: "class ids",
    Pairing.ONE_HOT: "one-hot vectors",
}


@metric_rule("string-label", proved_by_sample=True)
def string_label(inputs: MetricInputs) -> Problem | None:
    """The label holds strings, and the metric needs numbers.

    Transform turned the strings into the numbers that the model learned, but the Evaluator reads the raw feature. It
    fails with "Cast string to float is not supported", or, under `binarize`, counts every row as a negative.

    Bad: `label_key: "species"`
    Good: `label_key: "species_xf" preprocessing_function_names: "transform_features"`
    """
    if not (inputs.label_is_text and inputs.needs_numeric_label):
        return None
    strings = inputs.label[ValueFlag.TEXT] or sum(inputs.label.shapes.values(), RowCount())
    label_fact = f"{describe_label(inputs)}, {share(strings, inputs.rows_checked)}, such as {strings.samples[0].value}"
    wanted = _WANTED_LABELS.get(inputs.pairing, "numbers")
    unexported = _unexported_label(inputs)
    return Problem(
        headline=f"`{inputs.label_key}` holds strings, but {inputs.name} needs {wanted}",
        help=export_help(inputs, unexported) if unexported else _numeric_label_advice(inputs),
        facts=key_fact(inputs, "label") | {"label": label_fact},
        notes=other_label_notes(inputs),
        snippet=EXPORT_SNIPPET if unexported else (),
        rows=strings.rows,
        samples=strings.samples if strings.rows < inputs.rows_checked else (),  # if all are, none stands out
        step="label",
        edits=label_edits(inputs),
    )


def _unexported_label(inputs: MetricInputs) -> str:
    """The key of the best other label, if only the TransformGraph makes it."""
    candidates = other_labels(inputs)
    if candidates and candidates[0].in_graph_only:
        return candidates[0].key
    return ""


def _numeric_label_advice(inputs: MetricInputs) -> str:
    if label_edits(inputs):
        return "name the numeric label in `label_key`, and the function that makes it in `preprocessing_function_names`"
    return (
        "make the label a number in Transform, export that as a signature, "
        "and name both in `label_key` and `preprocessing_function_names`"
    )


@metric_rule("string-prediction", proved_by_sample=True)
def string_prediction(inputs: MetricInputs) -> Problem | None:
    """The prediction holds strings, and the metric needs numbers.

    Only ExactMatch and the text metrics compare strings.

    Bad: a signature that returns class names, under AUC.
    Good: a signature that returns scores, or `classes` and `scores` together.
    """
    if not (inputs.prediction.is_string and inputs.needs_inputs):
        return None
    if inputs.pairing is Pairing.EXACT or inputs.metric.requirements is None:
        return None  # the text metrics are among those that only a run can judge
    return Problem(
        headline=f"the prediction holds strings, but {inputs.name} needs numbers",
        help="score a signature or a `prediction_key` that gives the scores",
        step="prediction",
        edits=prediction_edits(inputs),
    )


@metric_rule("exact-match-types", never_crashes=True)
def exact_match_types(inputs: MetricInputs, full_scan: Scan | None) -> Problem | None:
    """ExactMatch compares strings with numbers, bytes with str, or labels with scores.

    They are never equal, so it gives 0 for any model.

    Bad: the label "Adelie" against the class id 0.
    Good: class names on both sides, or ids on both.
    """
    if inputs.pairing is not Pairing.EXACT or inputs.metric.settings.get("convert_to"):
        return None
    label, prediction = inputs.label, inputs.prediction
    if label.is_string and prediction.is_string and label.has_str != prediction.has_str:
        return Problem(
            headline=f"ExactMatch compares `{inputs.label_key}` with a prediction, but one is bytes and the other str",
            help="they never match: in your extractor, encode the str as UTF-8",
            step="label",
        )
    if not inputs.has_both_sides or _can_match(label, prediction, saw_every_row=full_scan is not None):
        return None
    return Problem(
        headline=(
            f"ExactMatch compares `{inputs.label_key}` ({label.dtype}) with the prediction ({prediction.dtype}), "
            "and they never match"
        ),
        help="give it a label and a prediction of one kind",
        step="label",
    )


def _can_match(label: Profile, prediction: Profile, *, saw_every_row: bool) -> bool:
    if label.is_string or prediction.is_string:
        return label.is_string and prediction.is_string
    scores_against_ids = prediction[ValueFlag.FRACTIONAL] and not label[ValueFlag.FRACTIONAL]
    return not (scores_against_ids and saw_every_row)  # a later label may be no whole number
