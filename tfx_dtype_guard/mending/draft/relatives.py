"""Keeps one form of each label: the raw feature, or what a function makes of it."""

from collections.abc import Sequence

import numpy as np

from tfx_dtype_guard.mending.draft.candidates import Candidate
from tfx_dtype_guard.mending.draft.pairing import Pairing
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattery import MeantLabel


def without_other_forms(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Two different labels that are made from one feature both stay."""
    made: list[Candidate] = []
    for candidate in candidates:
        if candidate.feature.function and not any(_yields_to(candidate, other, made) for other in candidates):
            made.append(candidate)
    raw = [candidate for candidate in candidates if not candidate.feature.function]
    kept = [candidate for candidate in raw if not any(_replaces(other, candidate) for other in made)] + made
    return [candidate for candidate in kept if not any(_numbers(other, candidate) for other in kept)]


def _yields_to(made: Candidate, other: Candidate, kept: Sequence[Candidate]) -> bool:
    if other is made or other.obstacle or other.pairing is None or made.sources != other.sources:
        return False
    if made.obstacle or made.pairing is None:
        return True
    is_raw = not other.feature.function
    if made.pairing.has_labels_of(other.pairing):
        return is_raw or other in kept  # the raw feature needs no function
    if _flatters(made.pairing, other.pairing):
        return True
    return is_raw and (other.sign > made.sign or _fits_far_better(other.pairing, made.pairing))


def _replaces(made: Candidate, raw: Candidate) -> bool:
    """The model learned what Transform made, and so that is the label unless it has yielded."""
    return raw.feature.key in made.sources and not made.obstacle


def _flatters(made: Pairing, other: Pairing) -> bool:
    """Whether it merges some of the other's classes, or calls its padding a class."""
    if made.scores.shape != other.scores.shape:
        return False
    meant = MeantLabel(label=Column(other.labels), scores=other.scores, weight=Column(made.counts))
    return meant.is_flattered_by("", Column(made.labels), is_made_from_label=True)


def _fits_far_better(raw: Pairing, made: Pairing) -> bool:
    """As it does where the signature un-scales its output."""
    gain = raw.fit.correlation - made.fit.correlation + raw.fit.closeness - made.fit.closeness
    return raw.is_in_range and (not made.is_in_range or gain > raw.correlation_by_chance)


def _numbers(numbers: Candidate, strings: Candidate) -> bool:
    """Whether the first has one class for each string of the second, and can so stand in for it."""
    texts = strings.feature.column.dense
    if numbers.obstacle or not strings.obstacle or not strings.feature.column.is_string:
        return False
    if texts is None or numbers.pairing is None or texts.size != numbers.pairing.labels.size:
        return False
    labels = numbers.pairing.labels.ravel()
    pairs = set(zip(texts.ravel().tolist(), labels.tolist(), strict=True))
    return len(pairs) == len(np.unique(texts)) == len(np.unique(labels))
