"""The judge of the matrix: each metric as scikit-learn computes it, on the right reading of labels and scores.

The right reading decodes the labels into classes, and turns logits into probabilities. It goes by what the columns
hold, so labels that fit a model which never learned them have a right number: that of a bad model. There is none
where a row has no label, no score or no class that the model knows, or where the metric is for another kind of task.
Nothing here uses the guard or TFMA.
"""

from typing import NamedTuple

import numpy as np
import pytest
from scipy import special, stats
from sklearn import metrics

from tests.evaluator.matrix import LABELS, PREDICTIONS, THREE, TWO, N

_TOLERANCE = 1e-3  # TFMA computes in float32, and draws a curve through 10,000 thresholds
_CUT = 0.5

# The classes that some labels stand for. 1 and 2 are also ids of three classes, and are then read as they are.
_DECODED = {"signs": TWO, "ids from 1": THREE, "names": THREE, "digits": THREE}
_DECODED_FOR_TWO_CLASSES = _DECODED | {"1 and 2": TWO}
_TO_PROBABILITIES = {"logit": special.expit, "logits": lambda logits: special.softmax(logits, axis=-1)}
_DISTANCES = {
    "MeanSquaredError": metrics.mean_squared_error,
    "RootMeanSquaredError": metrics.root_mean_squared_error,
    "SquaredPearsonCorrelation": lambda labels, scores: stats.pearsonr(labels, scores).statistic ** 2,
}


class Classes(NamedTuple):
    """A classification, as two tables of [case, class]. One score for each row makes two classes."""

    truth: np.ndarray
    probabilities: np.ndarray
    has_one_score: bool
    are_tags: bool  # each class has a label of its own, and a sigmoid

    @property
    def is_binary(self):
        return self.truth.shape[1] == 2

    @property
    def is_multi_label(self):
        return not np.allclose(self.truth.sum(axis=1), 1)


def is_right(cell, number):
    """Whether the Evaluator's number for a cell of the matrix is the right one."""
    right = right_number(cell)
    return right is not None and number == pytest.approx(right, rel=_TOLERANCE)


def right_number(cell):
    """None where no number is right."""
    if cell.metric == "ExampleCount":
        return N
    if cell.metric == "MeanLabel":
        return _mean_label(cell)
    if cell.metric in _DISTANCES:
        return _distance(cell)
    classes = _read_classes(cell)
    return None if classes is None else _OF_CLASSES[cell.metric](classes)


# Reading.


def _as_table(column):
    """The values as [row, ...]. None unless all rows have finite numbers, and equally many."""
    try:
        table = np.array(column, float)
    except ValueError:
        return None
    if not np.isfinite(table).all():
        return None
    return table[:, None] if table.ndim == 1 else table


def _read_classes(cell):
    scores = _as_table(PREDICTIONS[cell.prediction])
    if scores is None or cell.prediction == "real":
        return None
    probabilities = _TO_PROBABILITIES.get(cell.prediction, np.asarray)(scores)
    has_one_score = scores.shape[-1] == 1
    if has_one_score:
        probabilities = np.hstack([1 - probabilities, probabilities])
    width = probabilities.shape[-1]

    decoded = _DECODED_FOR_TWO_CLASSES if width == 2 else _DECODED
    labels = _as_table(decoded.get(cell.label, LABELS[cell.label]))
    truth = None if labels is None else _as_truth(labels, probabilities.shape)
    if truth is None:
        return None
    are_tags = cell.prediction == "sigmoids" and labels.shape == scores.shape
    return Classes(truth.reshape(-1, width), probabilities.reshape(-1, width), has_one_score, are_tags)


def _as_truth(labels, shape):
    """Each class's share of each label, in the shape of the probabilities."""
    *cases, width = shape
    is_in_0_1 = labels.min() >= 0 and labels.max() <= 1
    if labels.shape == shape:
        return labels if is_in_0_1 else None
    if labels.size != np.prod(cases):
        return None
    if width == 2 and is_in_0_1:
        return np.hstack([1 - labels, labels])
    return np.eye(width)[labels.astype(int)] if np.isin(labels, range(width)).all() else None


# Metrics of numbers.


