"""Thresholds and the blessing."""

from tests.unit.builder.pieces import compiled, metric, threshold, threshold_by_name
from tests.unit.rules.case import BINARY, CRASH, Case
from tfx_dtype_guard.evidence.scales import Direction

HIGHER = Direction.HIGHER_IS_BETTER
NO_WORSE = threshold(change=True, direction=HIGHER, bounds={"absolute": 0})
NO_RESULT = {"replay": {"results": {}}}
TOP_2 = metric("Precision", settings={"top_k": 2}, top_k=(2,))
COMPILED_ACCURACY = [compiled("SparseCategoricalAccuracy", name="accuracy")]

CASES = [
    Case(
        "no-threshold",
        "a Pusher waits",
        bad={"plan": {"expects_blessing": True}},
        near_misses=[{"thresholds": [threshold()]}, {"plan": {}}],
    ),
    Case(
        "no-threshold",
        "change thresholds on a first run, seen before training",
        bad={"plan": {"expects_blessing": True, "dormant_thresholds": (NO_WORSE,)}, "config_only": True},
    ),
    Case(
        "no-threshold",
        "a Pusher waits for an Evaluator with no model",
        bad={"plan": {"expects_blessing": True, "has_model": False}, "config_only": True},
    ),
    Case(
        "threshold-without-model",
        "stored predictions",
        bad={"plan": {"has_model": False}, "thresholds": [threshold()], "config_only": True},
        near_misses=[{"plan": {}}, {"thresholds": []}],
    ),
    Case(
        "threshold-without-bound",
        "a value threshold",
        bad={"thresholds": [threshold(bounds={})]},
        near_misses=[
            {"thresholds": [threshold(bounds={"lower_bound": 0})]},
            {"thresholds": [threshold(bounds={}), NO_WORSE]},
            {"plan": {"dormant_thresholds": (NO_WORSE,)}},
        ],
    ),
    Case("threshold-without-bound", "a change threshold", bad={"thresholds": [threshold(change=True, bounds={})]}),
    Case(
        "threshold-impossible",
        "crossed bounds",
        bad={"thresholds": [threshold(bounds={"lower_bound": 0.9, "upper_bound": 0.8})]},
        near_misses=[{"thresholds": [threshold(bounds={"lower_bound": 0.9, "upper_bound": 0.9})]}],
    ),
    Case(
        "threshold-impossible",
        "no direction",
        bad={"thresholds": [threshold(change=True, bounds={"absolute": -0.01})]},
        near_misses=[{"thresholds": [threshold(change=True, bounds={"absolute": -0.01}, direction=HIGHER)]}],
    ),
    Case(
        "threshold-without-metric",
        "the run gives no such result",
        bad=NO_RESULT | {"thresholds": [threshold()]},
        near_misses=[{"replay": {}}],
    ),
    Case(
        "threshold-without-metric",
        "the config alone shows it",
        bad={"thresholds": [threshold(producible=False)], "config_only": True},
        near_misses=[{"thresholds": [threshold(producible=None)]}],
    ),
    Case(
        "threshold-without-metric",
        "the config shows it, though the metric crashes",
        bad={"thresholds": [threshold(producible=False)], "crash": CRASH},
        also={"metric-crashes": "error"},
    ),
    Case(
        "threshold-without-metric",
        "by name, for a metric of the config",
        bad=BINARY | NO_RESULT | {"thresholds": [threshold_by_name("auc")]},
    ),
    Case(
        "threshold-without-metric",
        "by name and for each slice, for a metric of the config",
        bad=BINARY | NO_RESULT | {"thresholds": [threshold_by_name("auc", "per_slice_thresholds")]},
    ),
    Case(
        "threshold-without-metric",
        "by a misspelled name, for a compiled metric",
        bad=NO_RESULT | {"metrics": COMPILED_ACCURACY, "thresholds": [threshold_by_name("acuracy")]},
    ),
    Case(
        "threshold-without-metric",
        "by name, under Keras 3",
        bad=NO_RESULT | {"thresholds": [threshold_by_name("accuracy")], "model": {"needs_keras_2": True}},
    ),
    Case(
        "threshold-without-metric",
        "by name, with the compiled metrics switched off",
        bad={
            "thresholds": [threshold_by_name("loss", bounds={"upper_bound": 0.5})],
            "plan": {"includes_compiled_metrics": False},
            "config_only": True,
        },
        near_misses=[{"plan": {}}],
    ),
    Case(
        "threshold-without-metric",
        "top_k in the metric's own config",
        bad=NO_RESULT | {"metrics": [TOP_2], "thresholds": [threshold()]},
    ),
    Case(
        "threshold-without-metric",
        "class_id likewise, beside another metric",
        bad=NO_RESULT
        | {
            "metrics": [metric("AUC", settings={"class_id": 0}, class_ids=(0,)), "ExampleCount"],
            "thresholds": [threshold()],
        },
    ),
    Case(
        "threshold-without-metric",
        "a change in a metric that only one model has",
        bad=NO_RESULT | {"thresholds": [threshold(change=True, direction=HIGHER, bounds={"absolute": 0})]},
    ),
    Case(
        "threshold-on-array",
        "two cuts give two numbers",
        bad=BINARY
        | {
            "metrics": [metric("Precision", settings={"thresholds": [0.3, 0.7]})],
            "thresholds": [threshold()],
            "replay": {"results": {"result": None}},
        },
        near_misses=[{"replay": {"results": {"result": 0.0}}}],
    ),
]
