"""For each rule: inputs that fire it, a near miss that doesn't, and what the real Evaluator does with them."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.building import records
from tests.support import models
from tests.support.configs import at_least, config, parse_config
from tests.support.examples import write_examples
from tests.support.exporting import echo
from tests.support.folders import new_folder

N = 120
_dice = np.random.default_rng(1)
IDS, FLAGS = np.arange(N) % 3, (np.arange(N) // 3) % 2
ONE_HOT = np.eye(3)[IDS]
SCORES = (lambda raw: raw / raw.sum(1, keepdims=True))(0.1 + ONE_HOT + 0.2 * _dice.random((N, 3)))
SIGMOID = 0.1 + 0.7 * FLAGS + 0.1 * _dice.random(N)
PRICE = _dice.uniform(0, 1000, N)
COLUMNS = {
    "y": IDS,
    "name": np.array(["a", "b", "c"])[IDS],
    "flag": FLAGS,
    "p": SCORES,
    "s": SIGMOID,
    "x": _dice.random(N),
    "weight": np.ones(N),
    "city": np.array(["Oslo", "Lima"])[np.arange(N) // 60],
    "query": np.arange(N) // 6,
}


def spoil(name, value, *rows):
    """The column with `value` in some rows: by default one, which is under 1% of them."""
    return {name: [value if i in (rows or [77]) else each for i, each in enumerate(COLUMNS[name].tolist())]}


def settings(text):
    return f"config: '{text}'"


def schema(**features):
    text = " ".join(f'feature {{ name: "{name}" {rest} }}' for name, rest in features.items())
    path = new_folder() / "schema.pbtxt"
    path.write_text(text)
    return str(path.parent)


def fixed(kind, *sizes):
    dims = " ".join(f"dim {{ size: {size} }}" for size in sizes)
    return f"type: {kind} presence {{ min_fraction: 1 }} shape {{ {dims} }}"


def arguments(eval_config=None, model=(3,), data=None, **more):
    """`model` is a shape for a model that predicts `p`, or builds a model; other values may be built late too."""
    built = {key: value() if callable(value) else value for key, value in {"model": model, **more}.items()}
    built["model"] = echo(*model) if isinstance(model, tuple) else built["model"]
    built.setdefault("examples", write_examples({key: list(each) for key, each in (COLUMNS | (data or {})).items()}))
    return {"eval_config": eval_config or config(), **built}


@dataclass
class Case:
    code: str
    bad: dict
    near: dict | None  # changes to `bad` that leave no finding
    evaluator: str | None  # crashes, blesses, rejects or finishes; None where its batches decide
    severity: str = "error"
    fix: bool = False  # whether a config is suggested
    says: list = field(default_factory=list)
    rows: int | None = None


def _c(*values, **named):
    return {"eval_config": config(*values, **named)}


BINARY = {"model": (1,), "data": {"p": SIGMOID}}
LOGIT = {"model": (1,), "data": {"p": (SIGMOID - 0.5) * 12}}
TWO_WAY = {"model": (2,), "data": {"p": np.stack([1 - SIGMOID, SIGMOID], 1)}}
PRICED = {
    "model": (1,),
    "data": {"p": PRICE / 1000, "price": PRICE, "price_scaled": PRICE / 1000 + _dice.normal(0, 0.01, N)},
}
LABELLED = {"model": lambda: models.with_labels("name_xf")}
CALLS = 'preprocessing_function_names: "transform_features"'
WEIGHTED = 'example_weight_key: "weight"'
CE = "SparseCategoricalCrossentropy"
CHANGE = "threshold { change_threshold { %s } }"
BASELINE = {"baseline_model": lambda: echo(3)}
BY_NAME = 'thresholds { key: "%s" value { value_threshold { lower_bound { value: 0.5 } } } }'
PER_SLICE = "per_slice_thresholds { slicing_specs { %s } threshold { value_threshold { lower_bound { value: 0.5 } } } }"
CITY = 'feature_values { key: "city" value: "%s" }'
TASKS = """model_specs { label_keys { key: "%s" value: "y" } label_keys { key: "flag" value: "flag" } }
    metrics_specs { output_names: "%s" metrics { class_name: "SparseCategoricalAccuracy" } }
    metrics_specs { output_names: "flag" metrics { class_name: "AUC" } }"""
NDCG = {"metric": "NDCG", "label": "flag", "inside": settings('"gain_key": "x", "top_k_list": [2]')}
PER_QUERY = 'query_key: "query" binarize { top_k_list { values: %d } }'
NUMBERS = (
    'model_specs { %s } metrics_specs { output_names: ["price", "days"] metrics { class_name: "MeanSquaredError" } }'
)
OK = _c()


def tasks(more):
    return parse_config((TASKS % ("kind", "kind")).replace("model_specs {", f"model_specs {{ {more}"))


def binary(metric, **data):
    return {"model": (1,), "data": {"p": SIGMOID, **data}, **_c(metric, "flag")}


def slices(text, **more):
    return _c(
        inside=at_least(0.5) + more.pop("inside", ""),
        top=f"slicing_specs {{ }} slicing_specs {{ {text} }} " + more.pop("top", ""),
    )


def custom(column):
    return _c("FirstScore", inside='module: "tests.support.custom_metrics" ' + settings(f'"column": {column}'))


CASES = [
    # The story of tensorflow/tfx#2920.
    Case(
        "string-label",
        LABELLED | _c(label="name"),
        _c(label="name_xf", model=CALLS),
        "crashes",
        fix=True,
        says=["Cast string to float", "name_xf", "checked on 120"],
        rows=N,
    ),
    Case(
        "preprocessing-not-called",
        LABELLED | _c(label="name_xf"),
        {"model": lambda: models.with_labels("name_xf", function="transformed_labels")},
        "crashes",
        fix=True,
    ),
    Case(
        "split-function-name",
        LABELLED
        | _c(label="name_xf", model=" ".join(f'preprocessing_function_names: "{c}"' for c in "transform_features")),
        _c(label="name_xf", model=CALLS),
        "crashes",
        fix=True,
    ),
    Case(
        "function-not-found",
        LABELLED | _c(label="name_xf", model=CALLS.replace("features", "feature")),
        _c(label="name_xf", model=CALLS),
        "crashes",
        fix=True,
        says=["`serving_default` and `transform_features`"],
    ),
    Case(
        "function-not-found",
        _c(model='signature_name: "serving"'),
        _c(model='signature_name: "serving_default"'),
        "crashes",
        fix=True,
    ),
    Case(
        "label-not-exported",
        {"model": models.with_labels, "data": {"y": np.zeros(N)}} | _c(label="name_xf", model=CALLS),
        LABELLED,
        "crashes",
        says=["comes out as None"],
    ),
    Case(
        "unknown-rank-input",
        {"model": lambda: models.stacking(None)} | _c(label="flag"),
        {"model": lambda: models.stacking((None,))},
        "crashes",
    ),
    Case("class-ids-for-one-hot", _c("CategoricalAccuracy"), {"data": {"y": ONE_HOT}}, "finishes", fix=True),
    Case("class-ids-for-one-hot", _c("CategoricalCrossEntropy"), {"data": {"y": ONE_HOT}}, "finishes", fix=True),
    Case("one-hot-for-class-ids", {"data": {"y": ONE_HOT}}, {"data": {}}, "crashes", fix=True),
    Case(
        "label-shape",
        {"data": {"y": np.eye(4)[IDS]}} | _c("CategoricalCrossentropy"),
        {"data": {"y": ONE_HOT}},
        "crashes",
        says=["width 4"],
    ),
    Case(
        "label-shape",
        {"model": (2, 2, 3), "data": {"p": np.tile(SCORES, 4), "y": np.repeat(IDS[:, None], 4, 1)}},
        {"model": (4, 3)},
        "crashes",
        says=["[batch, 2, 2]"],
    ),
    Case("label-shape", _c("RootMeanSquaredError", "x"), {"data": {"x": SCORES}}, "finishes", says=["broadcast"]),
    # The config.
    Case("config-rejected", _c(model='label_keys { key: "a" value: "y" }'), OK, "crashes"),
    Case(
        "config-rejected",
        BASELINE | _c(model='name: "mine"', inside=CHANGE % "direction: HIGHER_IS_BETTER absolute { value: -1 }"),
        _c(inside=CHANGE % "direction: HIGHER_IS_BETTER absolute { value: -1 }"),
        "crashes",
    ),
    Case("unknown-metric", _c("SparseCategoricalAcuracy"), OK, "crashes", fix=True),
    Case("unknown-metric", _c("FirstScore"), custom(0), "crashes"),
    Case(
        "bad-metric-config",
        BINARY | _c("AUC", "flag", inside=settings('"from_logits": true')),
        _c("AUC", "flag"),
        "crashes",
    ),
    Case("metric-crashes", custom(5), custom(2), "crashes"),
    Case(
        "metric-crashes",
        {"model": None, "data": {"y": ONE_HOT}} | _c("CategoricalCrossEntropy", model='prediction_key: "p"'),
        _c("CategoricalCrossentropy", model='prediction_key: "p"'),
        "crashes",
        fix=True,
    ),
    # The blessing.
    Case("no-threshold", {"expects_blessing": True}, _c(inside=at_least(0.5)), "rejects"),
    Case(
        "no-threshold",
        {"expects_blessing": True} | _c(inside=CHANGE % "direction: HIGHER_IS_BETTER absolute { value: -1 }"),
        BASELINE,
        "rejects",
        says=["only change thresholds"],
    ),
    Case("threshold-without-bound", _c(inside="threshold { value_threshold { } }"), _c(inside=at_least(0)), "blesses"),
    Case(
        "threshold-without-bound",
        BASELINE | _c(inside=CHANGE % "direction: HIGHER_IS_BETTER"),
        _c(inside=CHANGE % "direction: HIGHER_IS_BETTER absolute { value: 0 }"),
        "blesses",
    ),
    Case(
        "threshold-impossible",
        BASELINE | _c(inside=CHANGE % "absolute { value: -1 }"),
        _c(inside=CHANGE % "direction: HIGHER_IS_BETTER absolute { value: -1 }"),
        "rejects",
    ),
    Case(
        "threshold-without-metric",
        BINARY | _c("AUC", "flag", spec=BY_NAME % "AUC"),
        _c("AUC", "flag", inside=at_least(0.5)),
        "rejects",
        fix=True,
    ),
    Case(
        "threshold-without-metric",
        {"model": models.keras} | _c(spec=BY_NAME % "acuracy"),
        _c(spec=BY_NAME % "accuracy"),
        "rejects",
        fix=True,
    ),
    Case(
        "threshold-without-metric",
        _c("Precision", inside=settings('"top_k": 1') + at_least(0.5)),
        _c("Precision", inside=settings('"top_k": 1')),
        "rejects",
        fix=True,
    ),
    Case(
        "threshold-without-metric",
        _c("BinaryCrossentropy", inside=at_least(0), spec="aggregate { micro_average: true }"),
        _c("AUC", inside=at_least(0), spec="aggregate { micro_average: true }"),
        "rejects",
    ),
    Case(
        "threshold-on-array",
        BINARY | _c("Precision", "flag", inside=settings('"thresholds": [0.3, 0.7]') + at_least(0.5)),
        _c("Precision", "flag", inside=settings('"thresholds": 0.3') + at_least(0.5)),
        "crashes",
    ),
    Case("slice-key-not-found", slices('feature_keys: "citty"'), slices('feature_keys: "city"'), "blesses", fix=True),
    Case("empty-slice", slices(CITY % "oslo"), slices(CITY % "Oslo"), "blesses", "warning"),
    Case(
        "empty-slice",
        slices('feature_keys: "city"', inside=PER_SLICE % (CITY % "Rome")),
        slices('feature_keys: "city"', inside=PER_SLICE % (CITY % "Lima")),
        "rejects",
    ),
    Case(
        "threshold-slice-not-computed",
        _c(inside=PER_SLICE % 'feature_keys: "city"'),
        slices('feature_keys: "city"', inside=PER_SLICE % 'feature_keys: "city"'),
        "rejects",
    ),
    Case(
        "small-slice",
        slices('feature_keys: ["city", "flag"]', top="options { min_slice_size { value: 31 } }"),
        slices('feature_keys: ["city", "flag"]', top="options { min_slice_size { value: 30 } }"),
        "rejects",
    ),
    Case(
        "slice-not-utf8",
        slices('feature_keys: "city"') | {"data": spoil("city", b"K\xf6ln")},
        {"data": spoil("city", "Köln")},
        "crashes",
        rows=1,
    ),
    Case(
        "bad-query-key",
        BINARY | _c(**NDCG, spec='query_key: "querry"'),
        _c(**NDCG, spec='query_key: "query"'),
        "finishes",
        fix=True,
    ),
    # Examples and calls.
    Case("no-examples", {"example_splits": ["test"]}, {"example_splits": ["eval"]}, "crashes"),
    Case("no-examples", {"examples": lambda: write_examples([])} | _c(inside=at_least(0)), None, "rejects"),
    Case(
        "not-an-example",
        {"examples": lambda: write_examples([*records({k: list(v) for k, v in COLUMNS.items()}), b'{"y": 1}'])},
        None,
        "crashes",
        rows=1,
    ),
    Case(
        "inconsistent-feature",
        {"data": spoil("query", 0.5)},
        {"data": spoil("query", None)},
        None,
        says=["`query`"],
        rows=1,
    ),
    Case(
        "inconsistent-feature",
        {"schema": lambda: schema(y=fixed("INT", 1), x=fixed("FLOAT", 1)), "data": spoil("x", None)},
        {"data": {}},
        "crashes",
        rows=1,
    ),
    Case("model-unloadable", {"model": models.keras3} | _c(model='model_type: "tf_keras"'), OK, "crashes"),
    Case("model-unloadable", {"model": models.lite}, _c(model='model_type: "tf_lite"'), "crashes", says=["tf_lite"]),
    Case(
        "input-not-a-feature",
        {"model": lambda: models.named("probs")},
        {"model": lambda: models.named("p_input")},
        "crashes",
    ),
    Case(
        "input-not-a-feature",
        {"model": lambda: models.lite("probs")} | _c(model='model_type: "tf_lite"'),
        {"model": models.lite},
        "finishes",
    ),
    Case(
        "input-mismatch",
        {"model": lambda: models.named(dtype="float64")},
        {"model": models.named},
        "crashes",
        says=["float64"],
    ),
    Case(
        "input-mismatch",
        {"data": spoil("p", None)},
        {"data": spoil("x", None)},
        "crashes",
        says=["`p` is missing"],
        rows=1,
    ),
    Case("input-mismatch", {"model": models.keras, "data": spoil("p", [0.5, 0.5])}, {"data": {}}, None, rows=1),
    Case(
        "input-mismatch",
        {"model": models.named, "data": spoil("p", None)},
        {"data": {}, "schema": lambda: schema(y="type: INT", p="type: FLOAT")},
        "crashes",
        rows=1,
    ),
    Case(
        "fixed-batch-size", {"model": lambda: models.batch_size(16)}, {"model": lambda: models.batch_size(1)}, "crashes"
    ),
    Case("batch-of-one", {"model": lambda: models.squeezing(None)}, {"model": lambda: models.squeezing(1)}, "crashes"),
    Case(
        "no-batch-axis",
        {"model": lambda: models.with_version(False)},
        {"model": lambda: models.with_version(True)},
        "crashes",
    ),
    Case(
        "no-batch-axis",
        {"model": lambda: models.keras_two_outputs(False), "eval_config": parse_config(TASKS % ("kind", "kind"))},
        {"model": lambda: models.keras_two_outputs(True)},
        "crashes",
    ),
    Case(
        "model-raises",
        {"model": models.parsing_a_number, "data": {"text": ["1"] * 77 + ["one"] + ["1"] * 42}},
        {"data": {"text": ["1"] * N}},
        "crashes",
        says=["record 78"],
        rows=1,
    ),
    Case(
        "signature-bypassed",
        {"model": lambda: models.keras(shift_in_signature=True)},
        {"model": models.keras},
        "finishes",
        fix=True,
    ),
    Case(
        "signature-bypassed",
        {"model": lambda: models.with_predict(False)},
        {"model": lambda: models.with_predict(True)},
        "finishes",
        fix=True,
    ),
    Case(
        "too-large",
        {"model": lambda: models.wide(20_000_001)} | _c("ExampleCount"),
        {"model": lambda: models.wide(50_000)},
        None,
    ),
    Case(
        "model-raises",
        {"model": lambda: models.sparse_output((1, 0))},
        {"model": lambda: models.sparse_output((0, 1))},
        "crashes",
        says=["reorder"],
    ),
    # Keys.
    Case("label-key-unset", _c(label=""), _c("ExampleCount", label=""), "crashes", fix=True),
    Case("label-not-found", BINARY | _c("MeanLabel", "flagg"), _c("MeanLabel", "flag"), "finishes", fix=True),
    Case(
        "label-not-found",
        {"schema": lambda: schema(p=fixed("FLOAT", 3))},
        {"schema": lambda: schema(y="type: INT")},
        "crashes",
        says=["schema"],
    ),
    Case("output-not-found", _c(spec='output_names: "outputs"'), OK, "crashes", fix=True),
    Case(
        "output-not-found",
        {"model": models.two_tasks, "eval_config": parse_config(TASKS % ("kinds", "kinds"))},
        {"eval_config": parse_config(TASKS % ("kind", "kind"))},
        "crashes",
        fix=True,
    ),
    Case(
        "prediction-not-found",
        {"model": lambda: models.returning("probs", "embedding")},
        {"model": lambda: models.returning("probabilities", "embedding")},
        "crashes",
        fix=True,
    ),
    Case(
        "prediction-not-found",
        {"model": None} | _c(model='prediction_key: "score"'),
        _c(model='prediction_key: "p"'),
        "crashes",
    ),
    Case("missing-label", binary("BinaryAccuracy", **spoil("flag", None)), _c("ExampleCount", "flag"), None, rows=1),
    Case(
        "missing-label",
        {"model": models.sparse_label, "data": spoil("y", None)} | _c(label="y_xf"),
        {"data": {}},
        None,
        rows=1,
    ),
    Case(
        "missing-prediction",
        {"model": None, "data": spoil("s", None)} | _c("BinaryAccuracy", "flag", model='prediction_key: "s"'),
        {"data": {}},
        None,
        rows=1,
    ),
    # Dtypes and shapes.
    Case(
        "string-label",
        _c("BinaryAccuracy", "name", spec="binarize { class_ids { values: 1 } }") | {"data": {"y": np.zeros(N)}},
        {"model": lambda: models.names_only(True)},
        "finishes",
    ),
    Case("string-prediction", {"model": models.names_only} | _c("AUC", "flag"), _c("ExactMatch", "name"), "crashes"),
    Case("exact-match-types", {"model": models.names_only} | _c("ExactMatch"), _c("ExactMatch", "name"), "finishes"),
    Case("one-score-for-classes", binary("CategoricalAccuracy"), _c("BinaryAccuracy", "flag"), "finishes", fix=True),
    Case("one-score-for-classes", binary("SparseCategoricalAccuracy"), TWO_WAY, "finishes", fix=True),
    Case(
        "classes-for-binary",
        _c("BinaryAccuracy"),
        _c("BinaryAccuracy", spec="binarize { class_ids { values: 1 } }"),
        "finishes",
        fix=True,
    ),
    Case("classes-for-binary", TWO_WAY | _c("AUC", "flag"), BINARY, "finishes", fix=True),
    Case("classes-for-binary", _c("AUC"), _c("AUC", spec="aggregate { micro_average: true }"), "finishes", "warning"),
    Case(
        "class-beyond-output",
        _c("AUC", spec="binarize { class_ids { values: 3 } }"),
        _c("AUC", spec="binarize { class_ids { values: 2 } }"),
        "crashes",
    ),
    Case(
        "top-k-covers-all",
        _c("SparseTopKCategoricalAccuracy", inside=settings('"k": 3')),
        _c("SparseTopKCategoricalAccuracy", inside=settings('"k": 2')),
        "finishes",
    ),
    Case("uneven-rows", {"data": spoil("y", [1, 2])}, {"data": {}}, None),
    Case(
        "uneven-rows",
        {"model": None, "data": {"y": [[1.0], [0.0, 1.0]] * 60, "p": [[0.9], [0.1, 0.9]] * 60}}
        | _c("BinaryCrossentropy", model='prediction_key: "p" padding_options { }'),
        _c("BinaryAccuracy", model='prediction_key: "p"'),
        "finishes",
        "warning",
    ),
    Case(
        "one-hot-for-class-ids",
        {"model": models.keras, "data": {"y": ONE_HOT}} | _c(""),
        _c("", top="options { include_default_metrics { } }"),
        "crashes",
        says=["compiled into the model"],
    ),
    # Values.
    Case(
        "label-not-finite",
        binary("MeanSquaredError", flag=[float(each) for each in spoil("flag", "nan")["flag"]]),
        BINARY,
        "finishes",
        rows=1,
    ),
    Case(
        "unknown-label",
        {"data": spoil("y", -1)},
        {"data": spoil("y", -1) | spoil("weight", 0.0)} | _c(model=WEIGHTED),
        "finishes",
        "warning",
        rows=1,
    ),
    Case("unknown-label", {"data": spoil("y", 3, 5, 6)}, {"data": {}}, "finishes", rows=2),
    Case(
        "unknown-label",
        {"data": spoil("y", -1)} | _c(CE),
        _c(CE, inside=settings('"ignore_class": -1')),
        "crashes",
        rows=1,
    ),
    Case(
        "unknown-label",
        {"model": lambda: models.names_only(True), "data": spoil("name", "d", 5, 6)}
        | _c("AUC", "name", spec="binarize { class_ids { values: 1 } }"),
        {"data": {}},
        "finishes",
        rows=2,
    ),
    Case("one-based-labels", {"data": {"y": IDS + 1}}, {"data": {}}, "finishes"),
    Case(
        "class-id-out-of-range",
        {"data": spoil("y", -2)} | _c("AUC", spec="aggregate { micro_average: true }"),
        {"data": {}},
        "finishes",
        rows=1,
    ),
    Case(
        "fractional-class-id",
        {"data": {"y": [float(each) for each in spoil("y", 1.5)["y"]]}},
        {"data": {"y": IDS * 1.0}},
        "finishes",
        rows=1,
    ),
    Case(
        "label-outside-0-1", binary("BinaryCrossentropy", flag=FLAGS * 2 - 1), _c("Hinge", "flag"), "finishes", rows=60
    ),
    Case("label-outside-0-1", binary("AUC", flag=FLAGS + 1), BINARY, "crashes", rows=60),
    Case(
        "multi-hot-for-one-hot",
        {"data": {"y": np.maximum(ONE_HOT, np.eye(3)[FLAGS])}} | _c("CategoricalAccuracy"),
        {"data": {"y": ONE_HOT}},
        "finishes",
        "warning",
    ),
    Case("one-class-only", binary("AUC", flag=FLAGS * 0), _c("BinaryAccuracy", "flag"), "finishes"),
    Case(
        "zero-label-percentage",
        binary("MeanAbsolutePercentageError"),
        _c("MeanAbsoluteError", "flag"),
        "finishes",
        rows=60,
    ),
    Case(
        "prediction-not-finite", binary("BinaryAccuracy", p=spoil("s", float("nan"))["s"]), BINARY, "finishes", rows=1
    ),
    Case("logits-as-probabilities", LOGIT | _c("AUC", "flag"), BINARY, "finishes"),
    Case(
        "logits-as-probabilities",
        LOGIT | _c("BinaryAccuracy", "flag"),
        _c("BinaryAccuracy", "flag", inside=settings('"threshold": 0.0')),
        "finishes",
        "warning",
    ),
    Case("logits-as-probabilities", {"data": {"p": np.log(SCORES)}} | _c(CE), OK, "finishes", fix=True),
    Case(
        "probabilities-as-logits",
        _c(CE, inside=settings('"from_logits": true')),
        {"data": {"p": np.log(SCORES)}},
        "finishes",
        fix=True,
    ),
    Case("scores-for-class-ids", binary("Accuracy"), {"data": {"p": FLAGS * 1.0}}, "finishes", fix=True),
    Case(
        "class-ids-as-scores",
        {"model": models.decisions_and_scores} | _c("AUC", "flag"),
        _c("BinaryAccuracy", "flag"),
        "finishes",
        fix=True,
    ),
    Case("unclipped-cross-entropy", binary("BinaryCrossEntropy", p=FLAGS * 1.0), BINARY, "finishes", fix=True),
    Case("weight-not-found", _c(model='example_weight_key: "wieght"'), _c(model=WEIGHTED), "finishes", fix=True),
    Case(
        "bad-weight",
        _c(model=WEIGHTED) | {"data": spoil("weight", -1.0)},
        {"data": spoil("weight", 0.0)},
        "finishes",
        rows=1,
    ),
    Case("bad-weight", _c(model=WEIGHTED) | {"data": spoil("weight", None)}, OK, None, rows=1),
    Case("string-weight", _c(model='example_weight_key: "city"'), _c(model='example_weight_key: "query"'), "crashes"),
    Case("zero-weights", _c(CE, model=WEIGHTED) | {"data": {"weight": np.zeros(N)}}, {"data": {}}, "finishes"),
    Case(
        "weight-shape",
        BINARY | _c("AUC", "flag", model='example_weight_key: "w"') | {"data": {"p": SIGMOID, "w": ONE_HOT}},
        _c("AUC", "flag", model=WEIGHTED),
        "crashes",
    ),
    Case(
        "output-without-weight",
        {
            "model": lambda: models.keras_two_outputs(True),
            "eval_config": tasks('example_weight_keys { key: "kind" value: "weight" }'),
        },
        {"eval_config": tasks(WEIGHTED)},
        "crashes",
    ),
    Case(
        "output-without-weight",
        {"model": models.two_tasks, "eval_config": tasks('example_weight_keys { key: "knd" value: "weight" }')},
        {"eval_config": tasks('example_weight_keys { key: "kind" value: "weight" }')},
        "finishes",
    ),
    # A weight of 0 masks a row, or a step of a sequence.
    Case(
        "unknown-label",
        {
            "model": (2, 3),
            "data": {"p": np.tile(SCORES, 2), "y": np.hstack([ONE_HOT, ONE_HOT * 0]), "weight": [[1.0, 0.0]] * N},
            "schema": lambda: schema(y=fixed("FLOAT", 2, 3), weight=fixed("FLOAT", 2)),
        }
        | _c("CategoricalAccuracy"),
        _c("CategoricalAccuracy", model=WEIGHTED),
        "finishes",
        rows=N,
    ),
    Case(
        "zero-label-percentage",
        binary("MeanAbsolutePercentageError", weight=FLAGS * 1.0),
        _c("MeanAbsolutePercentageError", "flag", model=WEIGHTED),
        "finishes",
    ),
    Case(
        "one-class-only",
        binary("AUC", weight=FLAGS * 1.0) | _c("AUC", "flag", model=WEIGHTED),
        _c("AUC", "flag"),
        "finishes",
    ),
    # Ranking, and what only a whole run of TFMA shows.
    Case(
        "missing-gain", binary("AUC", **spoil("x", None)) | _c(**NDCG, spec='query_key: "query"'), BINARY, None, rows=1
    ),
    Case(
        "short-query",
        BINARY | _c("Recall", "flag", spec=PER_QUERY % 7),
        _c("Recall", "flag", spec=PER_QUERY % 6),
        "crashes",
    ),
    Case(
        "top-k-on-negative-scores",
        {"data": {"p": np.log(SCORES)}} | _c("Recall", spec="binarize { top_k_list { values: 1 } }"),
        {"data": {"p": np.log(SCORES) + 1}},
        "finishes",
    ),
    Case(
        "metric-crashes",
        {"model": lambda: models.keras_with("FBetaScore"), "data": {"y": ONE_HOT}} | _c("CategoricalAccuracy"),
        {"model": lambda: models.keras_with("AUC")},
        "crashes",
        fix=True,
        says=["set_weights"],
    ),
    Case(
        "metric-crashes", PRICED | _c("R2Score", "price_scaled"), _c("RootMeanSquaredError", "price_scaled"), "crashes"
    ),
    Case(
        "signature-bypassed",
        {
            "model": lambda: models.ragged("mean"),
            "data": {"ids": [[f] * (1 + i % 5) for i, f in enumerate(FLAGS)]},
            "schema": lambda: schema(ids="type: INT", flag="type: INT"),
        }
        | _c("BinaryAccuracy", "flag"),
        {"model": lambda: models.ragged("max")},
        "finishes",
        fix=True,
    ),
    Case(
        "label-as-prediction",
        LABELLED
        | _c(
            "MeanAbsoluteError",
            "name_xf",
            model=f'{CALLS} signature_name: "transform_features" prediction_key: "name_xf"',
        ),
        _c(label="name_xf", model=CALLS),
        "finishes",
    ),
    Case(
        "label-as-prediction",
        {"model": None} | _c("AUC", "flag", model='prediction_key: "flag"') | {"data": {"flag": FLAGS * 1.0}},
        _c("AUC", "flag", model='prediction_key: "s"'),
        "finishes",
    ),
    Case(
        "top-k-curve-without-thresholds",
        _c("AUC", spec="binarize { top_k_list { values: 2 } }"),
        _c("Recall", spec="binarize { top_k_list { values: 2 } }"),
        "finishes",
        fix=True,
    ),
    # Meaning.
    Case(
        "label-of-another-output",
        {
            "model": models.two_numbers,
            "data": {"a": PRICE, "price": PRICE, "b": PRICE[::-1], "days": PRICE[::-1]},
            "eval_config": parse_config(NUMBERS % 'label_key: "price"'),
        },
        {
            "eval_config": parse_config(
                NUMBERS % 'label_keys { key: "price" value: "price" } label_keys { key: "days" value: "days" }'
            )
        },
        "finishes",
        "warning",
        fix=True,
    ),
    Case(
        "label-order",
        LABELLED | {"data": {"y": (IDS + 1) % 3}},
        {"data": {"y": _dice.permutation(IDS)}},
        "finishes",
        "warning",
        fix=True,
    ),
    Case("label-order", binary("AUC", flag=1 - FLAGS), BINARY, "finishes", "warning"),
    Case(
        "label-scale",
        PRICED | _c("MeanSquaredError", "price"),
        _c("MeanSquaredError", "price_scaled"),
        "finishes",
        "warning",
        fix=True,
    ),
]
