"""Whether predictions follow their labels, as far as a metric reads them."""

from dataclasses import replace

import numpy as np
import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import BITS, SIGMOID
from tests.unit.builder.pieces import as_column, metric, threshold
from tfx_dtype_guard.evidence.gate import Signal
from tfx_dtype_guard.evidence.sample import SampleInfo
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import profile_output
from tfx_dtype_guard.rules.core.metric_inputs import inputs_of_metrics
from tfx_dtype_guard.rules.core.signal import gate_signal, weigh_queries

RARE = (np.arange(6000) % 50 == 7).astype(int)
NOISE = np.random.default_rng(0).random(6000)
TIMID = 0.2 * RARE + 0.25 * NOISE  # it ranks well, and stays under 0.5
ONE_ALARM = np.append(0.6, TIMID[1:])


def signal(class_name, labels, scores, **settings):
    gated = [metric(class_name, settings=settings)]
    (inputs,) = inputs_of_metrics(evidence(metrics=gated, labels=BITS, predictions=SIGMOID, thresholds=[threshold()]))
    rows = len(labels)
    profile = profile_output(as_column(labels), as_column(scores), Column.missing(rows), np.zeros((rows, 2), int))
    return gate_signal([replace(inputs, profile=profile)], SampleInfo(rows=rows))


def claims(rows, seed):
    """Mostly 0 and sometimes huge, with the amount that is to be expected of each."""
    dice = np.random.default_rng(seed)
    risk = np.exp(5 + 0.6 * dice.normal(size=rows))
    return (dice.random(rows) < 0.05) * risk * dice.lognormal(0, 1.5, rows), 0.154 * risk


def test_a_false_alarm_is_no_signal_where_the_metric_reads_only_decisions():
    assert signal("BinaryAccuracy", RARE, ONE_ALARM) is Signal.ABSENT
    assert signal("AUC", RARE, ONE_ALARM) is Signal.PRESENT


def test_decisions_are_taken_at_the_metrics_own_cutoff():
    assert signal("BinaryAccuracy", RARE, ONE_ALARM, threshold=0.25) is Signal.PRESENT
    assert signal("Precision", RARE, ONE_ALARM, thresholds=[0.55]) is Signal.ABSENT


def test_a_few_positives_that_are_found_are_a_signal():
    assert signal("BinaryAccuracy", RARE, ONE_ALARM + 0.5 * RARE * (np.arange(6000) < 200)) is Signal.PRESENT


def test_weak_decisions_are_not_held_against_weak_scores():
    known, rest = np.random.default_rng(0).normal(size=(2, 20_000))
    assert signal("BinaryAccuracy", (0.13 * known + rest > 0).astype(int), 0.5 + known / 20) is Signal.PRESENT


def test_false_alarms_of_several_labels_are_no_signal():
    assert signal("BinaryAccuracy", RARE.reshape(-1, 3), ONE_ALARM.reshape(-1, 3)) is Signal.ABSENT


@pytest.mark.parametrize(("rows", "seed"), [(5000, 1), (5000, 4), (20_000, 2), (20_000, 3)])
def test_the_best_model_of_heavy_tailed_labels_is_not_doubted(rows, seed):
    assert signal("MeanSquaredError", *claims(rows, seed)) is Signal.PRESENT


def test_a_blind_model_of_heavy_tailed_labels_is():
    labels, expected = claims(20_000, 2)
    assert signal("MeanSquaredError", labels, expected[::-1]) is Signal.ABSENT
    assert signal("MeanSquaredError", labels, labels.mean() + expected[::-1] / 100) is Signal.ABSENT


def test_a_faint_correlation_counts_only_if_it_beats_a_constant():
    known, rest = np.random.default_rng(0).normal(size=(2, 20_000))
    assert signal("MeanSquaredError", 0.06 * known + rest, 0.06 * known) is Signal.PRESENT
    assert signal("MeanSquaredError", 0.06 * known + rest, known) is Signal.ABSENT


def test_a_ranker_is_weighed_within_each_query():
    queries = np.arange(6000).reshape(-1, 6).tolist()
    ease = np.arange(6000) // 6 % 5
    labels = ease + NOISE
    assert weigh_queries(labels, ease + NOISE[::-1], queries) is Signal.ABSENT
    assert weigh_queries(labels, NOISE - ease, queries) is Signal.PRESENT
    assert weigh_queries(ease, NOISE, queries) is Signal.UNKNOWN
