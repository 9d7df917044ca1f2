"""Each kind of task that a draft covers: a model, its examples, and the numbers that numpy gives for them."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tests.support.exporting import export, parsing

ROWS = 240
STEPS = 5

_dice = np.random.default_rng(5)
_rows = np.arange(ROWS)

# The models take these for their logits, and the labels are drawn from them.
LOGITS = _dice.normal(0, 2, (ROWS, 3)).astype(np.float32).astype(float)
STEP_LOGITS = _dice.normal(0, 2, (ROWS, STEPS, 3)).astype(np.float32).astype(float)
SIGMOIDS = 1 / (1 + np.exp(-LOGITS))
SOFTMAX = np.exp(LOGITS) / np.exp(LOGITS).sum(-1, keepdims=True)
STEP_SOFTMAX = np.exp(STEP_LOGITS) / np.exp(STEP_LOGITS).sum(-1, keepdims=True)

FLAGS = (_dice.random((ROWS, 3)) < SIGMOIDS).astype(int)
FLAG = FLAGS[:, 0]
IDS = (LOGITS + _dice.gumbel(size=LOGITS.shape)).argmax(-1)
TAGS = (STEP_LOGITS + _dice.gumbel(size=STEP_LOGITS.shape)).argmax(-1)
STEP_FLAGS = (STEP_LOGITS[..., 0] + _dice.logistic(size=(ROWS, STEPS)) > 0).astype(int)
MASK = (np.arange(STEPS) < _dice.integers(1, STEPS + 1, (ROWS, 1))).astype(int)
PRICES = 100 + 10 * LOGITS + _dice.normal(0, 5, (ROWS, 3))
WEIGHT = _dice.uniform(0.5, 2, ROWS)
COLUMNS = {
    "x": LOGITS,
    "steps": STEP_LOGITS.reshape(ROWS, -1),
    "user": _rows,
    "is_mobile": _dice.integers(0, 2, ROWS),
    "age": _dice.uniform(18, 90, ROWS),
    "city": _dice.choice(["Oslo", "Lima", "Pune", "Kyiv"], ROWS),
}


@dataclass(frozen=True)
class Kind:
    model: Callable[[], str]
    columns: dict  # beside COLUMNS
    keys: dict  # what the draft's ModelSpec must say
    scores: dict  # by the metric's name, or by the output's and the metric's


def predicting(body, **signatures):
    """Builds a model whose outputs `body` makes of `x` and `steps`."""

    def serve(x, steps):
        outputs = body(x, steps)
        return outputs if isinstance(outputs, dict) else {"outputs": outputs}

    features = {"x": ([3], tf.float32), "steps": ([STEPS, 3], tf.float32)}
    return functools.cache(lambda: export(serving_default=parsing(serve, **features), **signatures))


def auc(labels, scores):
    return np.mean(scores[labels == 1][:, None] > scores[labels == 0])


def log_loss(labels, scores):
    return -np.mean(labels * np.log(scores) + (1 - labels) * np.log(1 - scores))


SIGMOID_MODEL = predicting(lambda x, _: tf.sigmoid(x[:, :1]))
SOFTMAX_MODEL = predicting(lambda x, _: tf.nn.softmax(x))
LOGITS_MODEL = predicting(lambda x, _: 1.0 * x)
TAGGER = predicting(lambda _, steps: tf.nn.softmax(steps))
TWO_HEADS = predicting(lambda x, _: {"output_0": 100 + 10 * x[:, 1:2], "output_1": tf.nn.softmax(x)})

_IS_RIGHT = LOGITS.argmax(-1) == IDS
_ACCURACY = _IS_RIGHT.mean()
_ENTROPY = -np.log(SOFTMAX[_rows, IDS]).mean()
_OF_IDS = {"sparse_categorical_accuracy": _ACCURACY, "sparse_categorical_crossentropy": _ENTROPY}
_OF_ONE_HOT = {"categorical_accuracy": _ACCURACY, "categorical_crossentropy": _ENTROPY}
_OF_FLAG = {
    "binary_accuracy": np.mean((LOGITS[:, 0] > 0) == FLAG),
    "binary_crossentropy": log_loss(FLAG, SIGMOIDS[:, 0]),
}
_OF_FLAGS = {"binary_accuracy": np.mean((LOGITS > 0) == FLAGS), "binary_crossentropy": log_loss(FLAGS, SIGMOIDS)}
_AUC = {"auc": auc(FLAG, LOGITS[:, 0])}
_ERRORS = PRICES - 100 - 10 * LOGITS
_REAL = MASK == 1
_TAG_ACCURACY = np.mean(STEP_LOGITS.argmax(-1)[_REAL] == TAGS[_REAL])
_TAG_ENTROPY = -np.log(np.take_along_axis(STEP_SOFTMAX, TAGS[..., None], -1)[_REAL]).mean()
_MASKED = {"label_key": "tags", "example_weight_key": "mask"}
_NAMES = np.array(["a", "b", "c"])


def _number_names(kind):
    return {"kind_xf": tf.cast(kind == "b", tf.int64) + 2 * tf.cast(kind == "c", tf.int64)}


KINDS = {
    "binary": Kind(SIGMOID_MODEL, {"clicked": FLAG}, {"label_key": "clicked"}, _AUC | _OF_FLAG),
    "binary-logit": Kind(predicting(lambda x, _: x[:, 0]), {"clicked": FLAG}, {"label_key": "clicked"}, _OF_FLAG),
    "binary-softmax": Kind(
        predicting(lambda x, _: tf.nn.softmax(tf.stack([0 * x[:, 0], x[:, 0]], 1))),
        {"clicked": FLAG},
        {"label_key": "clicked"},
        _AUC | {"sparse_categorical_accuracy": _OF_FLAG["binary_accuracy"]},
    ),
    "weighted": Kind(
        SOFTMAX_MODEL,
        {"kind": IDS, "sample_weight": WEIGHT},
        {"label_key": "kind", "example_weight_key": "sample_weight"},
        {"sparse_categorical_accuracy": np.average(_IS_RIGHT, weights=WEIGHT)},
    ),
    "ids": Kind(SOFTMAX_MODEL, {"kind": IDS}, {"label_key": "kind"}, _OF_IDS),
    "ids-logits": Kind(LOGITS_MODEL, {"kind": IDS}, {"label_key": "kind"}, _OF_IDS),
    "one-hot": Kind(SOFTMAX_MODEL, {"kind": np.eye(3)[IDS]}, {"label_key": "kind"}, _OF_ONE_HOT),
    "one-hot-logits": Kind(LOGITS_MODEL, {"kind": np.eye(3)[IDS]}, {"label_key": "kind"}, _OF_ONE_HOT),
    "function": Kind(
        predicting(lambda x, _: tf.nn.softmax(x), transform_features=parsing(_number_names, kind=([1], tf.string))),
        {"kind": _NAMES[IDS]},
        {"label_key": "kind_xf", "preprocessing_function_names": ["transform_features"]},
        _OF_IDS,
    ),
    "class-names": Kind(
        predicting(lambda x, _: {"scores": tf.nn.softmax(x), "classes": tf.tile([list("abc")], [tf.shape(x)[0], 1])}),
        {"kind": _NAMES[IDS]},
        {"label_key": "kind", "prediction_key": "scores"},
        _OF_IDS,
    ),
    "one-head-in-three-forms": Kind(
        predicting(lambda x, _: {"logits": 1.0 * x, "predictions": tf.argmax(x, 1), "shares": tf.nn.softmax(x)}),
        {"kind": IDS},
        {"label_key": "kind", "prediction_key": "shares"},
        _OF_IDS,
    ),
    "predicted-ids": Kind(
        predicting(lambda x, _: tf.argmax(x, 1)), {"kind": IDS}, {"label_key": "kind"}, {"accuracy": _ACCURACY}
    ),
    "multi-label": Kind(
        predicting(lambda x, _: tf.sigmoid(x)),
        {"topics": FLAGS},
        {"label_key": "topics"},
        _OF_FLAGS | {"auc": auc(FLAGS, LOGITS)},
    ),
    "multi-label-logits": Kind(LOGITS_MODEL, {"topics": FLAGS}, {"label_key": "topics"}, _OF_FLAGS),
    "regression": Kind(
        predicting(lambda x, _: 100 + 10 * x[:, :1]),
        {"price": PRICES[:, 0]},
        {"label_key": "price"},
        {"mean_squared_error": np.mean(_ERRORS[:, 0] ** 2), "mean_absolute_error": np.abs(_ERRORS[:, 0]).mean()},
    ),
    "forecast": Kind(
        predicting(lambda x, _: 100 + 10 * x),
        {"prices": PRICES},
        {"label_key": "prices"},
        {"mean_squared_error": np.mean(_ERRORS**2)},
    ),
    "sequence": Kind(
        TAGGER, {"tags": TAGS * MASK, "mask": MASK}, _MASKED, {"sparse_categorical_accuracy": _TAG_ACCURACY}
    ),
    "sequence-with-filler-and-mask": Kind(
        TAGGER,
        {"tags": np.where(MASK, TAGS, -100), "mask": MASK},
        _MASKED,
        {"sparse_categorical_accuracy": _TAG_ACCURACY, "sparse_categorical_crossentropy": _TAG_ENTROPY},
    ),
    "sequence-with-filler": Kind(
        TAGGER,
        {"tags": np.where(MASK, TAGS, -100)},
        {"label_key": "tags"},
        {"sparse_categorical_crossentropy": _TAG_ENTROPY},
    ),
    "sequence-of-flags": Kind(
        predicting(lambda _, steps: tf.sigmoid(steps[..., :1])),
        {"tags": STEP_FLAGS * MASK, "mask": MASK},
        _MASKED,
        {"auc": auc(STEP_FLAGS[_REAL], STEP_LOGITS[..., 0][_REAL])},
    ),
    "sequence-of-numbers": Kind(
        predicting(lambda _, steps: steps[..., 0]),
        {"tags": (STEP_LOGITS[..., 0] + 0.5) * MASK, "mask": MASK},
        _MASKED,
        {"mean_squared_error": 0.25},
    ),
    "two-outputs": Kind(
        TWO_HEADS,
        {"label": IDS, "price": PRICES[:, 1]},
        {"label_keys": {"output_0": "price", "output_1": "label"}},
        {
            ("output_0", "mean_squared_error"): np.mean(_ERRORS[:, 1] ** 2),
            ("output_1", "sparse_categorical_accuracy"): _ACCURACY,
        },
    ),
    "two-outputs-and-one-mask": Kind(
        predicting(lambda x, steps: {"intent": tf.nn.softmax(x), "slots": tf.nn.softmax(steps)}),
        {"intent": IDS, "tags": TAGS * MASK, "mask": MASK},
        {"label_keys": {"intent": "intent", "slots": "tags"}, "example_weight_keys": {"slots": "mask"}},
        {("intent", "sparse_categorical_accuracy"): _ACCURACY, ("slots", "sparse_categorical_accuracy"): _TAG_ACCURACY},
    ),
}
