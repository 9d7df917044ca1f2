"""Whether the counts over all rows show that a model uses its input. They see rare classes that a sample lacks."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.evidence.confusion import Confusion
from tfx_dtype_guard.evidence.gate import Signal
from tfx_dtype_guard.evidence.output import Moments, OutputProfile
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.evidence.sample import SampleInfo
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs

_WEAKEST_CORRELATION = 0.1  # an AUC of 0.56; an untrained network often gets as far
_SUFFICIENT_CORRELATION = 0.3  # above this, even few rows are taken at their word
_HEAVY_TAIL = 3  # the labels' spread, in their means; an exponential distribution has 1
_VARIED_SCORES = 0.25  # the scores' spread, in the labels' means; with less they are nearly a constant
_TAIL_ERRORS = 2 * STANDARD_ERRORS  # huge labels at high scores make a correlation vary twice as much
_DEFAULT_CUTOFF = 0.5  # in TFMA and in Keras
_READ_THE_TOP_CLASS = ("SparseCategoricalAccuracy", "CategoricalAccuracy")
_DESCRIBE_THE_LABELS = ("MeanLabel", "Prevalence")


def judges_predictions(metric: Metric) -> bool:
    """Whether the metric could tell a good model from a bad one. A count of examples is not meant to."""
    if metric.requirements is None:
        return True
    return metric.requirements.pairing is not Pairing.NO_LABEL and metric.class_name not in _DESCRIBE_THE_LABELS


def ranks_within_queries(metric: Metric) -> bool:
    """Beside a `query_key`, a metric such as AUC still compares all rows with each other."""
    return bool(metric.query_key) and (metric.requirements is None or metric.requirements.pairing is Pairing.ANY_SHAPE)


def gate_signal(metrics: Sequence[MetricInputs], sample: SampleInfo) -> Signal:
    """For the candidate's metrics that have a threshold. Where none judges predictions, there is nothing to doubt."""
    gated = [inputs for inputs in metrics if inputs.has_threshold and inputs.model_plan.role == "candidate"]
    judging = [inputs for inputs in gated if judges_predictions(inputs.metric)]
    signals = {_find_signal(inputs, sample) for inputs in judging}
    if not signals or Signal.PRESENT in signals:
        return Signal.PRESENT
    return Signal.UNKNOWN if Signal.UNKNOWN in signals else Signal.ABSENT


def _find_signal(inputs: MetricInputs, sample: SampleInfo) -> Signal:
    if _decides_alike_on_all_rows(inputs) or _decides_by_chance(inputs):
        return Signal.ABSENT
    if ranks_within_queries(inputs.metric):
        return Signal.UNKNOWN  # the counts would credit a model that only tells easy queries from hard ones
    scored = inputs.scored
    if inputs.name in _READ_THE_TOP_CLASS and scored.confusion is not None:
        return _weigh_confusion(scored.confusion)  # the other scores may follow the labels, but the metric ignores them
    if sample.beats_chance(sample.correlations.get(inputs.metric.output_key, 0)):
        return Signal.PRESENT
    if scored.moments.pairs:
        return weigh_moments(scored)
    return Signal.UNKNOWN if scored.confusion is None else _weigh_confusion(scored.confusion)


def _decides_alike_on_all_rows(inputs: MetricInputs) -> bool:
    """Whether the part of a prediction that the metric reads is always the same."""
    scored = inputs.scored
    low, high = scored.prediction.low, scored.prediction.high
    if low == high:
        return True
    if inputs.name in _READ_THE_TOP_CLASS and scored.predicted_counts is not None:
        return np.count_nonzero(scored.predicted_counts) == 1
    cutoffs = _cutoffs(inputs)
    return bool(cutoffs) and all(cutoff < low or cutoff >= high for cutoff in cutoffs)


def _decides_by_chance(inputs: MetricInputs) -> bool:
    """Whether the side of the cut-off says nothing of the label, however well the scores rank."""
    cutoffs = _cutoffs(inputs)
    if not cutoffs or inputs.metric.class_ids:  # the decisions are counted for all classes together
        return False
    return all(_weigh_decisions(inputs.scored, cutoff) is Signal.ABSENT for cutoff in cutoffs)


def _cutoffs(inputs: MetricInputs) -> list[float]:
    """Empty for a metric that reads more of a score than its side of a cut-off."""
    if inputs.requirements.scores is not Scores.THRESHOLDED or inputs.metric.top_k or inputs.metric.ranks:
        return []
    settings = inputs.metric.settings
    cutoff = settings.get("thresholds", settings.get("threshold"))
    return list(np.ravel(_DEFAULT_CUTOFF if cutoff is None else cutoff))


