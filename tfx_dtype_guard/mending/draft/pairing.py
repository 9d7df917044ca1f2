"""Lays a column beside an output, as if it were the label, and tells which task that would be."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tfx_dtype_guard.evidence.sample import Mask, Padding
from tfx_dtype_guard.evidence.text_enum import TextEnum
from tfx_dtype_guard.mending.draft.table import Feature, Output
from tfx_dtype_guard.profiling.column import Column, as_ids
from tfx_dtype_guard.profiling.fit import Fit, FitChange, compare_fit
from tfx_dtype_guard.profiling.padding import find_padding
from tfx_dtype_guard.profiling.pairing import correlation

_MIN_CLOSENESS = 0.25  # noise on the labels' own scale has a third
_SEEN_CLASSES = 0.75  # of the model's classes occur in its label
_MANY_CLASSES = 20  # or this many, since a sample can't show thousands
_SUREST_LOGIT = 20  # no classifier is so sure of every example
_MAX_DECISIONS = 1000  # integers with more values than this are no classes
_SOFT_SUM_SLACK = 0.05  # rounded soft labels add up no better
_ODD_BINARY_LABELS = ({-1, 1}, {1, 2}, {-1, 0, 1})  # meant as binary, so that the check says what is wrong with them


class Task(TextEnum):
    """What the model is to do."""

    BINARY = "binary classification"
    MULTI_LABEL = "multi-label classification"
    CLASS_IDS = "classification with class ids"
    ONE_HOT = "classification with one-hot labels"
    DECISIONS = "classification with predicted class ids"
    REGRESSION = "regression"


@dataclass(frozen=True, kw_only=True, eq=False)
class Pairing:
    """Labels and scores, cut into steps. A row that is no sequence has one step."""

    task: Task
    labels: np.ndarray  # [rows, steps, 1 or width]
    scores: np.ndarray  # [rows, steps, width]
    counts: np.ndarray  # [rows, steps]: false on padding, and where the label is missing
    padding: Padding | None = None
    mask: Feature | None = None  # that can be the weight

    @property
    def label(self) -> Column:
        """A row for each step that counts."""
        return Column(self.labels[self.counts])

    @property
    def prediction(self) -> Column:
        return Column(self.scores[self.counts])

    @cached_property
    def _comparison(self) -> FitChange:
        return compare_fit(self.label, self.prediction.values, self.prediction.values)

    @cached_property
    def fit(self) -> Fit:
        """Rare positives may all have small scores, and still the highest. Only the scores' ranks show that."""
        fit = self._comparison.before
        if self.task is not Task.BINARY:
            return fit
        by_rank = correlation(self.label, Column(_ranks(self.prediction.values)))
        return replace(fit, correlation=max(fit.correlation, by_rank, key=abs))

    @property
    def correlation_by_chance(self) -> float:
        return self._comparison.correlation_by_chance

    @cached_property
    def is_in_range(self) -> bool:
        """Whether the model's numbers could be meant for these labels, however badly it was trained."""
        values = self.label.values
        if self.task is Task.REGRESSION:
            return self.fit.closeness > _MIN_CLOSENESS
        if self.task is Task.CLASS_IDS:
            return len(np.unique(values)) > min(_SEEN_CLASSES * self.scores.shape[-1], _MANY_CLASSES)
        if self.task is Task.DECISIONS:
            return bool(np.isin(values, self.scores).mean() > _MIN_CLOSENESS)
        return bool(values.min() >= 0 and values.max() <= 1 and np.abs(self.scores).min() < _SUREST_LOGIT)

    @property
    def targets(self) -> np.ndarray:
        """The labels, with a class id as a one-hot vector, and with zeros where they don't count."""
        labels = self.labels
        if self.task is Task.CLASS_IDS:
            labels = labels == np.arange(self.scores.shape[-1])
        elif self.task is Task.DECISIONS:
            labels = labels.reshape(len(labels), -1, 1) == np.unique(self.label.values)
        return np.where(self.counts[..., None], labels, 0.0)

    def has_labels_of(self, other: "Pairing") -> bool:
        """Whether the two score the same, though one may have ids and the other vectors."""
        return np.array_equal(self.counts, other.counts) and np.array_equal(self.targets, other.targets)


