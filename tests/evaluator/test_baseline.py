"""Baselines whose number means nothing, and the ways out, each run by the real Evaluator."""

import numpy as np
import pytest
import tensorflow as tf

from tests.support.configs import config, parse_config
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

ROWS = 400
LABELS = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).random(ROWS)
COLUMNS = {"y": LABELS, "perfect": 0.1 + 0.7 * LABELS + 0.1 * NOISE, "p": 0.75 * NOISE + 0.25 * LABELS}

NO_DROP = "change_threshold { direction: HIGHER_IS_BETTER absolute { value: -0.01 } }"
FLOOR = "value_threshold { lower_bound { value: 0.55 } }"


def baseline(body):
    return export(serving_default=parsing(body, perfect=((1,), tf.float32)))


def inputs(body, metric="AUC", limits=FLOOR + NO_DROP, **fragments):
    """A weak model, against a baseline that makes its outputs from perfect scores."""
    return {
        "model": echo(1),
        "baseline_model": baseline(body),
        "examples": write_examples(COLUMNS),
        "eval_config": config(metric, metric_config=f"threshold {{ {limits} }}", **fragments),
    }


def as_percent(perfect):
    return {"outputs": perfect * 100}


def as_nan(perfect):
    return {"outputs": perfect * np.nan}


@pytest.mark.parametrize(
    ("body", "metric"),
    [(as_percent, "AUC"), (as_percent, "BinaryAccuracy"), (as_nan, "BinaryAccuracy")],
    ids=["to 100", "to 100 under accuracy", "NaN"],
)
def test_a_weak_model_would_replace_a_perfect_baseline(body, metric):
    arguments = inputs(body, metric)
    message = only_message(check(**arguments), "meaningless-baseline")
    assert "help: run once without the Evaluator's `baseline_model`" in message
    assert evaluate(**arguments).blessed


def test_a_sound_baseline_gets_no_finding_and_wins():
    arguments = inputs(lambda perfect: {"outputs": perfect})
    assert codes(check(**arguments)) == []
    assert not evaluate(**arguments).blessed


def test_a_baseline_that_no_threshold_reads_may_score_anything():
    assert codes(check(**inputs(as_percent, limits=FLOOR))) == []


def test_a_baseline_that_lacks_a_new_class_is_fairly_beaten():
    classes = np.arange(ROWS) % 4
    three = export(serving_default=parsing(lambda p: {"outputs": tf.nn.softmax(p[:, :3])}, p=((4,), tf.float32)))
    arguments = inputs(as_percent, "SparseCategoricalAccuracy") | {"model": echo(4), "baseline_model": three}
    arguments["examples"] = write_examples({"y": classes, "p": np.eye(4)[classes] * 0.6 + 0.1})
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed


@pytest.mark.parametrize(
    "body", [as_percent, lambda perfect: {"outputs": tf.strings.as_string(perfect)}], ids=["meaningless", "crashing"]
)
@pytest.mark.slow_after(1)
def test_one_run_without_the_baseline_blesses_the_next_one(body):
    arguments = inputs(body, limits=NO_DROP) | {"expects_blessing": True}
    (finding,) = check(**arguments).findings
    assert finding.help.startswith("add a `value_threshold`")

    arguments["eval_config"] = config("AUC", metric_config=f"threshold {{ {FLOOR} {NO_DROP} }}")
    for baseline_model in (None, arguments["model"]):
        assert codes(check(**arguments | {"baseline_model": baseline_model})) == []
        assert evaluate(**arguments | {"baseline_model": baseline_model}).blessed


def test_a_config_that_reads_the_baselines_other_output_is_suggested():
    arguments = inputs(lambda perfect: {"score": perfect * 100, "share": perfect})
    arguments["eval_config"] = parse_config(f"""
        model_specs {{ name: "candidate" label_key: "y" }}
        model_specs {{ name: "baseline" is_baseline: true label_key: "y" prediction_key: "score" }}
        metrics_specs {{ metrics {{ class_name: "AUC" threshold {{ {FLOOR} {NO_DROP} }} }} }}
    """)
    report = check(**arguments)
    only_message(report, "meaningless-baseline")
    assert evaluate(**arguments).blessed
    outcome = evaluate(**arguments | {"eval_config": parse_config(report.suggested_eval_config)})
    assert (outcome.crash, outcome.blessed) == ("", False)


def test_a_candidate_of_stored_predictions_beside_an_ordinary_baseline():
    arguments = inputs(lambda perfect: {"outputs": perfect})
    arguments["eval_config"] = parse_config(f"""
        model_specs {{ name: "candidate" label_key: "y" model_type: "materialized_prediction" prediction_key: "p" }}
        model_specs {{ name: "baseline" is_baseline: true label_key: "y" }}
        metrics_specs {{ metrics {{ class_name: "AUC" threshold {{ {FLOOR} }} }} }}
    """)
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed


def test_no_suggestion_for_the_baseline_changes_how_the_candidate_is_judged():
    """Only the baseline gives logits. With `from_logits`, the candidate's loss would be wrong."""
    limits = "value_threshold { upper_bound { value: 2 } } change_threshold { direction: LOWER_IS_BETTER absolute {} }"
    report = check(**inputs(lambda perfect: {"outputs": perfect * 10 - 5}, "BinaryCrossentropy", limits))
    assert "help: run once without" in only_message(report, "meaningless-baseline")
    assert report.suggested_eval_config is None
