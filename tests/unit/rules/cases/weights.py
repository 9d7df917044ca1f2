"""Example weights."""

import numpy as np

from tests.unit.builder.columns import (
    MISSING,
    NAMES,
    ONES,
    SCORES,
    starting_with,
    uneven,
)
from tests.unit.builder.pieces import (
    compiled,
    metric,
)
from tests.unit.rules.case import BINARY, CRASH, REGRESSION, Case, signatures
from tfx_dtype_guard.evidence.plan import OutputKey

TWO_OUTPUTS = REGRESSION | {
    "metrics": [metric("MeanSquaredError", output="price"), metric("MeanSquaredError", output="days")],
    "weights": ONES,
}
WEIGHTED_DAYS = metric("MeanSquaredError", output="days", weighted=True, path=("metrics_specs", 0, "metrics", 1))
DICT_CRASH = "ValueError: example_weight is a dict"

CASES = [
    Case(
        "weight-not-found",
        "a misspelled key",
        bad={"weights": MISSING, "weight_key": "wieght"},
        near_misses=[{"weights": ONES, "weight_key": "weight"}, {"weights": None}],
    ),
    Case("weight-not-found", "a key like no other", bad={"weights": MISSING, "weight_key": "importance"}),
    Case(
        "weight-not-found",
        "the nearest key would hide the model's errors",
        bad={
            "weights": MISSING,
            "weight_key": "wieght",
            "sample": {"flattering_weights": {OutputKey("", ""): frozenset({"weight"})}},
        },
    ),
    Case("weight-not-found", "the nearest key is the label", bad={"weights": MISSING, "weight_key": "label_w"}),
    Case(
        "weight-not-found",
        "a function that is never called makes it",
        bad={
            "weights": MISSING,
            "weight_key": "weight_xf",
            "model": {"signatures": signatures(transform_features=("weight_xf",))},
        },
    ),
    Case(
        "weight-not-found",
        "it explains no crash",
        bad={"weights": MISSING, "weight_key": "wieght", "crash": CRASH},
        also={"metric-crashes": "error"},
    ),
    Case(
        "weight-not-found",
        "unless each output has a weight of its own",
        bad=TWO_OUTPUTS
        | {
            "weights": {"price": ONES, "days": MISSING},
            "weight_key": {"price": "weight", "days": "wieght"},
            "replay": {"crashes": {WEIGHTED_DAYS: CRASH}},
        },
    ),
    Case(
        "output-without-weight",
        "a misspelled output",
        bad=TWO_OUTPUTS | {"weight_key": {"price": "weight", "dais": "weight"}},
        near_misses=[
            {"weight_key": {"price": "weight", "days": "weight"}},
            {"weight_key": {"price": "weight"}},
            {"lookup": {"offered": ("dais", "days", "price")}},
        ],
    ),
    Case(
        "output-without-weight",
        "a compiled metric crashes without one",
        bad=TWO_OUTPUTS
        | {
            "metrics": [compiled("MeanSquaredError", output="price"), compiled("MeanSquaredError", output="days")],
            "weight_key": {"price": "weight"},
            "crash": DICT_CRASH,
        },
    ),
    Case(
        "output-without-weight",
        "the metric names no output",
        bad={
            "weights": ONES,
            "weight_key": {"scores": "weight"},
            "lookup": {"offered": ("scores",)},
            "crash": DICT_CRASH,
        },
    ),
    Case(
        "string-weight",
        "names as weights",
        bad={"weights": NAMES, "crash": CRASH},
        near_misses=[{"weights": ONES, "crash": ""}],
    ),
    Case(
        "bad-weight",
        "negative",
        bad={"weights": starting_with([-1], ONES)},
        near_misses=[{"weights": starting_with([0], ONES)}],
    ),
    Case("bad-weight", "missing, NaN and negative", bad={"weights": uneven([[], [np.nan], [-1]], ONES)}),
    Case(
        "zero-weights",
        "all 0",
        bad={"weights": ONES * 0},
        near_misses=[{"weights": starting_with([1], ONES * 0)}, {"complete": False}],
    ),
    Case(
        "weight-shape",
        "three weights for one sigmoid",
        bad=BINARY | {"weights": SCORES, "crash": CRASH},
        near_misses=[{"crash": ""}],
    ),
    Case(
        "weight-shape",
        "a weight for each score, where Keras wants one for each label",
        bad={"weights": SCORES, "crash": CRASH},
    ),
]
