"""Which columns would make a model look better than it is, if they were its label."""

import numpy as np
import pytest

from tests.unit.builder.pieces import as_column
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattery import MeantLabel

ROWS = 300
_dice = np.random.default_rng(0)
IDS = _dice.integers(0, 3, ROWS)
SCORES = np.eye(3)[IDS] + _dice.normal(size=(ROWS, 3))
DECISIONS = SCORES.argmax(axis=1)
NAMES = np.array([b"a", b"b", b"c"], object)[IDS]
COUNTS = _dice.integers(0, 6, ROWS)
IS_KNOWN = np.arange(ROWS) % 5 > 0
PRICES = _dice.normal(50, 10, ROWS)
ONE_SCORE = SCORES[:, :1]


def flatters(label, other, *, key="other", scores=SCORES, weights=None, made=False):
    label, weight = (Column.missing(ROWS) if values is None else as_column(values) for values in (label, weights))
    meant = MeantLabel(label=label, scores=scores, weight=weight)
    return meant.is_flattered_by(key, as_column(other), is_made_from_label=made)


FLATTERING = {
    "fewer classes": {"label": NAMES, "other": np.minimum(IDS, 1), "made": True},
    "fewer classes, one-hot": {"label": NAMES, "other": np.eye(3)[np.minimum(IDS, 1)]},
    "a filler made a class": {"label": np.where(IS_KNOWN, IDS, -100), "other": IDS * IS_KNOWN, "made": True},
    "NaN made a class": {"label": np.where(IS_KNOWN, IDS, np.nan), "other": IDS * IS_KNOWN, "made": True},
    "a class that the model lacks, folded": {"label": np.where(IS_KNOWN, IDS, 3), "other": IDS * IS_KNOWN},
    "another truth": {"label": NAMES, "other": np.where(IS_KNOWN, IDS, DECISIONS)},
    "the decisions, with no label": {"label": None, "other": DECISIONS},
    "binary decisions": {"label": None, "other": 1 * (ONE_SCORE > 0), "scores": ONE_SCORE},
    "the scores": {"label": PRICES, "other": ONE_SCORE, "scores": ONE_SCORE},
    "an older model's, by name": {"label": None, "other": IDS, "key": "label_pred"},
}
HONEST = {
    "ids for names": {"label": NAMES, "other": IDS},
    "ids from 0": {"label": IDS + 1, "other": IDS},
    "one-hot": {"label": IDS, "other": np.eye(3)[IDS]},
    "0 for -1 of two classes": {"label": 2 * (IDS % 2) - 1, "other": IDS % 2, "scores": ONE_SCORE},
    "the model's own classes, for finer ones": {"label": IDS * 2 + COUNTS % 2, "other": IDS},
    "a count made binary": {"label": COUNTS, "other": 1 * (COUNTS > 0), "scores": ONE_SCORE},
    "a filler that is masked": {"label": np.where(IS_KNOWN, IDS, -100), "other": IDS * IS_KNOWN, "weights": IS_KNOWN},
    "the labels of a perfect model": {"label": DECISIONS + 1, "other": DECISIONS},
    "the same, by name": {"label": None, "other": DECISIONS, "key": "target"},
    "any label, with none to compare": {"label": None, "other": IDS},
    "a scaled number": {"label": PRICES, "other": PRICES / 100, "scores": ONE_SCORE},
}


@pytest.mark.parametrize("name", FLATTERING)
def test_it_flatters(name):
    assert flatters(**FLATTERING[name])


@pytest.mark.parametrize("name", HONEST)
def test_it_does_not_flatter(name):
    assert not flatters(**HONEST[name])
