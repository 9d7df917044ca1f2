"""Tells whether a column, taken as the weight, would hide the model's errors."""

import math

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import correlate

_HARMLESS_DROP = 0.1  # of the mean error; an honest weight moves it a little too


def hides_errors(weight: Column, label: Column, prediction: Column) -> bool:
    """Whether it is lower where the model is wrong, by more than chance. False where that can't be told."""
    weights, errors = weight.dense, _errors(label, prediction)
    if weights is None or weight.is_string or errors is None or errors.size % weights.size:
        return False
    weights = weights.ravel().astype(np.float64)
    errors = errors.reshape(len(weights), -1).mean(axis=1)
    finite = np.isfinite(weights) & np.isfinite(errors)
    weights, errors = weights[finite], errors[finite]
    if weights.sum() <= 0:
        return False
    drops = np.average(errors, weights=weights) < (1 - _HARMLESS_DROP) * errors.mean()
    return bool(drops and correlate(weights, errors) < -STANDARD_ERRORS / math.sqrt(len(errors)))


def _errors(label: Column, prediction: Column) -> np.ndarray | None:
    """For classes, whether each decision is wrong. For numbers, how far each is off."""
    labels, scores = label.dense, prediction.dense
    if labels is None or scores is None or label.is_string or prediction.is_string:
        return None
    scores = scores.reshape(-1, scores.shape[-1]).astype(np.float64)
    if labels.size == len(scores) < scores.size:  # class ids
        return labels.ravel() != scores.argmax(axis=1)
    if labels.size != scores.size:
        return None
    labels = labels.reshape(scores.shape)
    if not np.isin(labels, (0, 1)).all():
        return np.abs(labels - scores)
    if scores.shape[1] > 1 and (labels.sum(axis=1) == 1).all():  # one-hot
        return labels.argmax(axis=1) != scores.argmax(axis=1)
    are_probabilities = scores.min() >= 0 and scores.max() <= 1
    return labels != (scores > (0.5 if are_probabilities else 0))
