"""The statistics that take a label and its prediction to compute.

A new one goes in the function for the labels that it suits: `_profile_values`, `_profile_class_ids` or
`_profile_class_vectors`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfx_dtype_guard.evidence.confusion import Confusion
from tfx_dtype_guard.evidence.decisions import Decisions
from tfx_dtype_guard.evidence.output import MAX_COLUMNS, Moments, OutputProfile
from tfx_dtype_guard.evidence.profile import Profile, ValueFlag
from tfx_dtype_guard.profiling.counting import count_all_rows, count_with_range
from tfx_dtype_guard.profiling.flags import drop_empty

_TWO_CLASSES = 2
_HOT = 0.5  # a soft label above this names its class


@dataclass(frozen=True, kw_only=True)
class Pairs:
    """Rows whose labels have one shape, and whose scores have one shape."""

    labels: np.ndarray  # numbers, which may be NaN or infinite
    scores: np.ndarray  # [rows, ..., width]
    top_classes: np.ndarray  # flat: for each vector of scores, the class with the highest
    record_ids: np.ndarray

    @property
    def width(self) -> int:
        return self.scores.shape[-1]


def profile_pairs(pairs: Pairs) -> OutputProfile:
    """Only what takes both sides to see. It is added to the profiles of the two columns."""
    label_for_each_score = pairs.labels.size == pairs.scores.size
    label_for_each_vector = pairs.labels.size * pairs.width == pairs.scores.size
    if label_for_each_score and pairs.width == 1:
        return _profile_values(pairs)
    if label_for_each_score:
        return _profile_values(pairs) + _profile_class_vectors(pairs)
    if label_for_each_vector:
        return _profile_class_ids(pairs)
    unpaired = count_all_rows(pairs.record_ids, pairs.labels)
    return OutputProfile(label=Profile(flags={ValueFlag.UNPAIRED: unpaired}))


def _profile_values(pairs: Pairs) -> OutputProfile:
    """One score for each label: a binary classifier or a regression, with one output or a vector of them."""
    width = pairs.width
    stride = math.ceil(width / MAX_COLUMNS)
    labels = _take_columns(pairs.labels, width, stride)
    scores = _take_columns(pairs.scores, width, stride)
    columns = {position: _sum_moments(labels[position], scores[position]) for position in range(len(labels))}
    logarithms = np.copysign(np.log1p(np.abs(labels)), labels)
    whole = OutputProfile(
        moments=sum(columns.values(), Moments()),
        log_moments=_sum_moments(logarithms.ravel(), scores.ravel()),
        decisions=_count_decisions(labels, scores),
    )
    return replace(whole, column_moments=columns) if width > 1 else whole


def _take_columns(values: np.ndarray, width: int, stride: int) -> np.ndarray:
    """[columns, vectors]"""
    return values.reshape(-1, width)[:, ::stride].T.astype(np.float64, order="C")


def _count_decisions(labels: np.ndarray, scores: np.ndarray) -> Decisions | None:
    counted = (labels >= 0) & (labels <= 1) & np.isfinite(scores)
    return Decisions.count(labels[counted], scores[counted]) if counted.any() else None


def _sum_moments(labels: np.ndarray, scores: np.ndarray) -> Moments:
    finite = np.isfinite(labels) & np.isfinite(scores)
    if not finite.all():
        labels, scores = labels[finite], scores[finite]
    return Moments(
        pairs=len(labels),
        labels=labels.sum(),
        scores=scores.sum(),
        squared_labels=(labels * labels).sum(),
        squared_scores=(scores * scores).sum(),
        products=(labels * scores).sum(),
    )


def _profile_class_ids(pairs: Pairs) -> OutputProfile:
    """One class id for each vector of scores."""
    labels, width = pairs.labels, pairs.width
    no_class = count_with_range(pairs.record_ids, (labels < 0) | (labels >= width), labels)
    has_class = ((labels >= 0) & (labels < width)).ravel()  # a NaN is in neither
    classes = labels.ravel()[has_class].astype(np.int64)
    moments = Moments()
    if width == _TWO_CLASSES:  # a rare class may never have the top score, so the confusion can't show a swap
        scores = pairs.scores.reshape(-1, width)[has_class].astype(np.float64)
        with np.errstate(invalid="ignore"):
            moments = _sum_moments(classes.astype(np.float64), scores[:, 1] - scores[:, 0])
    return OutputProfile(
        label=Profile(flags=drop_empty({ValueFlag.NO_CLASS: no_class})),
        moments=moments,
        label_counts_by_width={width: np.bincount(classes, minlength=width)},
        confusion_by_width={width: Confusion.count(classes, pairs.top_classes[has_class], width)},
    )


def _profile_class_vectors(pairs: Pairs) -> OutputProfile:
    """One-hot, multi-hot or soft labels. Only those that name one class enter the confusion matrix."""
    width = pairs.width
    hot = pairs.labels.reshape(-1, width) > _HOT
    has_one_class = np.count_nonzero(hot, axis=1) == 1
    classes = hot.argmax(axis=1)[has_one_class]
    return OutputProfile(
        label_counts_by_width={width: np.count_nonzero(hot, axis=0)},
        confusion_by_width={width: Confusion.count(classes, pairs.top_classes[has_one_class], width)},
    )
