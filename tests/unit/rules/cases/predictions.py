"""Prediction values."""

import numpy as np

from tests.unit.builder.columns import (
    BITS,
    LOGITS,
    ONE_HOT,
    SIGMOID,
    starting_with,
)
from tests.unit.builder.pieces import (
    compiled,
    metric,
    threshold,
    threshold_by_name,
)
from tests.unit.rules.case import BINARY, REGRESSION, Case, signatures

LOGIT = BINARY | {"predictions": LOGITS[BITS, 1]}
FROM_LOGITS = {"from_logits": True}
DECISIONS = BINARY | {"predictions": BITS}
LOOKUP = {"offered": ("predictions", "probabilities"), "chosen": "predictions"}

CASES = [
    Case(
        "prediction-not-finite",
        "which no metric reads",
        bad=BINARY | {"metrics": ["MeanLabel", "ExampleCount"], "predictions": starting_with([np.nan], SIGMOID)},
        severity="warning",
    ),
    Case(
        "prediction-not-finite",
        "NaN in one row",
        bad=BINARY | {"predictions": starting_with([np.nan], SIGMOID)},
        near_misses=[{"predictions": SIGMOID}],
    ),
    Case(
        "prediction-not-finite",
        "an infinite logit, where a class that is ruled out is no fault",
        bad={"predictions": starting_with([[np.inf, 0, 0]], LOGITS)},
        near_misses=[{"predictions": starting_with([[3, 0, -np.inf]], LOGITS)}],
    ),
    Case(
        "prediction-not-finite",
        "which explains a cross-entropy of NaN",
        bad=BINARY
        | {"metrics": ["BinaryCrossEntropy"], "predictions": starting_with([np.nan, 1], SIGMOID), "gives_nan": True},
    ),
    Case(
        "logits-as-probabilities",
        "one score over 1 under AUC",
        bad=BINARY | {"predictions": starting_with([1.01], SIGMOID)},
        near_misses=[{"predictions": starting_with([1.00001], SIGMOID)}],
    ),
    Case(
        "logits-as-probabilities",
        "AUC with thresholds for probabilities",
        bad=LOGIT
        | {
            "metrics": [metric("AUC", settings={"thresholds": [0, 0.5, 1]})],
            "model": {"signatures": signatures(probabilities=("output_0",))},
        },
        near_misses=[{"metrics": [metric("AUC", settings={"thresholds": [-1, 0.5, 1]})]}],
    ),
    Case(
        "logits-as-probabilities",
        "a metric that has from_logits",
        bad=LOGIT | {"metrics": ["BinaryCrossentropy"]},
        near_misses=[{"metrics": [metric("BinaryCrossentropy", settings=FROM_LOGITS)]}],
    ),
    Case(
        "logits-as-probabilities",
        "a metric that merely cuts them",
        bad=LOGIT | {"metrics": ["BinaryAccuracy"]},
        near_misses=[{"metrics": [metric("BinaryAccuracy", settings={"threshold": 0})]}],
        severity="warning",
    ),
    Case("logits-as-probabilities", "integers that are more than decisions", bad=BINARY | {"predictions": 2 * BITS}),
    Case(
        "top-k-on-negative-scores",
        "the second score is negative",
        bad={"predictions": LOGITS, "metrics": [metric("Recall", top_k=(2,))]},
        near_misses=[
            {"metrics": [metric("Recall", top_k=(1,))]},
            {"metrics": [metric("Recall", top_k=(2,), keras=True)]},
            {"metrics": [metric("Recall", top_k=(2,), settings={"thresholds": [-10]})]},
            {"predictions": LOGITS + 1},
        ],
    ),
    Case(
        "probabilities-as-logits",
        "a softmax",
        bad={"metrics": [metric("SparseCategoricalCrossentropy", settings=FROM_LOGITS)]},
        near_misses=[{"predictions": LOGITS}, {"metrics": ["SparseCategoricalCrossentropy"]}, {"complete": False}],
    ),
    Case(
        "probabilities-as-logits",
        "a sigmoid, which might be small logits",
        bad=BINARY | {"metrics": [metric("BinaryCrossentropy", settings=FROM_LOGITS)]},
        severity="warning",
    ),
    Case(
        "probabilities-as-logits",
        "the compiled loss, with a threshold",
        bad={
            "metrics": [compiled("SparseCategoricalCrossentropy", name="loss", settings=FROM_LOGITS)],
            "thresholds": [threshold_by_name("loss", bounds={"upper_bound": 0.5})],
        },
        near_misses=[{"thresholds": []}],
    ),
    Case(
        "scores-for-class-ids",
        "Accuracy on a sigmoid",
        bad=BINARY | {"metrics": ["Accuracy"]},
        near_misses=[{"predictions": BITS}],
    ),
    Case("scores-for-class-ids", "Accuracy on a softmax and ids", bad={"metrics": ["Accuracy"]}),
    Case("scores-for-class-ids", "Accuracy on a softmax and vectors", bad={"metrics": ["Accuracy"], "labels": ONE_HOT}),
    Case(
        "scores-for-class-ids",
        "MeanIoU",
        bad={"metrics": ["MeanIoU"]},
        near_misses=[{"metrics": [metric("MeanIoU", settings={"sparse_y_pred": False})]}],
    ),
    Case(
        "scores-for-class-ids",
        "Accuracy on a regression",
        bad=REGRESSION | {"metrics": ["Accuracy"]},
        severity="warning",
    ),
    Case(
        "scores-for-class-ids",
        "the same with a threshold",
        bad=REGRESSION | {"metrics": ["Accuracy"], "thresholds": [threshold()]},
    ),
    Case(
        "class-ids-as-scores",
        "integers",
        bad=DECISIONS,
        near_misses=[
            {"predictions": BITS.astype(np.float32)},
            {"predictions": BITS * 0},
            {"metrics": ["BinaryAccuracy"]},
            {"complete": False},
        ],
        severity="warning",
    ),
    Case(
        "class-ids-as-scores",
        "the Evaluator chose them",
        bad=BINARY | {"predictions": BITS.astype(np.float32), "lookup": LOOKUP},
        near_misses=[{"predictions": SIGMOID}],
    ),
    Case(
        "class-ids-as-scores",
        "the user chose them",
        bad=DECISIONS | {"lookup": LOOKUP, "prediction_key": "predictions"},
        severity="warning",
    ),
    Case(
        "unclipped-cross-entropy",
        "a score of 0",
        bad=BINARY | {"metrics": ["BinaryCrossEntropy"], "predictions": starting_with([0], SIGMOID), "gives_nan": True},
        near_misses=[{"gives_nan": False}, {"predictions": SIGMOID}, {"metrics": ["BinaryCrossentropy"]}],
    ),
    Case(
        "unclipped-cross-entropy",
        "a score of 1",
        bad=BINARY | {"metrics": ["BinaryCrossEntropy"], "predictions": starting_with([1], SIGMOID), "gives_nan": True},
    ),
]
