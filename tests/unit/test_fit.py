"""Which of two sets of scores fits the labels better."""

import numpy as np
import pytest

from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.compare import differs_much
from tfx_dtype_guard.profiling.fit import compare_fit

SIGNAL, NOISE = np.random.default_rng(0).normal(size=(2, 500, 1))
FLAGS = Column((SIGNAL > 0).astype(int))


@pytest.mark.parametrize(
    ("label", "worse", "better"),
    [
        (FLAGS, SIGNAL + 2 * NOISE, 3 * SIGNAL),
        (FLAGS, np.hstack([-NOISE, NOISE]) + np.hstack([-SIGNAL, SIGNAL]), np.hstack([-SIGNAL, SIGNAL])),
        (Column(SIGNAL), 40 + 10 * SIGNAL, SIGNAL),
    ],
    ids=["logits", "two classes", "a regression on another scale"],
)
def test_better_scores_are_told_from_worse_ones(label, worse, better):
    assert compare_fit(label, worse, better).is_better
    assert compare_fit(label, better, worse).is_worse


def test_scores_that_ignore_the_labels_are_neither():
    for seed in range(1, 100):
        change = compare_fit(FLAGS, *np.random.default_rng(seed).normal(size=(2, 500, 1)) * [[[9]], [[1]]])
        assert not change.is_better
        assert not change.is_worse


def test_a_cast_or_a_slight_shift_does_not_change_a_feature():
    ids = np.arange(100)
    assert not differs_much(ids, ids.astype(np.float32))
    assert not differs_much(ids, ids + 0.5)
    assert differs_much(ids, ids / 100)
