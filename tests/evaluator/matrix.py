"""The differential test's first family: a matrix of labels x predictions x metrics."""

import itertools
import random
from typing import NamedTuple

import numpy as np
from scipy import special

from tests.support.configs import config
from tests.support.examples import write_examples
from tests.support.exporting import echo

N, CASES = 36, 400
_dice = np.random.default_rng(0)
_ROW = np.arange(N)
# The classes are of unequal size and the models make mistakes, so that a wrong number is not the right one by luck.
TWO = np.array([0, 1, 0, 1, 0])[_ROW % 5]
THREE = np.array([0, 1, 2, 0, 0, 1])[_ROW % 6]
STEPS = np.array([0, 0, 0, 1, 1, 2, 2])[np.arange(N * 4).reshape(N, 4) % 7]
REAL = _dice.normal(50, 10, N)
TAGS = np.maximum(np.eye(3)[THREE], np.eye(3)[_ROW // 3 % 3])


def _logits(target):
    return 2 * target - 1 + _dice.normal(0, 1.2, target.shape)


def _sigmoid(target):
    return special.expit(_logits(target))


def _softmax(ids, classes):
    return special.softmax(_logits(np.eye(classes)[ids]), axis=-1)


def spoil(values, value, at=20):
    return [value if i == at else sound for i, sound in enumerate(values.tolist())]


LABELS = {
    "binary": TWO,
    "binary floats": TWO * 1.0,
    "soft": 0.05 + 0.9 * TWO,
    "signs": TWO * 2 - 1,
    "1 and 2": TWO + 1,
    "ids": THREE,
    "ids as floats": THREE * 1.0,
    "ids from 1": THREE + 1,
    "an id of -1": spoil(THREE, -1),
    "an id of 7": spoil(THREE, 7),
    "one-hot": np.eye(3, dtype=int)[THREE],
    "one-hot floats": np.eye(3)[THREE],
    "multi-hot": TAGS,
    "too wide": np.eye(4)[THREE],
    "names": np.array(["a", "b", "c"])[THREE],
    "digits": THREE.astype(str),
    "real": REAL,
    "a NaN": spoil(TWO * 1.0, float("nan")),
    "lists": [[0], [1, 2], [2]] * (N // 3),
    "one missing": spoil(TWO, None),
    "sequence": STEPS,
}
PREDICTIONS = {
    "sigmoid": _sigmoid(TWO)[:, None],
    "logit": _logits(TWO)[:, None],
    "two-way softmax": _softmax(TWO, 2),
    "softmax": _softmax(THREE, 3),
    "logits": np.log(_softmax(THREE, 3)) + 2,
    "sigmoids": _sigmoid(TAGS),
    "real": (REAL + _dice.normal(0, 1, N))[:, None],
    "a NaN": np.array(spoil(_sigmoid(TWO), float("nan")))[:, None],
    "sequence": _softmax(STEPS, 3),
}
_EQUAL_WEIGHTS = "class_weights { key: 0 value: 1 } class_weights { key: 1 value: 1 }"
METRICS = {
    **{
        name: {"metric": name}
        for name in (
            "AUC",
            "BinaryAccuracy",
            "Precision",
            "MeanLabel",
            "MeanSquaredError",
            "RootMeanSquaredError",
            "BinaryCrossentropy",
            "BinaryCrossEntropy",
            "CategoricalCrossentropy",
            "CategoricalCrossEntropy",
            "CategoricalAccuracy",
            "SparseCategoricalAccuracy",
            "SparseCategoricalCrossentropy",
            "Accuracy",
            "MultiClassConfusionMatrixPlot",
            "SquaredPearsonCorrelation",
            "ExampleCount",
        )
    },
    "AUC of class 1": {"metric": "AUC", "metrics_spec": "binarize { class_ids { values: 1 } }"},
    "micro AUC": {
        "metric": "AUC",
        "metrics_spec": f"aggregate {{ micro_average: true {_EQUAL_WEIGHTS} }}",
    },
    "top 1 precision": {"metric": "Precision", "metrics_spec": "binarize { top_k_list { values: 1 } }"},
    "from logits": {"metric": "SparseCategoricalCrossentropy", "metric_config": """config: '"from_logits": true'"""},
}

# What a textbook would call right, written down without regard to the guard's own tables.
_ERRORS = ["MeanSquaredError", "RootMeanSquaredError", "SquaredPearsonCorrelation"]
_BINARY = ["AUC", "BinaryAccuracy", "Precision", "MeanLabel", "BinaryCrossentropy", "BinaryCrossEntropy", *_ERRORS]
_BY_CLASS = ["AUC of class 1", "micro AUC", "top 1 precision"]
_SPARSE = ["SparseCategoricalAccuracy", "SparseCategoricalCrossentropy"]
_MATRIX = "MultiClassConfusionMatrixPlot"
_SOUND = [
    (["binary", "binary floats", "soft"], "sigmoid", _BINARY),
    (["binary", "binary floats"], "two-way softmax", [*_SPARSE, *_BY_CLASS, _MATRIX]),
    (["ids", "ids as floats"], "softmax", [*_SPARSE, *_BY_CLASS, _MATRIX]),
    (["ids", "ids as floats"], "logits", ["SparseCategoricalAccuracy", "from logits", "top 1 precision"]),
    (
        ["one-hot", "one-hot floats"],
        "softmax",
        ["CategoricalAccuracy", "CategoricalCrossentropy", "CategoricalCrossEntropy", *_BY_CLASS, _MATRIX],
    ),
    (["one-hot", "one-hot floats"], "logits", ["CategoricalAccuracy", "top 1 precision"]),
    (["multi-hot"], "sigmoids", [*_BINARY, *_BY_CLASS]),
    (["real"], "real", [*_ERRORS, "MeanLabel"]),
    (["sequence"], "sequence", _SPARSE),
]
SOUND = [
    (label, prediction, metric)
    for labels, prediction, metrics in _SOUND
    for label in labels
    for metric in [*metrics, "ExampleCount"]
]


class Cell(NamedTuple):
    """One case, as a name from each table."""

    label: str
    prediction: str
    metric: str

    @property
    def is_sound(self):
        return self in SOUND

    def arguments(self):
        scores = PREDICTIONS[self.prediction]
        return {
            "examples": write_examples({"y": list(LABELS[self.label]), "p": list(scores)}),
            "model": echo(*scores.shape[1:]),
            "eval_config": config(**METRICS[self.metric]),
        }


def cases(count):
    """A fifth are sound; the rest are drawn from the whole matrix, and are the same on every run."""
    dice = random.Random(0)
    others = [case for case in itertools.product(LABELS, PREDICTIONS, METRICS) if case not in SOUND]
    sound = dice.sample(SOUND, len(SOUND))[: len(SOUND) if count >= CASES else count // 5]
    return [Cell(*case) for case in sound + dice.sample(others, len(others))[: count - len(sound)]]
