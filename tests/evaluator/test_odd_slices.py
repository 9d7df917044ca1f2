"""Thresholds on slices that give no real number, each held to the real Evaluator."""

import numpy as np
import pytest

from benchmarks.building import records
from tests.support.configs import (
    WEIGHTED,
    at_least,
    binarize_class,
    change_threshold,
    config,
    metric_settings,
    parse_config,
    per_slice_threshold,
)
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.orders import orders_of, outcome_of, write_shards
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

OVERALL = "slicing_specs { }"
BY_COUNTRY = 'slicing_specs { feature_keys: "country" }'
NO_DROP = change_threshold("HIGHER_IS_BETTER", absolute=-0.01)
MACRO = "aggregate { macro_average: true class_weights [{key: 0 value: 1}, {key: 1 value: 1}, {key: 2 value: 1}] }"
AT_MOST = "threshold { value_threshold { upper_bound { value: 0.5 } } }"


def countries(rows=300):
    """Three countries, each with both classes, and the scores `p` of a model that is always right."""
    labels = np.arange(rows) % 2
    names = np.array(["Chile", "Kenya", "Nepal"])[np.arange(rows) * 3 // rows]
    return {"y": labels, "p": 0.1 + 0.8 * labels, "country": names, "weight": np.ones(rows)}


def with_labels(columns, labels):
    return columns | {"y": labels, "p": 0.1 + 0.8 * labels}


def no_positives_in_nepal(rows=300):
    columns = countries(rows)
    return with_labels(columns, columns["y"] * (columns["country"] != "Nepal"))


def inputs(columns, metric, limit, slices=OVERALL + BY_COUNTRY, **fragments):
    eval_config = config(metric, metric_config=limit, top_level=slices, **fragments)
    return {"model": echo(1), "examples": write_examples(columns), "eval_config": eval_config}


def always_wrong():
    return export(serving_default=parsing(lambda p: {"outputs": 1 - p}, p=((1,), "float32")))


def assert_the_suggestion_blesses(report, arguments):
    mended = arguments | {"eval_config": parse_config(report.suggested_eval_config)}
    assert codes(check(**mended)) == []
    assert evaluate(**mended).blessed


@pytest.mark.parametrize("metric", ["AUC", "Recall", "TruePositives", "SquaredPearsonCorrelation"])
@pytest.mark.slow_after(2)
def test_a_country_with_no_positives_refuses_a_perfect_model(metric):
    arguments = inputs(no_positives_in_nepal(), metric, at_least(0.7))
    report = check(**arguments)
    message = only_message(report, "one-class-slice")
    assert "1 of 3 slices of `country` with no positives, so no model can be blessed" in message
    assert "Nepal" not in report.model_dump_json()
    assert report.findings[0].samples[0].record == 201
    assert not evaluate(**arguments).blessed
    assert report.suggested_eval_config is None  # it could only free the other countries too


@pytest.mark.parametrize(
    ("metric", "limit"),
    [
        ("BinaryAccuracy", at_least(0.7)),
        ("ExampleCount", at_least(10)),
        ("FalseNegatives", AT_MOST),
        ("MeanSquaredError", AT_MOST),
        ("AUC", per_slice_threshold("")),
        ("AUC", per_slice_threshold('feature_values { key: "country" value: "Chile" }')),
        ("AUC", ""),
    ],
    ids=["accuracy", "a count", "a count of errors", "an error", "overall only", "another country", "no threshold"],
)
def test_thresholds_that_such_a_country_can_bear(metric, limit):
    assert codes(check(**inputs(no_positives_in_nepal(), metric, limit))) == []


def test_one_such_slice_in_many_rows_in_any_order():
    columns = countries(6000)
    columns["country"][[0, 2500, 5000]] = "Nauru"
    arguments = inputs(countries(), "AUC", at_least(0.7))
    outcomes = [outcome_of(check(**arguments | {"examples": order})) for order in orders_of(records(columns))]
    assert outcomes[0][:2] == (False, ["one-class-slice"])
    assert outcomes == outcomes[:1] * 3


@pytest.mark.parametrize(
    ("metric", "metrics_spec"), [("AUC", binarize_class(2)), ("AUC", MACRO)], ids=["binarized", "averaged"]
)
def test_a_class_that_one_country_lacks(metric, metrics_spec):
    labels = np.arange(300) % 3
    columns = countries() | {"y": labels, "p": np.eye(3)[labels] * 0.7 + 0.1}
    arguments = inputs(columns, metric, at_least(0.7), metrics_spec=metrics_spec) | {"model": echo(3)}
    assert codes(check(**arguments)) == []

    labels[200:] %= 2
    arguments["examples"] = write_examples(columns | {"y": labels, "p": np.eye(3)[labels] * 0.7 + 0.1})
    assert "no positives for class 2" in only_message(check(**arguments), "one-class-slice")
    assert not evaluate(**arguments).blessed


def test_an_average_that_a_perfect_model_reaches_without_one_class():
    labels = np.arange(300) % np.repeat([3, 3, 2], 100)
    columns = countries() | {"y": labels, "p": np.eye(3)[labels] * 0.7 + 0.1}
    assert codes(check(**inputs(columns, "AUC", at_least(0.6), metrics_spec=MACRO) | {"model": echo(3)})) == []


def test_a_change_threshold_on_one_class_slices_blesses_a_model_that_is_always_wrong():
    columns = countries()
    models = {"model": always_wrong(), "baseline_model": echo(1)}
    arguments = inputs(with_labels(columns, 1 * (columns["country"] == "Chile")), "AUC", NO_DROP, BY_COUNTRY) | models
    (finding,) = [finding for finding in check(**arguments).findings if finding.severity == "error"]
    assert finding.code == "one-class-slice"
    assert "3 of 3 slices" in finding.headline
    assert "any model passes" in finding.headline
    assert evaluate(**arguments).blessed


def test_a_bound_on_a_slice_of_zero_weights_blesses_a_model_that_is_always_wrong():
    columns = countries()
    columns["weight"][200:] = 0
    nepal = 'slicing_specs { feature_values { key: "country" value: "Nepal" } }'
    arguments = inputs(columns, "BinaryCrossentropy", AT_MOST, nepal, model_spec=WEIGHTED)
    assert "only weights of 0, so any model passes" in only_message(check(**arguments), "weightless-slice")
    assert evaluate(**arguments | {"model": always_wrong()}).blessed
    assert codes(check(**arguments | {"examples": write_examples(countries())})) == []


def test_weights_that_are_zero_everywhere_are_one_finding():
    columns = countries() | {"weight": np.zeros(300)}
    only_message(check(**inputs(columns, "AUC", at_least(0.7), model_spec=WEIGHTED)), "zero-weights")


def test_slices_of_a_row_or_two_refuse_a_good_model():
    random = np.random.default_rng(0)
    columns = countries() | {"height": random.integers(150, 200, 300), "mass": random.integers(50, 110, 300)}
    columns["p"][::50] = 0.9  # 2% are wrong
    slices = OVERALL + 'slicing_specs { feature_keys: ["height", "mass"] }'
    arguments = inputs(columns, "BinaryAccuracy", at_least(0.7), slices)
    report = check(**arguments)
    assert "slices of `height x mass` with at most 2 examples" in only_message(report, "tiny-slice", "warning")
    assert not evaluate(**arguments).blessed
    assert_the_suggestion_blesses(report, arguments)


def test_slicing_by_a_one_hot_vector_gives_two_slices():
    columns = countries() | {"country": np.eye(3, dtype=int)[np.arange(300) // 100]}
    arguments = inputs(columns, "BinaryAccuracy", at_least(0.7), BY_COUNTRY)
    only_message(check(**arguments), "slice-by-vector", "warning")
    assert evaluate(**arguments).slices == 2

    tags = columns | {"country": np.stack([np.arange(300) // 100, np.arange(300) // 60 + 5], 1)}
    assert codes(check(**arguments | {"examples": write_examples(tags)})) == []


def own_metric(columns, metric, settings=""):
    fragment = f'module: "tests.support.custom_metrics" {metric_settings(settings)}'
    return inputs(countries(), metric, fragment) | {"examples": write_shards(records(columns))}


def test_a_metric_of_the_users_that_crashes_on_a_slice_with_one_class():
    arguments = own_metric(no_positives_in_nepal(3000), "Separation")
    only_message(check(**arguments), "metric-crashes")
    assert "empty sequence" in evaluate(**arguments).crash
    assert codes(check(**own_metric(no_positives_in_nepal(3000), "Separation", '"careful": true'))) == []
    assert codes(check(**own_metric(countries(3000), "Separation"))) == []


def test_a_metric_of_the_users_that_crashes_on_a_small_slice():
    columns = countries(3000)
    assert codes(check(**own_metric(columns, "PrecisionOfTop", '"k": 10'))) == []

    columns["country"][:4] = "Nauru"
    arguments = own_metric(columns, "PrecisionOfTop", '"k": 10')
    only_message(check(**arguments), "metric-crashes")
    assert "out of bounds" in evaluate(**arguments).crash


@pytest.mark.parametrize("metric", ["Recall", "Precision"])
def test_no_positives_at_all_under_a_threshold(metric):
    columns = countries() | {"y": np.zeros(300, int)}
    arguments = inputs(columns, metric, at_least(0.5), OVERALL)
    only_message(check(**arguments), "one-class-only")
    assert not evaluate(**arguments).blessed
    assert codes(check(**inputs(columns, metric, "", OVERALL))) == []