def pair(column: Column, output: Output, features: Sequence[Feature]) -> Pairing | None:
    """None where no metric could compare the two. `features` may be masks."""
    values = _as_numbers(column, output)
    if values is None or not _lines_up(values, output):
        return None
    masks = {Mask(feature.key, feature.function): feature for feature in features}
    columns = ((mask, feature.column) for mask, feature in masks.items())
    padding = find_padding(Column(values), Column(output.scores), Column.missing(len(values)), columns)
    mask = next((masks[mask] for mask in padding.masks if not mask.is_inverted), None) if padding else None

    steps = _count_steps(values, output, mask)
    labels = values.reshape(len(values), steps, -1)
    scores = output.scores.reshape(len(values), steps, -1)
    counts = np.isfinite(labels).all(axis=-1)
    if mask:
        counts &= mask.column.values.reshape(counts.shape) != 0
    elif padding:
        counts &= (labels != padding.filler).any(axis=-1)

    task = _tell_task(labels[counts], scores.shape[-1], output) if counts.any() else None
    if task is None:
        return None
    return Pairing(task=task, labels=labels, scores=scores, counts=counts, padding=padding, mask=mask)


def _lines_up(values: np.ndarray, output: Output) -> bool:
    """One class id may stand for a vector of scores, but not for several decisions, such as the top k ids."""
    if output.scores.size == values.size:
        return True
    return output.scores.size == values.size * output.width and not output.holds_decisions


def _ranks(scores: np.ndarray) -> np.ndarray:
    """Equal scores share one."""
    ordered = np.sort(scores, axis=None)
    return np.searchsorted(ordered, scores, "left") + np.searchsorted(ordered, scores, "right")


def _as_numbers(column: Column, output: Output) -> np.ndarray | None:
    """With NaN in the rows that lack it. A label with gaps is still the label, and the check will report them."""
    lengths = column.row_lengths
    is_present = lengths > 0
    if len(np.unique(lengths[is_present])) != 1 or lengths.max() > output.scores[0].size:
        return None
    values = column.values
    if column.is_string:
        if output.class_names is None:
            return None
        values = as_ids(values, output.class_names)
    if column.lengths is None:
        return values.astype(np.float64)
    numbers = np.full((len(lengths), lengths.max()), np.nan)
    numbers[is_present] = values.reshape(-1, lengths.max())
    return numbers


def _count_steps(values: np.ndarray, output: Output, mask: Feature | None) -> int:
    """Where a mask has a value for each score, the last axis holds steps and not classes."""
    if mask:
        return mask.column.values.size // len(values)
    cells = output.scores[0].size
    return cells if output.holds_decisions else cells // output.width


def _tell_task(labels: np.ndarray, width: int, output: Output) -> Task | None:
    """`labels` has a row for each step."""
    is_whole = bool((labels == np.rint(labels)).all())
    if labels.shape[-1] < width:
        # One past the last class, or before the first, is a fault of a label. Further off, it is no label.
        return Task.CLASS_IDS if is_whole and labels.min() >= -1 and labels.max() <= width else None
    if output.holds_decisions and is_whole and len(np.unique(labels)) <= _MAX_DECISIONS:
        return Task.DECISIONS
    if width > 1:
        return _tell_task_of_vectors(labels, output)
    values = set(np.unique(labels).tolist()) if is_whole else None
    if values and (values <= {0, 1} or (output.profile.is_probabilities and values in _ODD_BINARY_LABELS)):
        return Task.BINARY
    return Task.REGRESSION


def _tell_task_of_vectors(labels: np.ndarray, output: Output) -> Task:
    sums = labels.sum(axis=-1)
    if np.isin(labels, (0, 1)).all():
        has_one_class = (sums == 1).all() or (output.profile.is_softmax and sums.max() <= 1)
        return Task.ONE_HOT if has_one_class else Task.MULTI_LABEL
    is_soft = output.profile.is_softmax and labels.min() >= 0 and np.allclose(sums, 1, atol=_SOFT_SUM_SLACK)
    return Task.ONE_HOT if is_soft else Task.REGRESSION
