"""Lines labels up with their predictions and weights. What is computed of the pairs is in `pair_statistics.py`."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.profiling.column import Column, RowGroup, as_numbers
from tfx_dtype_guard.profiling.pair_statistics import Pairs, profile_pairs
from tfx_dtype_guard.profiling.profile import profile


def profile_output(label: Column, prediction: Column, weight: Column, record_ids: np.ndarray) -> OutputProfile:
    """All statistics of one model output, for a batch of rows."""
    whole = _profile_unweighted(label, prediction, record_ids)
    weight_profile = profile(weight, record_ids, "example_weight")
    if not weight_profile:
        return replace(whole, weight=weight_profile)
    unmasked = _profile_unmasked(label, prediction, weight, record_ids)
    return replace(whole, weight=weight_profile, unmasked=whole if unmasked is None else unmasked)


def _profile_unmasked(
    label: Column, prediction: Column, weight: Column, record_ids: np.ndarray
) -> OutputProfile | None:
    """The profile without the rows, or the steps of a sequence, whose weight is 0.

    None where it would be that of all rows: nothing is masked, or the weights can't be matched with the values.
    """
    labels, scores, weights = label.dense, prediction.dense, weight.dense
    if labels is None or scores is None or weights is None or weight.is_string:
        return None
    steps = weights[0].size
    if labels[0].size % steps or scores[0].size % steps:
        return None
    kept = weights.ravel() != 0
    if steps == 1 and kept.all():
        return None
    if not kept.any():
        return OutputProfile()
    if steps > 1:  # each step becomes a row
        labels = labels.reshape(len(kept), -1)
        scores = scores.reshape(len(kept), -1)
        record_ids = np.repeat(record_ids, steps, axis=0)
    return _profile_unweighted(Column(labels[kept]), Column(scores[kept]), record_ids[kept])


def _profile_unweighted(label: Column, prediction: Column, record_ids: np.ndarray) -> OutputProfile:
    total = OutputProfile(
        label=profile(label, record_ids, "label"), prediction=profile(prediction, record_ids, "prediction")
    )
    if prediction.is_string:
        return total
    label_is_text = label.is_string and not total.label.has_numbers
    for scores in prediction.groups():
        if not scores.values.size:
            continue
        top_classes = _find_top_classes(scores.values)
        total += _count_predicted(top_classes, width=scores.values.shape[-1])
        if label_is_text:
            continue
        for pairs in _pair_up(label, scores, top_classes, record_ids):
            total += profile_pairs(pairs)
    return total


def _find_top_classes(scores: np.ndarray) -> np.ndarray:
    if scores.shape[-1] == 1:  # argmax would be slow to say the same
        return np.zeros(scores.shape[:-1], np.int64)
    return scores.argmax(axis=-1)


def _count_predicted(top_classes: np.ndarray, width: int) -> OutputProfile:
    if width == 1:
        return OutputProfile()
    return OutputProfile(predicted_counts_by_width={width: np.bincount(top_classes.ravel(), minlength=width)})


def _pair_up(label: Column, scores: RowGroup, top_classes: np.ndarray, record_ids: np.ndarray) -> Iterator[Pairs]:
    """For each shape of label, the rows that have it and are among those of `scores`."""
    for group in label.groups():
        labels = group.values
        in_batch = in_scores = group.rows
        if not isinstance(scores.rows, slice):  # only predictions that are stored in the examples vary in length
            label_rows = np.arange(len(record_ids))[group.rows]
            in_batch, in_scores, in_labels = np.intersect1d(scores.rows, label_rows, return_indices=True)
            labels = labels[in_labels]
        if labels.size:
            yield Pairs(
                labels=as_numbers(labels) if label.is_string else labels,
                scores=scores.values[in_scores],
                top_classes=top_classes[in_scores].ravel(),
                record_ids=record_ids[in_batch],
            )


class LinedUp(NamedTuple):
    """A label for each score. Both are finite floats of the shape [vectors, width]."""

    labels: np.ndarray
    scores: np.ndarray


def line_up(label: Column, prediction: Column) -> LinedUp | None:
    """None where the two can't be compared."""
    labels, scores = label.dense, prediction.dense
    if labels is None or scores is None or label.is_string or prediction.is_string:
        return None
    width = scores.shape[-1]
    scores = scores.reshape(-1, width).astype(np.float64)
    if width > 1 and labels.size == len(scores):  # class ids become one-hot
        labels = labels.reshape(-1, 1) == np.arange(width)
    if labels.size != scores.size:
        return None
    labels = labels.reshape(scores.shape).astype(np.float64)
    finite = np.isfinite(labels + scores).all(axis=1)
    return LinedUp(labels[finite], scores[finite]) if finite.any() else None


def correlation(label: Column, prediction: Column) -> float:
    """How well the scores follow the labels. It is 0 where the two can't be compared."""
    lined_up = line_up(label, prediction)
    return correlate(*lined_up) if lined_up else 0


def correlate(one: np.ndarray, other: np.ndarray) -> float:
    """Their correlation, with each column centred on its own mean."""
    one, other = _centre(one), _centre(other)
    scale = math.sqrt((one * one).sum() * (other * other).sum())
    return float((one * other).sum() / scale) if scale else 0


def _centre(columns: np.ndarray) -> np.ndarray:
    return columns - columns.mean(axis=0)