def _weigh_decisions(scored: OutputProfile, cutoff: float) -> Signal:
    above = scored.decisions.above(cutoff) if scored.decisions else None
    if above is None or not scored.label.is_probabilities or not scored.moments.label_spread:
        return Signal.UNKNOWN
    yeses, hits = above
    decided = replace(scored.moments, scores=yeses, squared_scores=yeses, products=hits)
    return _weigh(decided.correlation, decided.pairs, decided.label_spread, weakest=0)  # the scores are weighed next


def weigh_moments(scored: OutputProfile) -> Signal:
    """Each column counts alone: taken together, they would correlate for a model that knows only their means."""
    columns = [column for column in scored.column_moments.values() if column.pairs and column.label_spread]
    if scored.column_moments and not columns:
        return Signal.UNKNOWN
    columns = columns or [scored.moments]
    has_amounts = scored.label.low >= 0 and not scored.label.is_probabilities
    passed = [_is_weak_but_real(column) or (has_amounts and _is_hidden_by_tail(column)) for column in columns]
    if 2 * sum(passed) > len(columns):
        return Signal.PRESENT
    correlation = statistics.fmean(column.correlation for column in columns)
    spread = statistics.fmean(column.label_spread for column in columns) if scored.label.is_probabilities else math.inf
    return _weigh(correlation, columns[0].pairs, spread)


def _is_weak_but_real(moments: Moments) -> bool:
    """A few huge labels keep even the best model's correlation low. Unlike an untrained one, it beats a constant."""
    return moments.beats_constant and moments.correlation > STANDARD_ERRORS / math.sqrt(moments.pairs)


def _is_hidden_by_tail(moments: Moments) -> bool:
    """Whether a few huge labels leave it open that the scores are just right. Such a model is not accused."""
    has_tail = moments.label_spread > _HEAVY_TAIL * moments.label_mean
    if not has_tail or moments.score_spread <= _VARIED_SCORES * moments.label_mean:
        return False
    if_right = moments.score_spread / moments.label_spread  # the correlation of scores that are the expected labels
    return moments.correlation > max(0, if_right - _TAIL_ERRORS / math.sqrt(moments.pairs))


def weigh_queries(labels: np.ndarray, scores: np.ndarray, queries: Sequence[list[int]]) -> Signal:
    """By how each label and score differs from the mean of its query. A query is the positions of its rows."""
    if not np.isfinite([labels, scores]).all() or not any(np.ptp(labels[query]) for query in queries):
        return Signal.UNKNOWN
    label_gaps = np.concatenate([labels[query] - labels[query].mean() for query in queries])
    score_gaps = np.concatenate([scores[query] - scores[query].mean() for query in queries])
    spreads = np.linalg.norm(label_gaps) * np.linalg.norm(score_gaps)
    correlation = float(label_gaps @ score_gaps / spreads) if spreads else 0
    return _weigh(correlation, len(labels) - len(queries), math.inf)  # each mean uses up a row


def _weigh_confusion(confusion: Confusion) -> Signal:
    """By Matthews's correlation of the label with the top class."""
    rows = confusion.pairs
    if not rows:
        return Signal.UNKNOWN
    label_shares = np.bincount(confusion.labels, confusion.counts, confusion.width) / rows
    predicted_shares = np.bincount(confusion.top_classes, confusion.counts, confusion.width) / rows
    label_impurity = 1 - label_shares @ label_shares
    predicted_impurity = 1 - predicted_shares @ predicted_shares
    if not label_impurity:
        return Signal.UNKNOWN  # a wide output may have counts for its first label only
    if not predicted_impurity:
        return Signal.ABSENT
    beyond_chance = confusion.correct / rows - label_shares @ predicted_shares
    correlation = beyond_chance / math.sqrt(label_impurity * predicted_impurity)
    return _weigh(float(correlation), rows, math.sqrt(label_impurity / 2))


def _weigh(correlation: float, rows: int, label_spread: float, weakest: float = _WEAKEST_CORRELATION) -> Signal:
    """A rare class keeps even a good model's correlation low, so the bounds shrink with the spread of its 0s and 1s."""
    rarity = min(1, 2 * label_spread)  # 1 for two classes of equal size
    by_chance = STANDARD_ERRORS / math.sqrt(rows)
    needed = max(weakest * rarity, min(_SUFFICIENT_CORRELATION * rarity, by_chance))
    return Signal.PRESENT if correlation > needed else Signal.ABSENT
