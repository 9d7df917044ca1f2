"""Dtypes."""

import numpy as np

from tests.unit.builder.columns import (
    IDS,
    NAMES,
    ONE_HOT,
    SCORES,
    SIGMOID,
    starting_with,
)
from tests.unit.builder.pieces import (
    metric,
    other_label,
)
from tests.unit.rules.case import BINARY, CRASH, Case
from tfx_dtype_guard.evidence.models import UnnamedFunction

DIGITS = np.array([b"0", b"1", b"2"], object)[IDS]
EXACT = {"metrics": ["ExactMatch"]}

CASES = [
    Case(
        "string-label",
        "class names, and no numeric label in sight",
        bad={"labels": NAMES, "crash": CRASH},
        near_misses=[
            {"labels": IDS, "crash": ""},
            {"metrics": ["ExampleCount"], "crash": ""},
            EXACT | {"predictions": NAMES, "crash": ""},
        ],
    ),
    Case(
        "string-label",
        "a function returns the ids",
        bad={
            "labels": NAMES,
            "other_labels": [other_label("label_xf", IDS, function="transform_features", sources=["label"])],
        },
    ),
    Case(
        "string-label",
        "only the TransformGraph makes the vectors",
        bad={
            "metrics": ["CategoricalAccuracy"],
            "labels": NAMES,
            "graph_outputs": ["label_xf"],
            "other_labels": [
                other_label(
                    "label_xf", ONE_HOT, function=UnnamedFunction.TRANSFORM_GRAPH, sources=["label"], in_graph_only=True
                )
            ],
        },
    ),
    Case(
        "string-label",
        "one word among digits",
        bad={"metrics": [metric("AUC", aggregated=True)], "labels": starting_with([b"none"], DIGITS)},
        near_misses=[{"labels": DIGITS}],
    ),
    Case("string-label", "digits under binarize", bad={"metrics": [metric("AUC", class_ids=(1,))], "labels": DIGITS}),
    Case(
        "string-prediction",
        "in one of several outputs",
        bad={
            "metrics": [metric("SparseCategoricalAccuracy", output="kind")],
            "predictions": NAMES,
            "lookup": {"offered": ("names", "probs"), "chosen": "names"},
            "prediction_key": {"kind": "names"},
        },
    ),
    Case(
        "string-prediction",
        "class names",
        bad={
            "predictions": NAMES,
            "lookup": {"offered": ("names", "probs"), "chosen": "names"},
            "prediction_key": "names",
        },
        near_misses=[{"predictions": SCORES}, {"metrics": ["ExampleCount"]}, {"metrics": ["Bleu"]}],
    ),
    Case(
        "exact-match-types",
        "names against ids",
        bad=EXACT | {"labels": NAMES, "predictions": IDS},
        near_misses=[
            {"predictions": NAMES},
            {"labels": IDS},
            {"metrics": [metric("ExactMatch", settings={"convert_to": "json"})]},
        ],
    ),
    Case(
        "exact-match-types",
        "bytes against str",
        bad=EXACT | {"labels": NAMES, "predictions": NAMES.astype(str).astype(object)},
        near_misses=[{"labels": NAMES.astype(str).astype(object)}],
    ),
    Case(
        "exact-match-types",
        "ids against scores",
        bad=BINARY | EXACT,
        near_misses=[{"labels": SIGMOID}, {"complete": False}],
    ),
]
