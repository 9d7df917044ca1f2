"""Meaning."""

import numpy as np

from tests.unit.builder.columns import (
    BITS,
    ESTIMATES,
    IDS,
    ONES,
    PRICES,
    SCORES,
    SIGMOID,
    starting_with,
)
from tests.unit.builder.pieces import (
    metric,
    other_label,
)
from tests.unit.rules.case import BINARY, REGRESSION, Case


def only_the_first(rows):
    """Keywords that leave just so many rows to count."""
    return {"weights": starting_with([1] * rows, ONES * 0)}


def swapped_classes(rows):
    """Keywords for labels that are 0 but in so many rows, where the model takes 1 for 2 and 2 for 1."""
    ids = starting_with([1, 2] * (rows // 2), IDS * 0)
    return {"labels": ids, "predictions": SCORES[-ids % 3]}


def spread_by(factor):
    return {"predictions": PRICES.mean() + factor * (PRICES - PRICES.mean())}


def shifted_by(deviations):
    return {"predictions": PRICES + deviations * PRICES.std()}


def days_label(key="days", correlation=0.99):
    return {"other_labels": [other_label(key, DAYS, correlation=correlation)]}


ROTATED = (IDS + 1) % 3
DAYS = IDS.astype(np.float32)
TWO_OUTPUTS = {
    "metrics": [metric("MeanSquaredError", output="price"), metric("MeanSquaredError", output="days")],
    "labels": PRICES,
    "predictions": {"price": ESTIMATES, "days": DAYS},
}

CASES = [
    Case(
        "label-order",
        "every class has another id",
        bad={
            "labels": ROTATED,
            "other_labels": [other_label("label_xf", IDS, function="transform_features", sources=["label"])],
        },
        near_misses=[{"labels": IDS}, {"predictions": SCORES[IDS * 0]}],
        severity="warning",
    ),
    Case("label-order", "two of three are swapped", bad={"labels": np.array([1, 0, 2])[IDS]}, severity="warning"),
    Case(
        "label-order",
        "in just enough rows",
        bad={"labels": ROTATED} | only_the_first(20),
        near_misses=[only_the_first(19)],
        severity="warning",
    ),
    Case(
        "label-order",
        "a binary label is flipped",
        bad=BINARY | {"labels": 1 - BITS},
        near_misses=[{"labels": starting_with(BITS[:52], 1 - BITS)}, only_the_first(19), {"metrics": ["MeanLabel"]}],
        severity="warning",
    ),
    Case(
        "label-order",
        "flipped in just over three quarters of the rows",
        bad=BINARY | {"labels": starting_with(BITS[:48], 1 - BITS)},
        severity="warning",
    ),
    Case(
        "label-order",
        "two small classes are swapped, in a tenth of the rows",
        bad=swapped_classes(20),
        near_misses=[swapped_classes(18)],
        severity="warning",
    ),
    Case(
        "label-scale",
        "-1 and 1 against probabilities",
        bad=REGRESSION | {"labels": 2 * BITS - 1, "predictions": 0.1 + 0.8 * BITS},
        near_misses=[{"labels": BITS}, {"predictions": 1.6 * BITS - 0.8}],
        severity="warning",
    ),
    Case(
        "label-scale",
        "the predictions are shifted",
        bad=REGRESSION | shifted_by(1.6),
        near_misses=[shifted_by(1.4), {"metrics": ["SquaredPearsonCorrelation"]}, {"labels": ONES * 5}],
        severity="warning",
    ),
    Case(
        "label-scale",
        "they are stretched",
        bad=REGRESSION | spread_by(4.1),
        near_misses=[spread_by(3.9)],
        severity="warning",
    ),
    Case(
        "label-scale",
        "they are shrunk, and still follow the label",
        bad=REGRESSION | spread_by(0.24),
        near_misses=[spread_by(0.26), {"predictions": PRICES.mean() + SIGMOID}],
        severity="warning",
    ),
    Case(
        "label-scale",
        "they were scaled to 0 to 1",
        bad=REGRESSION
        | {
            "predictions": PRICES / 300,
            "other_labels": [other_label("label_xf", PRICES / 300, function="transform_features", sources=["label"])],
        },
        near_misses=[{"labels": PRICES / 3000}],
        severity="warning",
    ),
    Case(
        "label-of-another-output",
        "one label_key for two outputs, whose scales then differ",
        bad=TWO_OUTPUTS | days_label(),
        near_misses=[{"labels": {"price": PRICES, "days": DAYS}}],
        severity="warning",
    ),
    Case(
        "label-of-another-output",
        "label_keys, with a correlation that is just enough",
        bad=TWO_OUTPUTS
        | days_label(correlation=0.81)
        | {"label_key": {"price": "label", "days": "label"}, "predictions": {"price": ESTIMATES, "days": DAYS + 200}},
        near_misses=[
            days_label(correlation=0.79),
            days_label(key="bill_length"),
            {"sample": {"rows": 10}, **days_label(correlation=0.801)},
        ],
        severity="warning",
    ),
]
