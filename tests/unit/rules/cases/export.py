"""Inside the saved model."""

from tests.unit.builder.columns import IDS
from tests.unit.builder.pieces import SERVING, failure, threshold_by_name
from tests.unit.rules.case import NO_RUN, Case
from tfx_dtype_guard.evidence.export import (
    GraphFault,
    GraphFaultKind,
    Narrowing,
    RawFeed,
    ReloadFault,
    ReloadFaultKind,
    SecondTransform,
    Skew,
    TransformedSign,
)
from tfx_dtype_guard.evidence.failure import FailureKind


def graph_fault(kind, name, where="", **fields):
    return {"export_files": {"graph_faults": (GraphFault(kind, name, where, **fields),)}}


def reload_fault(kind, name, detail):
    return {"export_files": {"reload_fault": ReloadFault(kind, name, detail)}}


def narrowed(collides):
    return {"export_run": {"narrowings": (Narrowing("user_id", "int64", "float32", 120, collides),)}}


def raw_feed(correlations=None):
    return {
        "export_run": {"raw_feed": RawFeed(function=SERVING, transformed={"age": "age_xf"}, correlations=correlations)}
    }


def transformed_twice(sign, correlations=None):
    twice = SecondTransform(function=SERVING, features=("age", "pay"), sign=sign, correlations=correlations)
    return {"export_run": {"second_transform": twice}}


UNLOADABLE = NO_RUN | {"model": {"load_error": "the graph is invalid", "signatures": {}, "predicts_with": ""}}
SOUND = {"export_files": {}, "export_run": {}, "model": {}, "failures": {}}
LOST_CONSTANT = reload_fault(ReloadFaultKind.CONSTANT_DTYPE, "tf.math.maximum", "int64 does not match int32")
SKEW = Skew("transform_features", ("`label_xf` has other values in 200 of 200 rows", "`island_xf` is int32, not int64"))

CASES = [
    Case(
        "python-callback",
        "in a signature, which then raises",
        bad=graph_fault(GraphFaultKind.CALLBACK, "EagerPyFunc", SERVING)
        | NO_RUN
        | {"failures": failure(FailureKind.RAISES, "callback is not found")},
        near_misses=[SOUND],
    ),
    Case(
        "python-callback",
        "in the TransformGraph",
        bad=graph_fault(GraphFaultKind.CALLBACK, "PyFunc", in_transform=True),
    ),
    Case(
        "broken-graph",
        "an edge",
        bad=UNLOADABLE | graph_fault(GraphFaultKind.WRONG_EDGE, "add", "in `serve` takes int32, but gets int64"),
        near_misses=[SOUND],
    ),
    Case("broken-graph", "two functions", bad=UNLOADABLE | graph_fault(GraphFaultKind.DUPLICATE_FUNCTION, "serve")),
    Case(
        "unregistered-op",
        "of a known library",
        bad=UNLOADABLE | graph_fault(GraphFaultKind.UNREGISTERED_OP, "RegexSplitWithOffsets", "in `serve`"),
        near_misses=[SOUND],
    ),
    Case(
        "unregistered-op",
        "of another",
        bad=UNLOADABLE | graph_fault(GraphFaultKind.UNREGISTERED_OP, "ZeroOut", "in `serve`"),
    ),
    Case(
        "damaged-export",
        "an asset",
        bad=UNLOADABLE | graph_fault(GraphFaultKind.MISSING_ASSET, "assets/vocabulary"),
        near_misses=[SOUND],
    ),
    Case(
        "damaged-export", "the variables", bad=UNLOADABLE | graph_fault(GraphFaultKind.DAMAGED_VARIABLES, "variables/")
    ),
    Case(
        "asset-outside-export",
        "the file is still there",
        bad=graph_fault(GraphFaultKind.OUTSIDE_ASSET, "/data/vocabulary"),
        near_misses=[SOUND],
    ),
    Case(
        "asset-outside-export",
        "it has gone",
        bad=UNLOADABLE | graph_fault(GraphFaultKind.OUTSIDE_ASSET, "/data/vocabulary"),
    ),
    Case("keras-reload", "a constant loses its dtype", bad=LOST_CONSTANT, near_misses=[SOUND], severity="warning"),
    Case(
        "keras-reload",
        "an output changes its dtype",
        bad=reload_fault(ReloadFaultKind.OUTPUT_DTYPE, "ids", "int64, and comes back as int32"),
        severity="warning",
    ),
    Case(
        "keras-reload",
        "a custom object",
        bad=reload_fault(ReloadFaultKind.CUSTOM_OBJECT, "FirstScore", "Unknown metric"),
        severity="warning",
    ),
    Case(
        "keras-reload",
        "another cause",
        bad=reload_fault(ReloadFaultKind.OTHER, "", "bad marshal data"),
        severity="warning",
    ),
    Case(
        "keras-reload",
        "the config asks for tf_keras",
        bad=LOST_CONSTANT | UNLOADABLE | {"spec": {"model_type": "tf_keras"}},
    ),
    Case(
        "keras-reload",
        "the config calls a layer",
        bad=LOST_CONSTANT
        | {
            "spec": {"functions": ("tft_layer",)},
            "model": {"missing_functions": ("tft_layer",), "uncallable_attributes": ("tft_layer",)},
        },
    ),
    Case(
        "keras-reload",
        "a threshold names a compiled metric",
        bad=LOST_CONSTANT
        | {"thresholds": [threshold_by_name("loss", bounds={"upper_bound": 0.5})], "replay": {"results": {}}},
    ),
    Case("narrowed-input", "ids collide", bad=narrowed(collides=True), near_misses=[SOUND]),
    Case("narrowed-input", "values only change", bad=narrowed(collides=False), severity="warning"),
    Case(
        "transform-skew",
        "another vocabulary, with its effects on ranks and labels",
        bad={"export_run": {"skews": (SKEW,), "reranked": 0.5}, "labels": (IDS + 1) % 3},
        near_misses=[SOUND | {"labels": IDS}],
    ),
    Case(
        "serving-skew",
        "over 5% of the rows",
        bad={"export_run": {"reranked": 0.06}},
        near_misses=[{"export_run": {"reranked": 0.05}}],
        severity="warning",
    ),
    Case(
        "serving-skew",
        "a raw feature, with its effect on the labels",
        bad=raw_feed((0.21, 0.74)) | {"labels": (IDS + 1) % 3},
        near_misses=[SOUND | {"labels": IDS}],
        severity="warning",
    ),
    Case("serving-skew", "a raw feature, where the labels can't tell", bad=raw_feed(), severity="warning"),
    Case("transformed-twice", "by the wiring", bad=transformed_twice(TransformedSign.WIRING), near_misses=[SOUND]),
    Case(
        "transformed-twice",
        "by the data, with its effect on the labels",
        bad=transformed_twice(TransformedSign.SCALE, (0.02, 0.81)) | {"labels": (IDS + 1) % 3},
    ),
    Case(
        "serving-needs-label",
        "it parses the label",
        bad={"export_run": {"labels_needed_to_serve": ("label",)}},
        near_misses=[SOUND],
        severity="warning",
    ),
]
