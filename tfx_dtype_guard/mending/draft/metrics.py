"""The metrics that fit a task, and a first bound on one of them.

The bound comes from the labels alone: it is a little better than the best that a model can do without its input. One
that came from the model's own score would bless any model.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.evidence.scales import Direction
from tfx_dtype_guard.mending.draft.pairing import Pairing, Task
from tfx_dtype_guard.mending.draft.table import Feature, Output

# A bound lies this share of the way from a blind model's score to a perfect one: further, the fewer the rows.
_MIN_LEAD = 0.1
_MAX_LEAD = 0.5
_BLIND_AUC = 0.5
_BINARY_CLASSES = 2
_EPSILON = 1e-7  # Keras's; it keeps the logarithm of a class that never occurs finite


@dataclass(frozen=True, kw_only=True)
class Bound:
    """A threshold that refuses a model that ignores its input."""

    direction: Direction
    blind: float  # that model's score
    value: float


@dataclass(frozen=True)
class DraftMetric:
    """One MetricConfig."""

    class_name: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    bound: Bound | None = None
    of_second_class: bool = False  # it is a binary metric, and the model gives two scores


@dataclass(frozen=True)
class _Labels:
    """The labels as a blind model knows them: how common each is, at each step."""

    targets: np.ndarray  # [rows, steps, width]
    weights: np.ndarray  # [rows, steps, 1], which add up to 1

    @property
    def _means(self) -> np.ndarray:
        totals = self.weights.sum(axis=0)
        return (self.weights * self.targets).sum(axis=0) / np.where(totals, totals, 1)

    def _average(self, values: np.ndarray) -> float:
        return float((self.weights * values).sum() / values.shape[-1])

    def accuracy(self) -> Bound:
        means = self._means
        best = np.maximum(means, 1 - means) if means.shape[-1] == 1 else means.max(axis=-1, keepdims=True)
        return self._bound(self._average(best), Direction.HIGHER_IS_BETTER)

    def auc(self) -> Bound:
        positives = np.count_nonzero(self.targets[..., -1:] * self.weights)
        negatives = np.count_nonzero(self.weights) - positives
        return self._bound(_BLIND_AUC, Direction.HIGHER_IS_BETTER, cases=2 * int(min(positives, negatives)))

    def cross_entropy(self) -> Bound:
        losses = -(self.targets * np.log(self._means + _EPSILON)).sum(axis=-1, keepdims=True)
        return self._bound(self._average(losses), Direction.LOWER_IS_BETTER)

    def binary_cross_entropy(self) -> Bound:
        means = np.clip(self._means, _EPSILON, 1 - _EPSILON)
        losses = -self.targets * np.log(means) - (1 - self.targets) * np.log(1 - means)
        return self._bound(self._average(losses), Direction.LOWER_IS_BETTER)

    def squared_error(self) -> Bound:
        return self._bound(self._average(np.square(self.targets - self._means)), Direction.LOWER_IS_BETTER)

    def _bound(self, blind: float, direction: Direction, cases: int | None = None) -> Bound:
        cases = int(np.count_nonzero(self.weights)) if cases is None else cases
        lead = min(_MAX_LEAD, max(_MIN_LEAD, STANDARD_ERRORS / math.sqrt(max(cases, 1))))
        perfect = 1 if direction is Direction.HIGHER_IS_BETTER else 0
        return Bound(direction=direction, blind=blind, value=blind + lead * (perfect - blind))


def choose_metrics(pairing: Pairing, output: Output, label: Feature, weight: Feature | None) -> list[DraftMetric]:
    """The first has the bound."""
    weights = label.shares[:, None] * pairing.counts
    if weight:
        weights = weights * weight.column.values.reshape(len(weights), -1)
    labels = _Labels(pairing.targets, (weights / (weights.sum() or 1))[..., None])

    if pairing.task is Task.REGRESSION:
        return [DraftMetric("MeanSquaredError", bound=labels.squared_error()), DraftMetric("MeanAbsoluteError")]
    if pairing.task is Task.DECISIONS:
        return [DraftMetric("Accuracy", bound=labels.accuracy())]
    if pairing.task in (Task.CLASS_IDS, Task.ONE_HOT):
        return _for_classes(pairing, output, labels)
    weighs_steps = weight is not None and weight.column.values.size > len(weights)
    return _for_flags(pairing, output, labels, weighs_steps=weighs_steps)


def _for_flags(pairing: Pairing, output: Output, labels: _Labels, *, weighs_steps: bool) -> list[DraftMetric]:
    """An accuracy would bless a model that finds no rare positive, so it gets the bound only if nothing else can."""
    if output.profile.is_probabilities:
        curves = [DraftMetric("AUC"), DraftMetric("AUCPrecisionRecall")]
        accuracy = DraftMetric("BinaryAccuracy")
        loss = DraftMetric("BinaryCrossentropy")
    else:
        curves = []  # TFMA draws them only from 0 to 1
        accuracy = DraftMetric("BinaryAccuracy", {"threshold": 0.0})
        loss = DraftMetric("BinaryCrossentropy", {"from_logits": True})
    losses = [] if weighs_steps else [loss]  # Keras's takes one weight a row

    # Over several flags, knowing which of them are common is enough for an AUC above a half.
    has_one_flag = pairing.labels[0].size == 1
    if curves and (has_one_flag or not losses):
        return [replace(curves[0], bound=labels.auc()), *curves[1:], accuracy, *losses]
    if losses:
        return [replace(loss, bound=labels.binary_cross_entropy()), *curves, accuracy]
    return [replace(accuracy, bound=labels.accuracy())]


def _for_classes(pairing: Pairing, output: Output, labels: _Labels) -> list[DraftMetric]:
    prefix = "Sparse" if pairing.task is Task.CLASS_IDS else ""
    settings: dict[str, Any] = {} if output.profile.is_probabilities else {"from_logits": True}
    filler = pairing.padding.filler if pairing.padding else 0
    has_stray_filler = pairing.task is Task.CLASS_IDS and (filler < 0 or filler >= output.width)
    if has_stray_filler:
        settings["ignore_class"] = int(filler)
    accuracy = DraftMetric(f"{prefix}CategoricalAccuracy")
    loss = DraftMetric(f"{prefix}CategoricalCrossentropy", settings)

    if has_stray_filler and not pairing.mask:  # an accuracy can't leave the padding out
        return [replace(loss, bound=labels.cross_entropy())]
    is_binary = output.scores[0].size == output.width == _BINARY_CLASSES
    if is_binary and output.profile.is_softmax:
        return [DraftMetric("AUC", bound=labels.auc(), of_second_class=True), accuracy, loss]
    return [replace(accuracy, bound=labels.accuracy()), loss]
