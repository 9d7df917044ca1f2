"""The prediction of a model that has learned how common each label is, and nothing else."""

import numpy as np

from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.profiling.column import Column

_EPSILON = 1e-7  # Keras's; it keeps the logit of a class that never occurs finite


def constant_prediction(like: np.ndarray, label: Column, profile: OutputProfile) -> np.ndarray:
    """In the shape and type of `like`, which is one row's prediction, and stands in where the labels can't say.

    `label` holds the sample's labels, and `profile` describes all rows.
    """
    labels = label.dense
    if labels is None or not like.size:
        return like
    if like.dtype.kind != "f":
        return _commonest(labels).reshape(like.shape) if labels[0].size == like.size else like
    mean = _mean_label(labels, profile, like)
    if mean is None:
        return like
    if _predicts_logits(profile):
        shares = np.clip(mean, _EPSILON, 1 - _EPSILON)
        mean = np.log(shares / (1 - shares)) if labels[0].size == like.size else np.log(shares)
    return np.resize(mean, like.shape).astype(like.dtype)


def _commonest(labels: np.ndarray) -> np.ndarray:
    _, first_cells, counts = np.unique(labels.ravel(), return_index=True, return_counts=True)
    return np.full(labels[0].shape, labels.ravel()[first_cells[counts.argmax()]], labels.dtype)


def _mean_label(labels: np.ndarray, profile: OutputProfile, like: np.ndarray) -> np.ndarray | None:
    """One value for each score of a vector. Class ids count as one-hot vectors."""
    if profile.moments.pairs and profile.prediction.width == 1:
        return np.array(profile.moments.label_mean)
    counts = profile.label_counts
    if counts is None or not counts.any():
        counts = None
    has_vectors = labels[0].size == like.size and labels.dtype.kind in "iuf"
    if has_vectors and (counts is None or not profile.label.is_softmax):
        return labels.reshape(-1, profile.prediction.width).mean(axis=0)
    return None if counts is None else counts / counts.sum()


def _predicts_logits(profile: OutputProfile) -> bool:
    """Scores beyond 0 and 1, for labels that are classes."""
    has_class_ids = profile.label.width < profile.prediction.width
    has_classes = has_class_ids or (profile.label.is_probabilities and not profile.label[ValueFlag.FRACTIONAL])
    return has_classes and not profile.prediction.is_probabilities
