"""label-order and label-scale on sequences, wide outputs and rare positives, which take more rows than a Case has."""

from dataclasses import replace

import numpy as np
import pytest

from tests.unit.builder import evidence
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import profile_output
from tfx_dtype_guard.rules.core.metric_inputs import inputs_of_metrics
from tfx_dtype_guard.rules.pairing.meaning import label_order, label_scale

BATCH_ROWS = 100
ACCURACY = "SparseCategoricalAccuracy"


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def fires(rule, metric, batches):
    profile, rows = OutputProfile(), 0
    for labels, scores in batches:
        count = len(labels)
        profile += profile_output(Column(labels), Column(scores), Column.missing(count), np.zeros((count, 2), int))
        rows += count
    (inputs,) = inputs_of_metrics(evidence(metrics=[metric]))
    return rule.function(replace(inputs, profile=profile, rows_checked=rows)) is not None


def has_other_scale(labels, scores):
    return fires(label_scale, "MeanSquaredError", [(labels, scores)])


@pytest.mark.parametrize("shape", [(1,), (6,), (6, 1), (6, 2), (500,)])
@pytest.mark.parametrize("tail", [0.5, 2.5])
def test_logarithms_are_another_scale(shape, tail):
    sales = np.exp(4 + tail * normal(2000, *shape))
    estimates = sales * np.exp(0.2 * normal(2000, *shape, seed=1))
    assert has_other_scale(sales, np.log1p(estimates))
    assert not has_other_scale(sales, estimates)


def test_a_weak_model_of_a_long_tail_is_on_its_scale():
    known = 4 + 0.5 * normal(2000, 6)
    assert not has_other_scale(np.exp(known + 2 * normal(2000, 6, seed=1)), np.exp(known))


def test_one_small_target_beside_a_large_one_can_have_another_scale():
    targets = normal(200, 2) * [1000, 2] + [5000, 30]
    assert has_other_scale(targets, (targets - [0, 30]) / [1, 2])
    assert not has_other_scale(targets, targets + normal(200, 2, seed=1))


def test_a_last_step_that_is_nearly_always_0_is_no_other_scale():
    steps = normal(200, 6)
    steps[1:, -1] = 0
    assert not has_other_scale(steps, steps + 0.5 * normal(200, 6, seed=1))


def two_scores(score):
    return np.concatenate([1 - score, score], axis=-1)


@pytest.mark.parametrize(
    ("metric", "width", "as_output"), [("AUC", 1, np.array), ("AUC", 6, np.array), (ACCURACY, 1, two_scores)]
)
@pytest.mark.parametrize("bias", [0, -9])
def test_inverted_scores_show_at_one_positive_in_a_thousand(metric, width, as_output, bias):
    labels = (np.arange(20_000 * width) % 1001 == 0).astype(int).reshape(-1, width)
    scores = sigmoid(3 * (normal(20_000, width) + 2.5 * labels) + bias)
    assert fires(label_order, metric, [(labels, as_output(1 - scores))])
    assert not fires(label_order, metric, [(labels, as_output(scores))])


def test_random_scores_are_not_inverted_for_a_few_positives():
    labels = (np.arange(2000) < 2).astype(int)[:, None]
    runs = [[(labels, sigmoid(2 * normal(2000, 1, seed=seed) + 4))] for seed in range(100)]
    assert not any(fires(label_order, "AUC", batches) for batches in runs)


def has_other_order(labels, top_classes, width):
    def batches():
        for start in range(0, len(labels), BATCH_ROWS):
            scores = np.zeros((BATCH_ROWS, width), np.float32)
            scores[np.arange(BATCH_ROWS), top_classes[start : start + BATCH_ROWS]] = 1
            yield labels[start : start + BATCH_ROWS, None], scores

    return fires(label_order, ACCURACY, batches())


def mostly(classes, width, share=0.4):
    random = np.random.default_rng(1)
    return np.where(random.random(len(classes)) < share, classes, random.integers(0, width, len(classes)))


def test_labels_that_are_off_by_one_show_at_50_000_classes():
    classes = np.random.default_rng(0).integers(0, 49_999, 200)
    assert has_other_order(classes + 1, mostly(classes, 50_000), 50_000)
    assert not has_other_order(classes, mostly(classes, 50_000), 50_000)


def test_another_vocabulary_shows_in_the_last_classes_of_a_wide_output():
    classes = np.random.default_rng(0).integers(900, 1000, 1000)
    assert has_other_order(1899 - classes, mostly(classes, 1000, share=0.8), 1000)


def test_a_model_that_always_predicts_the_neighbour_of_the_commonest_label_has_no_other_order():
    assert not has_other_order(mostly(np.full(1000, 7), 1000), np.full(1000, 8), 1000)


def test_a_model_of_ordered_classes_that_leans_to_one_side_has_no_other_order():
    ages = np.random.default_rng(0).integers(10, 90, 2000)
    assert not has_other_order(ages, np.round(ages + 1 + 1.5 * normal(2000)).astype(int), 100)
