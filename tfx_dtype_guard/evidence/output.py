"""The statistics of one model output beside its labels and weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TypeVar

import numpy as np

from tfx_dtype_guard.evidence.confusion import Confusion
from tfx_dtype_guard.evidence.counts import merged
from tfx_dtype_guard.evidence.decisions import Decisions
from tfx_dtype_guard.evidence.profile import Profile

_MAX_WIDTHS = 8  # only predictions that are stored in the examples can have several
MAX_COLUMNS = 32  # of a vector, which stand for all in its moments; more would slow the scan of a wide output

_Part = TypeVar("_Part", "OutputProfile", Decisions)


@dataclass(frozen=True)
class Moments:
    """Sums over pairs of one label and one score, which give their means, spreads and correlation."""

    pairs: int = 0
    labels: float = 0
    scores: float = 0
    squared_labels: float = 0
    squared_scores: float = 0
    products: float = 0

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            pairs=self.pairs + other.pairs,
            labels=self.labels + other.labels,
            scores=self.scores + other.scores,
            squared_labels=self.squared_labels + other.squared_labels,
            squared_scores=self.squared_scores + other.squared_scores,
            products=self.products + other.products,
        )

    @property
    def label_mean(self) -> float:
        return self.labels / self.pairs

    @property
    def score_mean(self) -> float:
        return self.scores / self.pairs

    @property
    def label_spread(self) -> float:
        """The standard deviation."""
        return math.sqrt(max(self.squared_labels / self.pairs - self.label_mean * self.label_mean, 0))

    @property
    def score_spread(self) -> float:
        return math.sqrt(max(self.squared_scores / self.pairs - self.score_mean * self.score_mean, 0))

    @property
    def correlation(self) -> float:
        covariance = self.products / self.pairs - self.label_mean * self.score_mean
        spreads = self.label_spread * self.score_spread
        return covariance / spreads if spreads else 0

    @property
    def beats_constant(self) -> bool:
        """Whether the scores have a smaller squared error than the labels' mean has."""
        squared_error = self.squared_labels - 2 * self.products + self.squared_scores
        return squared_error / self.pairs < self.label_spread * self.label_spread


class LookupFault(IntEnum):
    """Why TFMA finds no prediction among what the model returns."""

    NONE = 0
    UNKNOWN_KEY = 1  # it can't tell which entry of a dict to take
    UNKNOWN_OUTPUT = 2  # the model has no output of that name


@dataclass(frozen=True)
class PredictionLookup:
    """How TFMA picks an output's prediction from what the model returns."""

    fault: LookupFault = LookupFault.NONE
    offered: tuple[str, ...] = ()  # the keys of a dict
    chosen: str = ""  # the one of them that the metrics get
    class_names: tuple[str, ...] = ()  # where the dict carries its vocabulary

    def __add__(self, other: "PredictionLookup") -> "PredictionLookup":
        return PredictionLookup(
            fault=max(self.fault, other.fault),
            offered=max(self.offered, other.offered),
            chosen=max(self.chosen, other.chosen),
            class_names=max(self.class_names, other.class_names),
        )


@dataclass(frozen=True)
class OutputProfile:
    """One model output with its labels and weights, and the statistics that take two of them to compute."""

    label: Profile = field(default_factory=Profile)
    prediction: Profile = field(default_factory=Profile)
    weight: Profile = field(default_factory=Profile)
    lookup: PredictionLookup = PredictionLookup()
    moments: Moments = Moments()  # of the rows with one score for each label, or with an id of one of two classes
    log_moments: Moments = Moments()  # with log1p of each label in its place
    column_moments: Mapping[int, Moments] = field(default_factory=dict)  # by position in a vector
    decisions: Decisions | None = None  # of the pairs in `moments`, where each score has a label from 0 to 1
    # For vectors of scores. Arrays of unlike sizes don't add up, so each width of the vectors has its own.
    label_counts_by_width: Mapping[int, np.ndarray] = field(default_factory=dict)
    predicted_counts_by_width: Mapping[int, np.ndarray] = field(default_factory=dict)
    confusion_by_width: Mapping[int, Confusion] = field(default_factory=dict)
    unmasked: "OutputProfile | None" = None  # where there are weights: the same without what a weight of 0 masks

    def __add__(self, other: "OutputProfile") -> "OutputProfile":
        return OutputProfile(
            label=self.label + other.label,
            prediction=self.prediction + other.prediction,
            weight=self.weight + other.weight,
            lookup=self.lookup + other.lookup,
            moments=self.moments + other.moments,
            log_moments=self.log_moments + other.log_moments,
            column_moments=merged(self.column_moments, other.column_moments, MAX_COLUMNS),
            decisions=_add_optional(self.decisions, other.decisions),
            label_counts_by_width=merged(self.label_counts_by_width, other.label_counts_by_width, _MAX_WIDTHS),
            predicted_counts_by_width=merged(
                self.predicted_counts_by_width, other.predicted_counts_by_width, _MAX_WIDTHS
            ),
            confusion_by_width=merged(self.confusion_by_width, other.confusion_by_width, _MAX_WIDTHS),
            unmasked=_add_optional(self.unmasked, other.unmasked),
        )

    @property
    def label_counts(self) -> np.ndarray | None:
        """How often each class is the label."""
        return self.label_counts_by_width.get(self.prediction.width)

    @property
    def predicted_counts(self) -> np.ndarray | None:
        """How often each class has the top score."""
        return self.predicted_counts_by_width.get(self.prediction.width)

    @property
    def confusion(self) -> Confusion | None:
        """How often each label meets each class with the top score."""
        return self.confusion_by_width.get(self.prediction.width)


def _add_optional(one: _Part | None, other: _Part | None) -> _Part | None:
    return one + other if one and other else one or other
