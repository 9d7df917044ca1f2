"""Tells whether another column, taken as the label, could make the model look better than it is.

A correlation with the predictions can't tell: a flattering label has the highest. So the column is held against the
label that the user meant, of which a right one is only another encoding.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

import numpy as np

from tfx_dtype_guard.profiling.column import Column, strings
from tfx_dtype_guard.profiling.padding import counted
from tfx_dtype_guard.words import words_in

_HARMLESS_SHARE = 0.01  # so few other labels hardly move a metric
_MAX_CASES = 50_000  # enough to see that share, and few enough to sort for each column
_COARSER = 0.9  # of the classes; a vocabulary of many may well drop a few rare ones
_CLOSE_CALL = 0.1  # of the usual lead of the top score
_MIN_CLOSE_CALLS = 5  # a real label sides with the model in about half of them

# Where the values can't tell a label from a stored prediction, only a word in the name can.
PREDICTION_WORDS = frozenset({"pred", "preds", "predicted", "prediction", "predictions", "pseudo", "teacher"})
LABEL_WORDS = frozenset({"label", "labels", "target", "truth", "y"})


class _Relation(Enum):
    """What another column's values are to the label's."""

    RECODED = auto()  # the same truth in another encoding
    COARSER = auto()  # it merges classes that the model tells apart
    DISAGREES = auto()  # another truth
    UNKNOWN = auto()


@dataclass(frozen=True, kw_only=True)
class MeantLabel:
    """The label that the config names, or misspells, beside the scores. It may be unusable, or missing."""

    label: Column
    scores: np.ndarray  # [rows, ..., width], and numbers
    weight: Column

    def is_flattered_by(self, key: str, column: Column, *, is_made_from_label: bool) -> bool:
        """What a function makes of the label is taken for what the model learned, unless it loses classes."""
        values = column.dense
        if values is None or column.is_string:
            return False
        relation = self._relation_to(values)
        if relation is _Relation.COARSER or self._folds_a_value(values, only_a_filler=is_made_from_label):
            return True
        if relation is _Relation.RECODED or is_made_from_label:
            return False
        return relation is _Relation.DISAGREES or self._is_a_prediction(key, values)

    def _relation_to(self, values: np.ndarray) -> _Relation:
        meant, offered = self._codes, self._as_codes(values)
        if meant is None or offered is None:
            return _Relation.UNKNOWN
        meant_classes, offered_classes = _distinct(meant), _distinct(offered)
        follows_from_label = _share_undetermined(offered, meant) < _HARMLESS_SHARE
        if not follows_from_label:
            is_finer = offered_classes > meant_classes
            return _Relation.UNKNOWN if is_finer else _Relation.DISAGREES
        if offered_classes <= _COARSER * min(meant_classes, self._width):
            return _Relation.COARSER
        labels_repeat = meant_classes <= len(meant) / 2  # anything follows from values that never repeat
        return _Relation.RECODED if labels_repeat else _Relation.UNKNOWN

    @property
    def _width(self) -> int:
        return self.scores.shape[-1]

    @cached_property
    def _codes(self) -> np.ndarray | None:
        return None if self.label.dense is None else self._as_codes(self.label.dense)

    def _as_codes(self, values: np.ndarray) -> np.ndarray | None:
        """A number for each vector of scores that counts, which is the same where the values are."""
        cases = self.scores.size // self._width
        if values.size % cases:
            return None
        if values.dtype == object:
            values = np.asarray(strings(values).dictionary_encode(null_encoding="encode").indices)
        table = values.reshape(cases, -1)[counted(self.weight, cases)][:_MAX_CASES]
        if not table.size:
            return None
        return np.unique(table, axis=0 if values.size > cases else None, return_inverse=True)[1].ravel()

    def _folds_a_value(self, values: np.ndarray, *, only_a_filler: bool) -> bool:
        """Whether it copies the label but for one value, which it turns into another that the label has."""
        labels = self.label.dense
        if labels is None or self.label.is_string:
            return False
        if self._width > 1 and values.size == labels.size * self._width:
            values = values.reshape(-1, self._width).argmax(axis=1)
        if values.size != labels.size:
            return False
        counts = counted(self.weight, labels.size)
        labels, values = labels.ravel()[counts], values.ravel()[counts]
        differs = labels != values
        if not differs.any() or differs.mean() < _HARMLESS_SHARE:
            return False
        old, new = np.unique(labels[differs]), np.unique(values[differs])
        if len(old) > 1 or len(new) > 1 or new[0] not in labels[~differs]:
            return False
        is_filler = not 0 <= old[0] <= labels[~differs].max() + 1
        return is_filler or not only_a_filler

    def _is_a_prediction(self, key: str, values: np.ndarray) -> bool:
        words = words_in(key)
        if words & PREDICTION_WORDS:
            return True
        if values.size == self.scores.size and (values != np.floor(values)).any():
            return bool(np.allclose(values.ravel(), self.scores.ravel()))
        return not words & LABEL_WORDS and self._repeats_close_calls(values)

    def _repeats_close_calls(self, values: np.ndarray) -> bool:
        """Whether it holds the model's decisions, even where the model could hardly decide."""
        scores = self.scores.reshape(-1, self._width)
        if self._width == 1:
            is_probability = scores.min() >= 0 and scores.max() <= 1
            scores = np.hstack([1 - scores if is_probability else -scores, scores])
        if values.size == scores.size:
            values = values.reshape(scores.shape).argmax(axis=1)
        if values.size != len(scores):
            return False
        agrees = values.ravel() == scores.argmax(axis=1)
        second, top = np.partition(scores, -2, axis=1)[:, -2:].T
        is_close = top - second < _CLOSE_CALL * np.median(top - second)
        return bool(
            is_close.sum() >= _MIN_CLOSE_CALLS and np.mean(~agrees) < _HARMLESS_SHARE and agrees[is_close].all()
        )


def _distinct(codes: np.ndarray) -> int:
    return int(codes.max()) + 1


def _share_undetermined(codes: np.ndarray, given: np.ndarray) -> float:
    """The share of the cases whose code is not the most common one for their `given` code."""
    pairs, counts = np.unique(given * _distinct(codes) + codes, return_counts=True)
    most_common = np.zeros(_distinct(given), np.int64)
    np.maximum.at(most_common, pairs // _distinct(codes), counts)
    return 1 - most_common.sum() / len(codes)
