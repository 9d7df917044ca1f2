"""What a threshold asks for, on the scale of its metric."""

import math

from tests.unit.builder.pieces import compiled, slicing, threshold, threshold_by_name
from tests.unit.rules.case import BINARY, REGRESSION, Case
from tfx_dtype_guard.evidence.scales import Direction

HIGHER = Direction.HIGHER_IS_BETTER
LOWER = Direction.LOWER_IS_BETTER
RATE = BINARY | {"metrics": ["FallOut"]}
COUNT = {"metrics": ["ExampleCount"]}


def value(**bounds):
    return {"thresholds": [threshold(bounds=bounds)]}


def change(direction, **bounds):
    return {"thresholds": [threshold(key="change", change=True, direction=direction, bounds=bounds)]}


def gap(**bounds):
    return {"thresholds": [threshold(cross_slice=True, bounds=bounds)]}


def both(first, second):
    return {"thresholds": first["thresholds"] + second["thresholds"]}


def by_name(name, **fields):
    return {"thresholds": [threshold_by_name(name, **fields)]}


def before_training(code, name, bad, *near_misses, severity="error"):
    return Case(code, name, bad=bad | {"config_only": True}, near_misses=list(near_misses), severity=severity)


def misread(name, bad, *near_misses):
    return before_training("threshold-misread", name, bad, *near_misses, severity="warning")


CASES = [
    before_training(
        "threshold-impossible",
        "a percentage",
        value(lower_bound=50),
        value(lower_bound=1),
        value(lower_bound=0.01),
        COUNT,
        BINARY | {"metrics": ["TruePositives"]},
        {"metrics": ["MeanPrediction"]},
    ),
    before_training("threshold-impossible", "a band of percentages", value(lower_bound=70, upper_bound=99.9)),
    before_training("threshold-impossible", "too small for a percentage", value(lower_bound=1.5)),
    before_training("threshold-impossible", "a percentage on the wrong side", RATE | value(lower_bound=5)),
    before_training(
        "threshold-impossible", "a negative error", REGRESSION | value(upper_bound=-1), value(upper_bound=0)
    ),
    before_training("threshold-impossible", "NaN", value(lower_bound=math.nan)),
    before_training("threshold-impossible", "between slices", gap(upper_bound=-5), gap(upper_bound=-0.05)),
    before_training(
        "threshold-impossible", "a rise in points", change(HIGHER, absolute=2), change(HIGHER, absolute=0.02), COUNT
    ),
    before_training(
        "threshold-impossible",
        "a fall in percent",
        REGRESSION | change(LOWER, relative=-5),
        change(LOWER, relative=-0.05),
    ),
    Case(
        "threshold-impossible",
        "on a compiled metric, under a name of its own",
        bad={"metrics": [compiled("SparseCategoricalAccuracy", name="hits")]}
        | by_name("hits", bounds={"lower_bound": 50}),
        near_misses=[{"config_only": True}],
    ),
    before_training(
        "threshold-impossible",
        "by Keras's name for a metric, before the model is known",
        by_name("sparse_categorical_accuracy", bounds={"lower_bound": 50}),
        severity="warning",
    ),
    before_training(
        "threshold-impossible",
        "by a name that Keras shortens and numbers",
        by_name("weighted_acc_1", bounds={"lower_bound": 50}),
        by_name("weighted_hits_1", bounds={"lower_bound": 50}),
        severity="warning",
    ),
    before_training(
        "threshold-wrong-direction",
        "on an error",
        REGRESSION | change(HIGHER, absolute=-1e-10),
        change(LOWER, absolute=1e-10),
        both(change(HIGHER, absolute=-10), change(LOWER, absolute=0)),
        COUNT,
        {"thresholds": [threshold(change=True, cross_slice=True, direction=HIGHER, bounds={"absolute": -0.1})]},
    ),
    before_training("threshold-wrong-direction", "on an accuracy", change(LOWER, absolute=0, relative=0.01)),
    before_training(
        "threshold-wrong-direction",
        "on the compiled loss, whatever the model",
        by_name("loss", change=True, direction=HIGHER, bounds={"absolute": 0}),
    ),
    before_training(
        "threshold-wrong-direction",
        "with no baseline yet",
        {
            "plan": {
                "dormant_thresholds": (threshold(name="hits", change=True, direction=LOWER, bounds={"absolute": 0}),)
            }
        },
        severity="warning",
    ),
    before_training(
        "threshold-wrong-side",
        "a lower bound on an error",
        REGRESSION | value(lower_bound=0.1),
        value(upper_bound=0.1),
        value(lower_bound=0.1, upper_bound=5),
        value(lower_bound=0),
        both(value(lower_bound=0.1), value(upper_bound=5)),
        gap(lower_bound=-0.1),
        COUNT,
        severity="warning",
    ),
    before_training(
        "threshold-wrong-side",
        "an upper bound on an accuracy, and a lower one on other slices",
        {"thresholds": [threshold(bounds={"upper_bound": 0.9}), threshold(slices=(slicing(sql=True),))]},
        severity="warning",
    ),
    before_training("threshold-wrong-side", "a percentage", value(upper_bound=90), severity="warning"),
    misread(
        "a ratio",
        change(HIGHER, relative=0.99),
        change(HIGHER, relative=-0.01),
        change(HIGHER, relative=0.1),
        change(HIGHER, relative=-0.5),
    ),
    misread("a ratio with a sign", change(HIGHER, relative=-0.95), COUNT),
    misread("a ratio on an error", REGRESSION | change(LOWER, relative=1.05), change(LOWER, relative=0.05)),
    misread("a relative percentage", change(HIGHER, relative=5)),
    misread("a fall in points", change(HIGHER, absolute=-2), change(HIGHER, absolute=-1)),
    misread("a value in place of a change", change(HIGHER, absolute=0.8), COUNT),
    misread("a percentage on a rate", RATE | value(upper_bound=5), value(upper_bound=0.05), REGRESSION),
    misread("a percentage between slices", gap(lower_bound=-5, upper_bound=5), gap(lower_bound=-0.1, upper_bound=0.1)),
]
