"""Profiles labels beside their predictions."""

import math
from dataclasses import replace

import numpy as np

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.output import Moments, OutputProfile
from tfx_dtype_guard.evidence.profile import Profile, ValueFlag
from tfx_dtype_guard.profiling.column import Column, as_numbers
from tfx_dtype_guard.profiling.counting import count_rows, count_with_range
from tfx_dtype_guard.profiling.profile import found_flags, profile

_CONFUSION_CELLS = 1 << 16


def profile_output(label: Column, prediction: Column, weight: Column, record_ids: np.ndarray) -> OutputProfile:
    pair = _pair(label, prediction, record_ids)
    weights = profile(weight, record_ids, "example_weight")
    return replace(
        pair, weight=weights, unmasked=_unmasked(label, prediction, weight, record_ids, pair) if weights else None
    )


def _unmasked(
    label: Column, prediction: Column, weight: Column, record_ids: np.ndarray, whole: OutputProfile
) -> OutputProfile:
    """The same profile without the rows, or the steps of a sequence, whose weight is 0."""
    labels, scores, weights = label.dense, prediction.dense, weight.dense
    if labels is None or scores is None or weights is None or weight.dtype == "string":
        return whole
    steps, keep = weights[0].size, weights.ravel() != 0
    if labels[0].size % steps or scores[0].size % steps or (steps == 1 and keep.all()):
        return whole
    if not keep.any():
        return OutputProfile()
    kept = [Column((each if steps == 1 else each.reshape(len(keep), -1))[keep]) for each in (labels, scores)]
    return _pair(kept[0], kept[1], np.repeat(record_ids, steps, axis=0)[keep])


def _pair(label: Column, prediction: Column, record_ids: np.ndarray) -> OutputProfile:
    pair = OutputProfile(profile(label, record_ids, "label"), profile(prediction, record_ids, "prediction"))
    has_numbers = label.dtype != "string" or pair.label.low < math.inf
    for rows, scores in prediction.groups() if prediction.dtype != "string" else ():
        if not scores.size:
            continue
        width = scores.shape[-1]
        top = scores.argmax(axis=-1) if width > 1 else np.zeros(scores.shape[:-1], np.int64)
        pair += OutputProfile(
            predicted_counts_by_width={width: np.bincount(top.ravel(), minlength=width)} if width > 1 else {}
        )
        for at, labels in label.groups() if has_numbers else ():
            own = at
            if prediction.lengths is not None:  # only predictions stored in the examples vary in length
                everyone = np.arange(len(record_ids))
                at, own, in_labels = np.intersect1d(everyone[rows], everyone[at], return_indices=True)
                labels = labels[in_labels]
            if labels.size:
                numbers = as_numbers(labels) if label.dtype == "string" else labels
                pair += _together(numbers, scores[own], top[own].ravel(), record_ids[at])
    return pair


def _together(labels: np.ndarray, scores: np.ndarray, top: np.ndarray, record_ids: np.ndarray) -> OutputProfile:
    """What takes both sides to see: ids without a class, the confusion matrix, and moments."""
    width = scores.shape[-1]
    flags: dict[ValueFlag, RowCount] = {}
    label_counts, confusion, moments = {}, {}, Moments()
    if scores.size not in (labels.size, labels.size * width):
        flags[ValueFlag.UNPAIRED] = count_rows(record_ids, np.ones(len(record_ids), bool), labels)
    elif width == 1:
        x, y = labels.ravel().astype(np.float64), scores.ravel().astype(np.float64)
        keep = np.isfinite(x) & np.isfinite(y)
        x, y = x[keep], y[keep]
        moments = Moments(len(x), x.sum(), y.sum(), (x * x).sum(), (y * y).sum(), (x * y).sum())
    else:
        if labels.size < scores.size:
            flags[ValueFlag.NO_CLASS] = count_with_range(record_ids, (labels < 0) | (labels >= width), labels)
            keep = ((labels >= 0) & (labels < width)).ravel()
            ids = labels.ravel()[keep].astype(np.int64)
            label_counts[width] = np.bincount(ids, minlength=width)
        else:
            hot = labels.reshape(-1, width) > 0.5
            label_counts[width] = np.count_nonzero(hot, axis=0)
            keep = np.count_nonzero(hot, axis=1) == 1
            ids = hot.argmax(axis=1)[keep]
        height = max(1, min(width, _CONFUSION_CELLS // width))  # the first classes stand for a wide output
        cells = (ids * width + top[keep])[ids < height]
        confusion[width] = np.bincount(cells, minlength=height * width).reshape(height, width)
    return OutputProfile(
        label=Profile(flags=found_flags(flags)),
        moments=moments,
        label_counts_by_width=label_counts,
        confusion_by_width=confusion,
    )


def correlation(label: Column, prediction: Column) -> float:
    """How well the scores follow the labels: their correlation, with each class centred on its own mean."""
    labels, scores = label.dense, prediction.dense
    if labels is None or scores is None or "string" in (label.dtype, prediction.dtype):
        return 0
    width = scores.shape[-1]
    scores = scores.reshape(-1, width).astype(np.float64)
    if width > 1 and labels.size == len(scores):
        labels = labels.reshape(-1, 1) == np.arange(width)
    if labels.size != scores.size:
        return 0
    labels = labels.reshape(scores.shape).astype(np.float64)
    keep = np.isfinite(labels + scores).all(axis=1)
    if not keep.any():
        return 0
    x, y = labels[keep] - labels[keep].mean(axis=0), scores[keep] - scores[keep].mean(axis=0)
    scale = math.sqrt((x * x).sum() * (y * y).sum())
    return float((x * y).sum() / scale) if scale else 0
