"""Label values."""

import numpy as np

from tests.unit.builder.columns import (
    BITS,
    IDS,
    ONE_HOT,
    ONES,
    PRICES,
    SCORES,
    starting_with,
)
from tests.unit.builder.pieces import (
    compiled,
    metric,
    other_label,
    threshold,
)
from tests.unit.rules.case import BINARY, CRASH, REGRESSION, Case

SHIFTED = other_label("label_xf", IDS, function="transform_features", sources=["label"])
PERCENTAGE = REGRESSION | {"metrics": ["MeanAbsolutePercentageError"]}
NO_CLASS_2 = {"labels": BITS, "predictions": SCORES[BITS]}

CASES = [
    Case(
        "label-not-finite",
        "a NaN label",
        bad=REGRESSION | {"labels": starting_with([np.nan], PRICES)},
        near_misses=[{"labels": PRICES}, {"weights": starting_with([0], ONES)}, {"metrics": ["ExampleCount"]}],
    ),
    Case(
        "label-not-finite",
        "a weight of 0 doesn't hide it from a Keras metric",
        bad=REGRESSION
        | {
            "metrics": ["RootMeanSquaredError"],
            "labels": starting_with([np.inf], PRICES),
            "weights": starting_with([0], ONES),
        },
    ),
    Case(
        "label-not-finite",
        "nor from a metric whose result is NaN",
        bad=REGRESSION
        | {"labels": starting_with([np.nan], PRICES), "weights": starting_with([0], ONES), "gives_nan": True},
        near_misses=[{"gives_nan": False}],
    ),
    Case(
        "unknown-label",
        "-1 in 1% of the rows",
        bad={"labels": starting_with([-1, -1], IDS)},
        near_misses=[
            {"labels": starting_with([0, 0], IDS)},
            {"weights": starting_with([0, 0], ONES)},
            {"metrics": [metric("SparseCategoricalCrossentropy", settings={"ignore_class": -1})]},
        ],
    ),
    Case(
        "unknown-label",
        "the out-of-vocabulary bucket in fewer",
        bad={"labels": starting_with([3], IDS)},
        severity="warning",
    ),
    Case(
        "unknown-label",
        "-1 and 1, where only class 1 is scored",
        bad={"metrics": [metric("AUC", class_ids=(1,))], "labels": 2 * BITS - 1},
        severity="warning",
    ),
    Case("unknown-label", "as few, with a crash", bad={"labels": starting_with([3], IDS), "crash": CRASH}),
    Case("unknown-label", "-1 among binary labels", bad=BINARY | {"labels": starting_with([-1, -1], BITS)}),
    Case(
        "unknown-label",
        "a one-hot vector of zeros",
        bad={"metrics": ["CategoricalAccuracy"], "labels": starting_with([[0, 0, 0]] * 2, ONE_HOT)},
        near_misses=[{"labels": ONE_HOT}],
    ),
    Case(
        "one-based-labels",
        "1 to 3 for three scores",
        bad={"labels": IDS + 1, "other_labels": [SHIFTED]},
        near_misses=[{"labels": IDS}],
    ),
    Case(
        "class-id-out-of-range",
        "an id past the out-of-vocabulary bucket",
        bad={"labels": starting_with([4], IDS)},
        near_misses=[{"labels": starting_with([2], IDS)}],
    ),
    Case(
        "class-id-out-of-range", "an id below -1", bad={"labels": starting_with([-2], IDS), "other_labels": [SHIFTED]}
    ),
    Case(
        "class-id-out-of-range",
        "an id below the one that the metric ignores",
        bad={
            "labels": starting_with([-2, -1], IDS),
            "metrics": [metric("SparseCategoricalCrossentropy", settings={"ignore_class": -1})],
        },
    ),
    Case(
        "fractional-class-id",
        "one id is a half",
        bad={"labels": starting_with([0.5], IDS.astype(np.float32))},
        near_misses=[{"labels": IDS.astype(np.float32)}],
    ),
    Case("fractional-class-id", "scaled ids, which are also out of range", bad={"labels": IDS * 2.5}),
    Case(
        "label-outside-0-1",
        "1 and 2",
        bad=BINARY | {"labels": BITS + 1},
        near_misses=[{"labels": BITS}, {"metrics": ["MeanLabel"]}],
    ),
    Case("label-outside-0-1", "-1 and 1", bad=BINARY | {"labels": 2 * BITS - 1}),
    Case(
        "label-outside-0-1",
        "under a compiled metric that nothing depends on",
        bad=BINARY | {"labels": BITS + 1, "metrics": [compiled("BinaryAccuracy")]},
        severity="warning",
    ),
    Case(
        "label-outside-0-1",
        "under the compiled loss",
        bad=BINARY | {"labels": BITS + 1, "metrics": [compiled("BinaryCrossentropy", name="loss")]},
    ),
    Case(
        "label-outside-0-1",
        "a 2 in a one-hot vector, which is no second class",
        bad={"metrics": ["CategoricalCrossentropy"], "labels": 2 * ONE_HOT},
    ),
    Case(
        "multi-hot-for-one-hot",
        "in a confusion matrix",
        bad={"metrics": ["MultiClassConfusionMatrixPlot"], "labels": starting_with([[1, 1, 0]], ONE_HOT)},
        near_misses=[{"labels": IDS}, {"metrics": ["MultiLabelConfusionMatrixPlot"]}],
        severity="warning",
    ),
    Case(
        "multi-hot-for-one-hot",
        "two classes in a row",
        bad={"metrics": ["CategoricalAccuracy"], "labels": starting_with([[1, 1, 0]], ONE_HOT)},
        near_misses=[{"labels": starting_with([[0.5, 0.5, 0]], ONE_HOT)}, {"metrics": ["BinaryAccuracy"]}],
        severity="warning",
    ),
    Case(
        "one-class-only",
        "no positives",
        bad=BINARY | {"labels": BITS * 0},
        near_misses=[{"labels": starting_with([0, 1], BITS * 0)}, {"complete": False}, {"metrics": ["BinaryAccuracy"]}],
    ),
    Case("one-class-only", "the negatives weigh 0", bad=BINARY | {"weights": ONES * BITS}),
    Case(
        "one-class-only",
        "a binarized class is in no row",
        bad=NO_CLASS_2 | {"metrics": [metric("AUC", class_ids=(2,))]},
        near_misses=[{"metrics": [metric("AUC", class_ids=(1,))]}],
        severity="warning",
    ),
    Case(
        "one-class-only",
        "a class of a macro average is in no row, with a threshold",
        bad=NO_CLASS_2
        | {"metrics": [metric("AUC", aggregated=True, averaged_ids=(0, 1, 2))], "thresholds": [threshold()]},
    ),
    Case(
        "zero-label-percentage",
        "0 in 1% of the rows",
        bad=PERCENTAGE | {"labels": starting_with([0, 0], PRICES)},
        near_misses=[{"labels": starting_with([1, 1], PRICES)}, {"metrics": ["MeanAbsoluteError"]}],
    ),
    Case(
        "zero-label-percentage", "in fewer", bad=PERCENTAGE | {"labels": starting_with([0], PRICES)}, severity="warning"
    ),
    Case(
        "zero-label-percentage",
        "as few, under Keras's class",
        bad=REGRESSION
        | {"labels": starting_with([0], PRICES), "metrics": [metric("MeanAbsolutePercentageError", keras=True)]},
    ),
    Case(
        "zero-label-percentage",
        "under a compiled metric that nothing depends on",
        bad=REGRESSION
        | {"labels": starting_with([0, 0], PRICES), "metrics": [compiled("MeanAbsolutePercentageError")]},
        severity="warning",
    ),
]
