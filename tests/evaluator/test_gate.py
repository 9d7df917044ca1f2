"""Thresholds that bless a model which ignores its input, and their healthy neighbours."""

import functools

import numpy as np
import pytest
import tensorflow as tf

from benchmarks.building import records
from tests.support.configs import at_least, binarize_class, change_threshold, city_is, config, metric_settings
from tests.support.data import ROWS
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

CODE = "gate-tests-nothing"
_dice = np.random.default_rng(0)

# 0.1% positives, of which the sample holds none.
MANY = 6000
RARE = (np.arange(MANY) % 1000 == 7).astype(int)
NOISE = _dice.random(MANY)
GOOD = 0.4 * NOISE + 0.55 * RARE
EAGER = np.maximum(0.52 * NOISE, 0.9 * RARE)  # it finds them all, and its false alarms put it below a constant model
TIMID = 0.01 * NOISE

# Two real tags and ten steps of padding, which has the tag "O".
TAGS = np.pad(_dice.integers(0, 3, (ROWS, 2)), ((0, 0), (0, 10)))
ALL_O = np.tile([0.8, 0.1, 0.1], (ROWS, 12, 1))

IDS = _dice.integers(0, 3, 300)
UNTRAINED = _dice.dirichlet([80, 80, 80], 300)
BITS = IDS % 2
QUERIES = np.arange(1500) // 10
PRICES = _dice.normal(50, 10, 300)
ALTERNATING = np.arange(1500) % 2
EASE = np.where(QUERIES % 2, 0.8, 0.2)
BY_EASE = (_dice.random(1500) < EASE).astype(int)
FEW = (np.arange(300) % 20 == 7).astype(int)
ONE_ALARM = np.append(0.6, (0.2 * FEW + 0.2 * NOISE[:300])[1:])


def at_most(bound):
    return f"threshold {{ value_threshold {{ upper_bound {{ value: {bound} }} }} }}"


def gate(*others, bound=0.99, **fragments):
    """A bound on the accuracy, and one for each pair of a metric and a threshold."""
    more = " ".join(f'metrics {{ class_name: "{name}" {threshold} }}' for name, threshold in others)
    return config("BinaryAccuracy", metric_config=at_least(bound), metrics_spec=more, **fragments)


def arguments(labels, scores, eval_config, **columns):
    examples = write_examples({"y": labels, "p": scores, **columns})
    return {"examples": examples, "model": echo(*(scores.shape[1:] or (1,))), "eval_config": eval_config}


@functools.cache
def rare(scores):
    columns = {"good": GOOD, "eager": EAGER, "timid": TIMID, "constant": np.full(MANY, 0.001)}
    return arguments(RARE, columns[scores], gate(), id=np.arange(MANY))


def on_rare(scores, eval_config):
    return lambda: rare(scores) | {"eval_config": eval_config}


def on(labels, scores, metric, threshold, **fragments):
    return lambda: arguments(labels, scores, config(metric, metric_config=threshold, **fragments))


def ranking(scores, queries=QUERIES, gains=ALTERNATING):
    spec = 'query_key: "query" binarize { top_k_list { values: 5 } }'
    eval_config = config("NDCG", metric_config=metric_settings('"gain_key": "gain"') + at_least(0.3), metrics_spec=spec)
    return lambda: arguments(gains, scores(gains), eval_config, gain=gains * 1.0, query=queries)


def against_baseline(baseline, labels=BITS):
    threshold = change_threshold(direction="HIGHER_IS_BETTER", absolute=-0.01)
    given = on(labels, np.full(len(labels), 0.1), "BinaryAccuracy", threshold)()

    def with_baseline():
        signature = parsing(lambda y: {"outputs": baseline * tf.cast(y, tf.float32)}, y=([1], tf.int64))
        return given | {"baseline_model": export(serving_default=signature)}

    return with_baseline()


def with_hard_city():
    """The positives all live in Oslo."""
    cities = np.where(np.arange(300) < 40, "Oslo", "Lima")
    labels = (np.arange(300) < 20).astype(int)
    slices = f"slicing_specs {{ }} slicing_specs {{ {city_is('Oslo')} }}"
    return arguments(labels, np.full(300, 0.1), gate(bound=0.9, top_level=slices), city=cities)


