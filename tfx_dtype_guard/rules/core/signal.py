"""Whether the counts over all rows show that a model uses its input. They see rare classes that a sample lacks."""

import math
import statistics
from collections.abc import Sequence

import numpy as np

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.evidence.confusion import Confusion
from tfx_dtype_guard.evidence.gate import Signal
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import Metric
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.evidence.sample import SampleInfo
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs

_WEAKEST_CORRELATION = 0.1  # an AUC of 0.56; an untrained network often gets as far
_SUFFICIENT_CORRELATION = 0.3  # above this, even few rows are taken at their word
_DEFAULT_CUTOFF = 0.5  # in TFMA and in Keras
_READ_THE_TOP_CLASS = ("SparseCategoricalAccuracy", "CategoricalAccuracy")
_DESCRIBE_THE_LABELS = ("MeanLabel", "Prevalence")


def judges_predictions(metric: Metric) -> bool:
    """Whether the metric could tell a good model from a bad one. A count of examples is not meant to."""
    if metric.requirements is None:
        return True
    return metric.requirements.pairing is not Pairing.NO_LABEL and metric.class_name not in _DESCRIBE_THE_LABELS


def gate_signal(metrics: Sequence[MetricInputs], sample: SampleInfo) -> Signal:
    """For the metrics that have a threshold. Where none of them judges predictions, there is nothing to doubt."""
    judging = [inputs for inputs in metrics if inputs.has_threshold and judges_predictions(inputs.metric)]
    signals = {_find_signal(inputs, sample) for inputs in judging}
    if not signals or Signal.PRESENT in signals:
        return Signal.PRESENT
    return Signal.UNKNOWN if Signal.UNKNOWN in signals else Signal.ABSENT


def _find_signal(inputs: MetricInputs, sample: SampleInfo) -> Signal:
    if _decides_alike_on_all_rows(inputs):
        return Signal.ABSENT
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
    if inputs.requirements.scores is not Scores.THRESHOLDED or inputs.metric.top_k or inputs.metric.ranks:
        return False
    settings = inputs.metric.settings
    cutoff = settings.get("thresholds", settings.get("threshold"))
    cutoffs = np.ravel(_DEFAULT_CUTOFF if cutoff is None else cutoff)
    return bool(np.all((cutoffs < low) | (cutoffs >= high)))


def weigh_moments(scored: OutputProfile) -> Signal:
    """Each column counts alone: taken together, they would correlate for a model that knows only their means."""
    columns = [column for column in scored.column_moments.values() if column.pairs and column.label_spread]
    if scored.column_moments and not columns:
        return Signal.UNKNOWN
    columns = columns or [scored.moments]
    correlation = statistics.fmean(column.correlation for column in columns)
    spread = statistics.fmean(column.label_spread for column in columns) if scored.label.is_probabilities else math.inf
    return _weigh(correlation, columns[0].pairs, spread)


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


def _weigh(correlation: float, rows: int, label_spread: float) -> Signal:
    """A rare class keeps even a good model's correlation low, so the bounds shrink with the spread of its 0s and 1s."""
    rarity = min(1, 2 * label_spread)  # 1 for two classes of equal size
    by_chance = STANDARD_ERRORS / math.sqrt(rows)
    needed = max(_WEAKEST_CORRELATION * rarity, min(_SUFFICIENT_CORRELATION * rarity, by_chance))
    return Signal.PRESENT if correlation > needed else Signal.ABSENT