def _mean_label(cell):
    labels = _as_table(LABELS[cell.label])
    return None if labels is None else labels.mean()


def _distance(cell):
    """Probabilities are compared with the classes, and any other scores with the labels as they are."""
    labels, scores = _as_table(LABELS[cell.label]), _as_table(PREDICTIONS[cell.prediction])
    classes = None if cell.prediction in _TO_PROBABILITIES else _read_classes(cell)
    if classes is not None:
        labels = classes.truth[:, 1:] if classes.has_one_score else classes.truth
        scores = scores.reshape(labels.shape)
    if labels is None or scores is None or labels.shape != scores.shape:
        return None
    return _DISTANCES[cell.metric](labels.ravel(), scores.ravel())


# Metrics of classes.


def _binary(measure, truth, scores):
    """scikit-learn takes no soft label, so each case becomes a positive and a negative, weighted by their shares."""
    truth, scores = truth.ravel(), scores.ravel()
    labels = np.repeat([1, 0], len(truth))
    return measure(labels, np.tile(scores, 2), sample_weight=np.concatenate([truth, 1 - truth]))


def _of_positives(measure, classes, *, cut=False):
    """A binary metric is about the second of two classes. Of more classes it is a micro average."""
    columns = [1] if classes.is_binary else slice(None)
    scores = classes.probabilities[:, columns]
    return _binary(measure, classes.truth[:, columns], scores > _CUT if cut else scores)


def _accuracy(classes):
    if classes.is_multi_label or classes.are_tags or classes.is_binary:
        return _of_positives(metrics.accuracy_score, classes, cut=True)
    return _top_class_accuracy(classes)


def _top_class_accuracy(classes):
    if classes.is_multi_label:
        return None
    return metrics.accuracy_score(classes.truth.argmax(axis=1), classes.probabilities.argmax(axis=1))


def _top_1_precision(classes):
    top = np.eye(classes.truth.shape[1])[classes.probabilities.argmax(axis=1)]
    return _binary(metrics.precision_score, classes.truth, top)


def _cross_entropy(classes):
    if classes.is_multi_label:
        return None
    cases, width = classes.truth.shape
    probabilities = classes.probabilities / classes.probabilities.sum(axis=1, keepdims=True)
    every_class = np.tile(np.arange(width), cases)
    return metrics.log_loss(every_class, np.repeat(probabilities, width, axis=0), sample_weight=classes.truth.ravel())


def _confusion_matrix(classes):
    if classes.is_multi_label:
        return None
    ids = range(classes.truth.shape[1])
    counts = metrics.confusion_matrix(classes.truth.argmax(axis=1), classes.probabilities.argmax(axis=1), labels=ids)
    return {pair: count for pair, count in np.ndenumerate(counts) if count}


def _micro_auc(classes):
    """Over the classes 0 and 1, which are those that its config gives a weight."""
    if classes.has_one_score:
        return _of_positives(metrics.roc_auc_score, classes)
    return _binary(metrics.roc_auc_score, classes.truth[:, :2], classes.probabilities[:, :2])


_OF_CLASSES = {
    "AUC": lambda classes: _of_positives(metrics.roc_auc_score, classes),
    "AUC of class 1": lambda classes: _binary(metrics.roc_auc_score, classes.truth[:, 1], classes.probabilities[:, 1]),
    "micro AUC": _micro_auc,
    "Precision": lambda classes: _of_positives(metrics.precision_score, classes, cut=True),
    "top 1 precision": _top_1_precision,
    "Accuracy": _accuracy,
    "BinaryAccuracy": _accuracy,
    "CategoricalAccuracy": _top_class_accuracy,
    "SparseCategoricalAccuracy": _top_class_accuracy,
    "BinaryCrossentropy": lambda classes: _of_positives(metrics.log_loss, classes),
    "BinaryCrossEntropy": lambda classes: _of_positives(metrics.log_loss, classes),
    "CategoricalCrossentropy": _cross_entropy,
    "CategoricalCrossEntropy": _cross_entropy,
    "SparseCategoricalCrossentropy": _cross_entropy,
    "from logits": _cross_entropy,
    "MultiClassConfusionMatrixPlot": _confusion_matrix,
}
