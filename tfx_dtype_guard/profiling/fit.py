"""Says which of two sets of scores, for the same rows, fits the labels better."""

import math
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import correlate, line_up

_MIN_GAIN = 0.02  # less hardly moves a metric, however many rows show it
CONSTANT_CLOSENESS = 0.5  # of scores that are always the labels' mean
_GOOD_CLOSENESS = 0.55  # such scores explain a fifth of the labels' variance


@dataclass(frozen=True)
class Fit:
    """How well scores fit their labels. Each measure is 1 at best."""

    correlation: float = 0
    closeness: float = 0  # near 0 on another scale, which a correlation can't see

    @property
    def is_good(self) -> bool:
        return self.closeness > _GOOD_CLOSENESS


@dataclass(frozen=True, kw_only=True)
class FitChange:
    """How the fit changes from one set of scores to another. The default is for labels that can't tell."""

    before: Fit = Fit()
    after: Fit = Fit()
    gain_by_chance: float = math.inf
    correlation_by_chance: float = math.inf

    @property
    def gain(self) -> float:
        return self.after.correlation - self.before.correlation + self.after.closeness - self.before.closeness

    @property
    def correlations(self) -> tuple[float, float]:
        return self.before.correlation, self.after.correlation

    @property
    def followed_labels_before(self) -> bool:
        return self.before.correlation > self.correlation_by_chance

    @property
    def is_better(self) -> bool:
        return self.gain > max(_MIN_GAIN, self.gain_by_chance) and self.after.correlation > self.correlation_by_chance

    @property
    def is_worse(self) -> bool:
        return -self.gain > max(_MIN_GAIN, self.gain_by_chance) and self.followed_labels_before


def compare_fit(label: Column, before: np.ndarray, after: np.ndarray) -> FitChange:
    """Both scores have a row for each of the label's. They may be probabilities, logits or a regression's values."""
    first = line_up(label, _as_finite_column(before))
    second = line_up(label, _as_finite_column(after))
    if first is None or second is None or before.shape != after.shape:
        return FitChange()
    labels = first.labels
    scores = np.stack([first.scores, second.scores])
    if np.isin(labels, (0, 1)).all() and (scores.min() < 0 or scores.max() > 1):
        scores = as_probabilities(scores, labels)

    # Scores that are alike share their luck, so less of a difference between them is chance.
    unlikeness = max(0, 1 - correlate(scores[0], scores[1]))
    return FitChange(
        before=_measure_fit(labels, scores[0]),
        after=_measure_fit(labels, scores[1]),
        gain_by_chance=STANDARD_ERRORS * math.sqrt(2 * unlikeness / len(before)),
        correlation_by_chance=STANDARD_ERRORS / math.sqrt(len(before)),
    )


def _as_finite_column(scores: np.ndarray) -> Column:
    finite = np.nan_to_num(scores, nan=0, posinf=0, neginf=0)
    return Column(finite if finite.ndim > 1 else finite.reshape(-1, 1))


def as_probabilities(logits: np.ndarray, labels: np.ndarray) -> np.ndarray:
    is_one_hot = labels.shape[-1] > 1 and labels.sum(axis=-1).max() == 1
    if not is_one_hot:
        return (1 + np.tanh(logits / 2)) / 2  # the sigmoid, in a form that can't overflow
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def _measure_fit(labels: np.ndarray, scores: np.ndarray) -> Fit:
    variance = labels.var(axis=0).mean()
    squared_error = np.square(labels - scores).mean()
    closeness = float(variance / (variance + squared_error)) if variance else 0
    return Fit(correlate(labels, scores), closeness)
