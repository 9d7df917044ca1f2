"""Finding the label and the prediction."""

from tests.unit.builder.assemble import FEATURES
from tests.unit.builder.columns import (
    IDS,
    MISSING,
    PRICES,
    SCORES,
    uneven,
)
from tests.unit.builder.pieces import (
    SERVING,
    compiled,
    metric,
    other_label,
)
from tests.unit.rules.case import BINARY, CRASH, REGRESSION, STORED, Case, signatures
from tfx_dtype_guard.evidence.output import LookupFault


def preprocessing(function, *returned, **model):
    """Keywords for a config that calls a preprocessing function, which returns those features."""
    return {"spec": {"functions": (function,)}, "model": {"transformed": dict.fromkeys(returned, function), **model}}


def asking_for(output, offered, **keywords):
    return NO_PREDICTION | {
        "metrics": [metric("AUC", output=output)],
        "lookup": {"fault": LookupFault.UNKNOWN_OUTPUT, "offered": offered},
        **keywords,
    }


NO_LABEL = {"labels": MISSING, "label_key": "label_xf"}
NO_PREDICTION = {"predictions": MISSING}
COUNT_ONLY = {"metrics": ["ExampleCount"]}
EXPORTED = signatures(transform_features=("bill_length_xf", "label_xf"))
TWO_TENSORS = NO_PREDICTION | {"lookup": {"fault": LookupFault.UNKNOWN_KEY, "offered": ("embedding", "probs")}}

