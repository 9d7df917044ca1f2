"""Which columns would hide a model's errors, if they were its weight."""

import numpy as np
import pytest

from tests.unit.builder.pieces import as_column
from tfx_dtype_guard.profiling.flattering_weights import hides_errors

ROWS = 300
_dice = np.random.default_rng(0)
IDS = _dice.integers(0, 3, ROWS)
SCORES = np.eye(3)[IDS] + _dice.normal(size=(ROWS, 3))
IS_RIGHT = SCORES.argmax(axis=1) == IDS
FLAGS = IDS % 2
LOGITS = np.where(IS_RIGHT, 2.0, -2.0) * (2 * FLAGS - 1)
PRICES = _dice.normal(50, 10, ROWS)

MODELS = {
    "class ids": (IDS, SCORES),
    "one-hot": (np.eye(3)[IDS], SCORES),
    "logits": (FLAGS, LOGITS),
    "probabilities": (FLAGS, 0.5 + LOGITS / 10),
    "numbers": (PRICES, PRICES + np.where(IS_RIGHT, 1, 9)),
}


def hides(weights, model):
    return hides_errors(as_column(weights), *map(as_column, MODELS[model]))


@pytest.mark.parametrize("model", MODELS)
def test_a_weight_that_favours_the_hits_does(model):
    assert hides(IS_RIGHT * 1, model)
    assert hides(IS_RIGHT + 1.0, model)


@pytest.mark.parametrize("model", MODELS)
def test_other_weights_do_not(model):
    for weights in (np.ones(ROWS), np.zeros(ROWS), np.exp(PRICES / 5), IDS + 1, ~IS_RIGHT * 1):
        assert not hides(weights, model)