BLESSED_IN_VAIN = {
    "a constant model at 0.1% positives": on_rare("constant", gate()),
    "one that never reaches the cut-off, beside a count": on_rare("timid", gate(("ExampleCount", at_least(5000)))),
    "a tagger that says O, with padding": on(TAGS, ALL_O, "SparseCategoricalAccuracy", at_least(0.8)),
    "true negatives of an untrained softmax": on(
        IDS, UNTRAINED, "TrueNegatives", at_least(0.5), metrics_spec=binarize_class(0)
    ),
    "a random model under a low AUC": on(BITS, NOISE[:300], "AUC", at_least(0.4)),
    "a regression that says the mean": on(PRICES, 50 + NOISE[:300], "MeanSquaredError", at_most(500)),
    "a random ranker": ranking(lambda gains: NOISE[:1500]),
    "a ranker that only tells easy queries from hard ones": ranking(
        lambda gains: EASE - NOISE[:1500] / 9, gains=BY_EASE
    ),
    "one false alarm, from scores that rank well": on(FEW, ONE_ALARM, "BinaryAccuracy", at_least(0.9)),
    "a baseline that is no better": lambda: against_baseline(0.0),
    "a perfect baseline, with too few positives to get ahead": lambda: against_baseline(1.0, RARE[:1500]),
}
REFUSED = {
    "a bound just above the constant's score": on_rare("constant", gate(bound=0.9995)),
    "a second threshold on missed positives": on_rare("constant", gate(("FalseNegatives", at_most(2)))),
    "a slice that it fails": with_hard_city,
    "a random model under a bound that the sample's luck would meet": on_rare(
        "timid", config("AUC", metric_config=at_least(0.75))
    ),
    "a good baseline": lambda: against_baseline(1.0),
}
HEALTHY = {
    "a good model at 0.1% positives": on_rare("good", gate()),
    "one with false alarms": on_rare("eager", gate(bound=0.9)),
    "only a count": on_rare("constant", config("ExampleCount", metric_config=at_least(100))),
    "a good tagger": on(TAGS, np.eye(3)[TAGS] * 0.7 + 0.1, "SparseCategoricalAccuracy", at_least(0.8)),
    "a weak model over a low bound": on(BITS, 0.2 * BITS + 0.8 * NOISE[:300], "AUC", at_least(0.4)),
    "a band": on(
        BITS,
        0.1 + 0.7 * BITS,
        "Calibration",
        "threshold { value_threshold { lower_bound { value: 0.5 } upper_bound { value: 2 } } }",
    ),
    "a good ranker, with a few queries of one row": ranking(
        lambda gains: gains + NOISE[:1500], np.append(QUERIES[:-20], 1000 + np.arange(20))
    ),
}
# A run of it takes seconds.
HELD_TO_THE_EVALUATOR = {
    "a constant model at 0.1% positives",
    "a tagger that says O, with padding",
    "true negatives of an untrained softmax",
    "a slice that it fails",
    "a perfect baseline, with too few positives to get ahead",
}


@pytest.mark.parametrize("name", BLESSED_IN_VAIN)
@pytest.mark.slow_after(5)
def test_a_model_that_is_blessed_in_vain_gets_a_warning(name):
    given = BLESSED_IN_VAIN[name]()
    only_message(check(**given), CODE, "warning")
    if name in HELD_TO_THE_EVALUATOR:
        assert evaluate(**given).blessed


@pytest.mark.parametrize("name", REFUSED)
def test_a_model_that_the_gate_refuses_gets_no_finding(name):
    given = REFUSED[name]()
    assert codes(check(**given)) == []
    if name in HELD_TO_THE_EVALUATOR:
        assert not evaluate(**given).blessed


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_neighbour_gets_no_finding(name):
    assert codes(check(**HEALTHY[name]())) == []


def test_the_constant_models_score_is_that_on_all_rows_though_the_sample_has_a_sixth_of_them():
    (threshold,) = check(**rare("good")).thresholds
    assert threshold.constant_score == pytest.approx(1 - RARE.mean(), abs=1e-6)


def test_a_query_key_that_is_the_documents_id_is_an_error():
    given = ranking(lambda gains: NOISE[:1500], queries=np.arange(1500))()
    assert "1,500 of the 1,500 queries" in only_message(check(**given), "one-row-queries")
    outcome = evaluate(**given)
    assert outcome.blessed
    assert outcome.metrics["ndcg"] == 1


def test_the_order_of_the_rows_changes_no_word():
    rows = records({"y": IDS[:ROWS] % 2, "p": NOISE[:ROWS]}) * 10
    given = {"model": echo(1), "eval_config": config("AUC", metric_config=at_least(0.3))}
    first, second = (check(examples=write_examples(order), **given) for order in (rows, sorted(rows)))
    assert only_message(first, CODE, "warning") == only_message(second, CODE, "warning")