CASES = [
    Case(
        "label-key-unset",
        "no key",
        bad={"labels": MISSING, "label_key": "", "other_labels": [other_label("label", IDS)]},
        near_misses=[{"labels": IDS, "label_key": "label"}, COUNT_ONLY],
    ),
    Case(
        "label-key-unset",
        "seen before training",
        bad={"label_key": "", "config_only": True},
        near_misses=[{"plan": {"has_module": True}}],
    ),
    Case(
        "label-key-unset",
        "the module doesn't supply it either",
        bad={"labels": MISSING, "label_key": "", "plan": {"has_module": True}},
        near_misses=[{"labels": IDS}],
    ),
    Case(
        "label-key-unset",
        "label_keys lacks an output",
        bad={"labels": MISSING, "label_key": {"price": "label"}, "metrics": [metric("AUC", output="sold")]},
    ),
    Case(
        "label-key-unset",
        "label_keys, and a metric with no output",
        bad={"labels": MISSING, "label_key": {"price": "label"}},
    ),
    Case(
        "label-key-unset",
        "no extractor supplies the label, and no column looks like it",
        bad={"labels": MISSING, "label_key": ""},
        near_misses=[{"labels": IDS}],
    ),
    Case(
        "preprocessing-not-called",
        "a signature makes the label",
        bad=NO_LABEL | {"model": {"signatures": EXPORTED}},
        near_misses=[preprocessing("transform_features", "label_xf", signatures=EXPORTED) | {"labels": IDS}],
    ),
    Case(
        "preprocessing-not-called",
        "a layer makes it",
        bad=NO_LABEL
        | {
            "model": {"layers": ("tft_layer",)},
            "other_labels": [other_label("label_xf", IDS, function="tft_layer", sources=["label"])],
        },
    ),
    Case(
        "preprocessing-not-called",
        "no metric reads it",
        bad=NO_LABEL | COUNT_ONLY | {"model": {"signatures": EXPORTED}},
        severity="warning",
    ),
    Case(
        "label-not-exported",
        "only the TransformGraph makes it",
        bad=NO_LABEL | {"graph_outputs": ["label_xf"]},
        near_misses=[preprocessing("transform_features", "label_xf", signatures=EXPORTED) | {"labels": IDS}],
    ),
    Case(
        "label-not-exported",
        "the layer was traced without it",
        bad=NO_LABEL | preprocessing("tft_layer", "bill_length_xf"),
    ),
    Case(
        "label-not-exported",
        "a signature was traced with it",
        bad=NO_LABEL
        | preprocessing("tft_layer", "bill_length_xf", signatures=EXPORTED)
        | {"other_labels": [other_label("label_xf", IDS, function="transform_features", sources=["label"])]},
    ),
    Case(
        "label-not-exported",
        "no metric reads it",
        bad=NO_LABEL | COUNT_ONLY | {"graph_outputs": ["label_xf"]},
        severity="warning",
    ),
    Case(
        "label-not-found",
        "a misspelled key",
        bad={"labels": MISSING, "label_key": "lable", "other_labels": [other_label("label", IDS)]},
        near_misses=[{"labels": IDS, "label_key": "label"}],
    ),
    Case(
        "label-not-found",
        "a misspelled output of the preprocessing",
        bad=preprocessing("tft_layer", "label_xf") | {"labels": MISSING, "label_key": "label_x"},
    ),
    Case(
        "label-not-found",
        "a key like no other",
        bad=preprocessing("tft_layer", "bill_length_xf") | {"labels": MISSING, "label_key": "target"},
    ),
    Case(
        "label-not-found",
        "the TransformGraph doesn't make it",
        bad=NO_LABEL | preprocessing("tft_layer", "bill_length_xf") | {"graph_outputs": ["bill_length_xf"]},
    ),
    Case(
        "label-not-found",
        "the schema lacks it",
        bad={"labels": MISSING, "examples": {"features": FEATURES - {"label"}, "outside_schema": frozenset({"label"})}},
    ),
    Case(
        "label-not-found",
        "a custom extractor loses it",
        bad={"labels": MISSING, "plan": {"has_module": True}, "other_labels": [other_label("label", IDS)]},
    ),
    Case(
        "label-not-found",
        "no metric reads it",
        bad=COUNT_ONLY | {"labels": MISSING, "label_key": "lable"},
        severity="warning",
    ),
    Case(
        "output-not-found",
        "the model has one output",
        bad=asking_for("outputs", ()),
        near_misses=[BINARY | {"lookup": {}}, {"metrics": [metric("ExampleCount", output="outputs")]}],
    ),
    Case(
        "output-not-found",
        "a misspelled name, in label_keys too",
        bad=asking_for("prise", ("days", "price"), label_key={"prise": "label"}),
    ),
    Case(
        "output-not-found",
        "a name like no other, which has no label key",
        bad=asking_for("cost", ("days", "price"), label_key={"price": "label"}, labels=MISSING),
    ),
    Case(
        "output-not-found",
        "of a compiled metric",
        bad=asking_for("dense", ("days", "price"), metrics=[compiled("AUC", output="dense")]),
    ),
    Case(
        "prediction-not-found",
        "two tensors and no key",
        bad=TWO_TENSORS,
        near_misses=[
            {
                "predictions": SCORES,
                "prediction_key": "probs",
                "lookup": {"offered": ("embedding", "probs"), "chosen": "probs"},
            },
            COUNT_ONLY,
        ],
    ),
    Case("prediction-not-found", "a misspelled key", bad=TWO_TENSORS | {"prediction_key": "prob"}),
    Case(
        "prediction-not-found",
        "no example stores it",
        bad=STORED | NO_PREDICTION,
        near_misses=[{"predictions": SCORES}],
    ),
    Case(
        "prediction-not-found",
        "the stored one is misspelled",
        bad=STORED | NO_PREDICTION | {"prediction_key": "scores", "examples": {"features": FEATURES | {"score"}}},
    ),
    Case(
        "label-as-prediction",
        "prediction_key names the label",
        bad=STORED | REGRESSION | {"predictions": PRICES, "prediction_key": "label"},
        near_misses=[{"prediction_key": "score"}, COUNT_ONLY],
    ),
    Case(
        "label-as-prediction",
        "the signature is the preprocessing",
        bad=REGRESSION
        | {"predictions": PRICES, "label_key": "label_xf"}
        | preprocessing("labels", "label_xf", signatures=signatures(labels=("label_xf",)), predicts_with="labels"),
        near_misses=[preprocessing("labels", "label_xf", signatures={SERVING: ("label_xf",), "labels": ("label_xf",)})],
    ),
    Case("missing-label", "in one row", bad={"labels": uneven([[]], IDS)}, near_misses=[{"labels": IDS}, COUNT_ONLY]),
    Case(
        "missing-label",
        "the crash depends on the batches, so it is not quoted",
        bad={"labels": uneven([[]], IDS), "crash": CRASH},
    ),
    Case(
        "missing-prediction",
        "in one row",
        bad=STORED | {"predictions": uneven([[]], SCORES)},
        near_misses=[{"predictions": SCORES}, COUNT_ONLY],
    ),
]
