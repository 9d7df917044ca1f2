"""How the labels fall on either side of a cut-off, which a metric may put anywhere from 0 to 1."""

import math
from dataclasses import dataclass

import numpy as np

_STEPS = 1000  # a cut-off has up to three decimals
_BINS = _STEPS + 2  # with one for the scores up to 0, and one for those above 1


@dataclass(frozen=True, kw_only=True)
class Decisions:
    """Pairs of a label and a score, in bins of the score. A bin includes its upper edge, as a score must exceed it."""

    pairs: np.ndarray
    labels: np.ndarray  # their sum

    @classmethod
    def count(cls, labels: np.ndarray, scores: np.ndarray) -> "Decisions":
        """Both are flat and finite."""
        bins = np.ceil(np.clip(scores, 0, 1 + 0.5 / _STEPS) * _STEPS).astype(np.int64)
        return cls(pairs=np.bincount(bins, minlength=_BINS), labels=np.bincount(bins, labels, _BINS))

    def __add__(self, other: "Decisions") -> "Decisions":
        return Decisions(pairs=self.pairs + other.pairs, labels=self.labels + other.labels)

    def above(self, cutoff: float) -> tuple[int, float] | None:
        """How many scores exceed it, and the sum of their labels. None where it is no bin's edge."""
        if not 0 <= cutoff <= 1:
            return None
        edge = round(cutoff * _STEPS)
        if not math.isclose(edge / _STEPS, cutoff):
            return None
        return int(self.pairs[edge + 1 :].sum()), float(self.labels[edge + 1 :].sum())
