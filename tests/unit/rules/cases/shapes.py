"""Shapes."""

import numpy as np

from tests.unit.builder.columns import (
    ESTIMATES,
    IDS,
    LOGITS,
    ONE_HOT,
    PRICES,
    ROWS,
    SCORES,
    SIGMOID,
    TWO_SCORES,
    starting_with,
    uneven,
)
from tests.unit.builder.pieces import (
    compiled,
    metric,
    other_label,
    threshold,
    threshold_by_name,
)
from tests.unit.rules.case import BINARY, CRASH, REGRESSION, STORED, Case, signatures

ACCURACY = {"metrics": ["CategoricalAccuracy"]}
TWO_CLASSES = BINARY | {"predictions": TWO_SCORES}
LISTS = uneven([[0, 2]], IDS)
GRID = np.tile(SCORES[:, None, None, :], (1, 2, 2, 1))
MASK = np.tile(IDS[:, None, None], (1, 2, 2))
SEQUENCES = REGRESSION | {"labels": uneven([[100, 101]], PRICES), "predictions": uneven([[100, 101]], ESTIMATES)}

CASES = [
    Case("one-score-for-classes", "a sigmoid", bad=BINARY | ACCURACY, near_misses=[{"metrics": ["BinaryAccuracy"]}]),
    Case(
        "one-score-for-classes",
        "a sigmoid, under a metric with no binary twin",
        bad=BINARY | {"metrics": ["CategoricalHinge"]},
    ),
    Case(
        "one-score-for-classes",
        "a class id",
        bad={"predictions": IDS, "model": {"signatures": signatures(scores=("output_0",))}},
    ),
    Case(
        "one-score-for-classes",
        "binarize",
        bad={"metrics": [metric("SparseCategoricalAccuracy", class_ids=(1,))]},
        near_misses=[{"metrics": ["SparseCategoricalAccuracy"]}],
    ),
    Case("one-score-for-classes", "one fraction for three classes, which is no sigmoid", bad={"predictions": SIGMOID}),
    Case("class-ids-for-one-hot", "CategoricalAccuracy", bad=ACCURACY, near_misses=[{"labels": ONE_HOT}]),
    Case(
        "class-ids-for-one-hot",
        "BinaryCrossentropy",
        bad={"metrics": ["BinaryCrossentropy"]},
        near_misses=[{"metrics": [metric("BinaryCrossentropy", class_ids=(1,))]}],
    ),
    Case(
        "class-ids-for-one-hot",
        "a metric with no sparse twin",
        bad={"metrics": ["CategoricalHinge"], "other_labels": [other_label("label_vector", ONE_HOT)]},
    ),
    Case("one-hot-for-class-ids", "one-hot vectors", bad={"labels": ONE_HOT}, near_misses=[{"labels": IDS}, ACCURACY]),
    Case("one-hot-for-class-ids", "multi-hot vectors", bad={"labels": starting_with([[1, 1, 0]], ONE_HOT)}),
    Case(
        "one-hot-for-class-ids",
        "a metric with no dense twin",
        bad={"labels": ONE_HOT, "metrics": [metric("MeanIoU", settings={"sparse_y_pred": False})]},
    ),
    Case(
        "label-shape",
        "a flat mask",
        bad={"labels": MASK.reshape(ROWS, 4), "predictions": GRID, "crash": CRASH},
        near_misses=[{"labels": MASK, "crash": ""}],
    ),
    Case(
        "label-shape",
        "a flat mask, which TFMA's own metric takes unless it crashes",
        bad={
            "metrics": [metric("AUC", aggregated=True)],
            "labels": MASK.reshape(ROWS, 4),
            "predictions": GRID,
            "crash": CRASH,
        },
        near_misses=[{"crash": ""}],
    ),
    Case(
        "label-shape",
        "a flat mask that is not Transform's",
        bad={"labels": MASK.reshape(ROWS, 4), "predictions": GRID, "crash": CRASH, "graph_outputs": ("image_xf",)},
    ),
    Case(
        "label-shape",
        "a flat mask from a function",
        bad={
            "labels": MASK.reshape(ROWS, 4),
            "predictions": GRID,
            "crash": CRASH,
            "model": {"transformed": {"label": "transform_features"}},
        },
    ),
    Case("label-shape", "another width", bad=ACCURACY | {"labels": np.eye(4)[IDS], "crash": CRASH}),
    Case(
        "label-shape",
        "one value is broadcast over three",
        bad={"metrics": ["RootMeanSquaredError"]},
        near_misses=[{"labels": ONE_HOT}],
    ),
    Case("label-shape", "a Brier score", bad={"metrics": ["MeanSquaredError"]}, severity="warning"),
    Case("label-shape", "no Brier score, on logits", bad={"metrics": ["MeanSquaredError"], "predictions": LOGITS}),
    Case("label-shape", "no Brier score, on other ids", bad={"metrics": ["MeanSquaredError"], "labels": IDS - 1}),
    Case("label-shape", "vectors for one score", bad=BINARY | {"labels": ONE_HOT}),
    Case(
        "label-shape", "vectors for one score, under a multi-class metric", bad=BINARY | ACCURACY | {"labels": ONE_HOT}
    ),
    Case(
        "label-shape",
        "a top-k metric is not judged until the shapes fit",
        bad={
            "metrics": [metric("Recall", top_k=(3,))],
            "thresholds": [threshold()],
            "labels": np.eye(4)[IDS],
            "predictions": LOGITS,
        },
    ),
    Case(
        "uneven-rows",
        "a list of classes",
        bad={"labels": LISTS},
        near_misses=[{"labels": IDS}, {"metrics": ["ExampleCount"]}, {"metrics": ["MinLabelPosition"]}],
    ),
    Case("uneven-rows", "stored predictions", bad=STORED | {"predictions": uneven([[0.5, 0.5]], SCORES)}),
    Case(
        "uneven-rows",
        "sequences that are in step, under a Keras metric",
        bad=SEQUENCES | {"metrics": ["RootMeanSquaredError"]},
        near_misses=[{"metrics": ["MeanSquaredError"]}],
    ),
    Case(
        "uneven-rows",
        "with padding_options",
        bad=SEQUENCES | {"metrics": ["RootMeanSquaredError"], "spec": {"pads": True}},
        severity="warning",
    ),
    Case(
        "uneven-rows",
        "with padding_options and a crash",
        bad=SEQUENCES | {"metrics": ["RootMeanSquaredError"], "spec": {"pads": True}, "crash": CRASH},
    ),
    Case(
        "uneven-rows",
        "lists of which one is empty, which is no missing label",
        bad={"labels": uneven([[], [0, 2]], IDS)},
    ),
    Case(
        "uneven-rows",
        "lists under TFMA's own metric",
        bad={"labels": uneven([[1, 0, 0]], IDS), "metrics": [metric("AUC", aggregated=True)]},
    ),
    Case(
        "classes-for-binary",
        "AUC on two classes",
        bad=TWO_CLASSES,
        near_misses=[{"metrics": [metric("AUC", class_ids=(1,))]}, {"metrics": [compiled("AUC")]}],
    ),
    Case(
        "classes-for-binary",
        "compiled, with a threshold",
        bad=TWO_CLASSES | {"metrics": [compiled("AUC")], "thresholds": [threshold_by_name("auc")]},
    ),
    Case(
        "classes-for-binary",
        "AUC on three is a micro average",
        bad={"metrics": ["AUC"]},
        near_misses=[{"metrics": [metric("AUC", aggregated=True)]}],
        severity="warning",
    ),
    Case("classes-for-binary", "BinaryAccuracy on three", bad={"metrics": ["BinaryAccuracy"]}),
    Case(
        "classes-for-binary",
        "the same on one-hot vectors, where independent sigmoids are no fault",
        bad={"metrics": ["BinaryAccuracy"], "labels": ONE_HOT},
        near_misses=[{"predictions": SCORES * 0.8}],
    ),
    Case(
        "classes-for-binary",
        "BinaryAccuracy on a softmax of two is the accuracy",
        bad=TWO_CLASSES | {"metrics": ["BinaryAccuracy"]},
        severity="warning",
    ),
    Case("classes-for-binary", "MeanLabel on two", bad=TWO_CLASSES | {"metrics": ["MeanLabel"]}, severity="warning"),
    Case(
        "class-beyond-output",
        "class 3 of three",
        bad={"metrics": [metric("Precision", class_ids=(3,))], "crash": CRASH},
        near_misses=[{"metrics": [metric("Precision", class_ids=(2,))], "crash": ""}, {"crash": ""}],
    ),
    Case(
        "class-beyond-output",
        "the top 4 of three",
        bad={"metrics": [metric("Precision", class_ids=(2,), top_k=(3, 4))], "crash": CRASH},
    ),
    Case("top-k-covers-all", "Keras's default k", bad={"metrics": ["SparseTopKCategoricalAccuracy"]}),
    Case(
        "top-k-covers-all",
        "k is the number of classes",
        bad={"metrics": [metric("SparseTopKCategoricalAccuracy", settings={"k": 3})]},
        near_misses=[{"metrics": [metric("SparseTopKCategoricalAccuracy", settings={"k": 2})]}],
    ),
    Case(
        "top-k-covers-all",
        "a compiled metric that nothing depends on",
        bad={"metrics": [compiled("SparseTopKCategoricalAccuracy")]},
        severity="warning",
    ),
    Case(
        "top-k-covers-all",
        "Recall with a threshold",
        bad={"metrics": [metric("Recall", top_k=(3,))], "thresholds": [threshold()]},
        near_misses=[{"thresholds": []}],
    ),
    Case(
        "top-k-covers-all",
        "the top of one sigmoid",
        bad=BINARY | {"metrics": [metric("Precision", top_k=(1,))]},
        near_misses=[{"metrics": [metric("Precision", top_k=(1,), query_key="query")]}],
    ),
    Case(
        "top-k-curve-without-thresholds",
        "AUC under top_k",
        bad={"metrics": [metric("AUC", top_k=(2,))]},
        near_misses=[
            {"metrics": [metric("AUC", top_k=(2,), settings={"num_thresholds": 100})]},
            {"metrics": [metric("AUC", top_k=(2,), keras=True)]},
        ],
    ),
    Case(
        "top-k-curve-without-thresholds",
        "seen before training",
        bad={"metrics": [metric("AUCPrecisionRecall", top_k=(2,))], "config_only": True},
    ),
]
