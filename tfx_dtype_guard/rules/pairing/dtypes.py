"""Dtypes"""

from typing import Any

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.rules.base import Problem, located, metric_rule
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, export_help
from tfx_dtype_guard.rules.use import Use

_WANTS = {Pairing.CLASS_ID: "class ids", Pairing.CLASS_ID_OR_VECTOR: "class ids", Pairing.ONE_HOT: "one-hot vectors"}


@metric_rule("string-label", proved_by_sample=True)
def string_label(use: Use) -> Any:
    """The label holds strings, and the metric needs numbers.

    Transform turned the strings into the numbers that the model learned, but the Evaluator reads the raw feature. It
    fails with "Cast string to float is not supported", or, under `binarize`, counts every row as a negative.

    Bad: `label_key: "species"`
    Good: `label_key: "species_xf" preprocessing_function_names: "transform_features"`
    """
    if not (use.has_strings and use.reads_label) or use.requirements.pairing == Pairing.EXACT:
        return None
    rows = use.label[ValueFlag.TEXT] or sum(use.label.shapes.values(), RowCount())
    in_graph = next((option.key for option in use.options[:1] if option.in_graph_only), None)
    advice = (
        "make the label a number in Transform, export that as a signature, "
        "and name both in `label_key` and `preprocessing_function_names`"
    )
    if use.label_edits():
        advice = (
            "name the numeric label in `label_key`, and the function that makes it in `preprocessing_function_names`"
        )
    return Problem(
        f"`{use.key}` holds strings, but {use.name} needs {_WANTS.get(use.requirements.pairing, 'numbers')}",
        export_help(use._inputs, in_graph) if in_graph else advice,
        use.label_config() | {"label": use.label_fact(rows)},
        use.option_notes(),
        EXPORT_SNIPPET if in_graph else (),
        step="label",
        edits=use.label_edits(),
        rows=rows.rows,
        samples=located(use.ev, rows)["samples"] if rows.rows < use.ev.scan.rows else (),
    )


@metric_rule("string-prediction", proved_by_sample=True)
def string_prediction(use: Use) -> Any:
    """The prediction holds strings, and the metric needs numbers.

    Only ExactMatch and the text metrics compare strings.

    Bad: a signature that returns class names, under AUC.
    Good: a signature that returns scores, or `classes` and `scores` together.
    """
    if (
        not use.prediction.is_string
        or use.requirements.pairing == Pairing.EXACT
        or use.metric.requirements is None
        or not (use.reads_label or use.crashes)
    ):
        return None
    return Problem(
        f"the prediction holds strings, but {use.name} needs numbers",
        "score a signature or a `prediction_key` that gives the scores",
        step="prediction",
        edits=use.prediction_edits(),
    )


@metric_rule("exact-match-types", proved_by_sample=True, never_crashes=True)
def exact_match_types(use: Use) -> Any:
    """ExactMatch compares strings with numbers, or labels with scores.

    They are never equal, so it gives 0 for any model.

    Bad: the label "Adelie" against the class id 0.
    Good: class names on both sides, or ids on both.
    """
    label, prediction = use.label, use.prediction
    if use.requirements.pairing != Pairing.EXACT or not (label and prediction) or use.metric.settings.get("convert_to"):
        return None
    if label.is_string == prediction.is_string and (
        label.is_string or label[ValueFlag.FRACTIONAL] or not prediction[ValueFlag.FRACTIONAL]
    ):
        return None
    return Problem(
        f"ExactMatch compares `{use.key}` ({label.dtype}) with a {prediction.dtype} prediction, and they never match",
        "give it a label and a prediction of one kind",
        step="label",
    )
