"""Finds the odd slices under each threshold, and what they do to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

from tfx_dtype_guard.evidence.chance import MIN_TELLING_ROWS
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.groups import GroupCounts, Oddity, groupings_of_threshold
from tfx_dtype_guard.evidence.models import Models, all_metrics
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import Metric, Plan, Slice, Threshold
from tfx_dtype_guard.evidence.replay import OddKind, OddScores, Replay
from tfx_dtype_guard.evidence.requirements import Pairing, Scores
from tfx_dtype_guard.evidence.scan import Scan


class Harm(IntEnum):
    """What odd slices do to a threshold, from the least to the worst."""

    NOISY = 1
    UNTESTED = 2  # any model passes on them
    EMPTY = 3  # and the threshold has no other slice
    IMPOSSIBLE = 4


@dataclass(frozen=True)
class OddSlices:
    """The slices of one spec that are odd in one way, under one threshold."""

    threshold: Threshold
    spec: Slice
    counts: GroupCounts  # of all slices of the spec
    kind: OddKind
    harm: Harm
    tests_other_slices: bool  # the threshold means something on some slices of the spec
    score: float = math.nan  # of a model that is right on them

    @property
    def slices(self) -> RowCount:
        """It counts slices, and shows each by its first row."""
        return self.counts[self.kind.oddity]


def find_odd_slices(plan: Plan, models: Models, scan: Scan, replay: Replay) -> list[OddSlices]:
    found: list[OddSlices] = []
    for threshold in plan.thresholds:
        metric = threshold.metric_among(all_metrics(plan, models))
        if metric and threshold.bounds and threshold.output_key in scan.outputs:
            found += _under_threshold(threshold, metric, plan, scan, replay)
    return [odd for odd in found if odd.slices]


def _under_threshold(
    threshold: Threshold, metric: Metric, plan: Plan, scan: Scan, replay: Replay
) -> Iterator[OddSlices]:
    output = scan.outputs[threshold.output_key]
    scores = {
        kind: odd.right
        for kind, odd in replay.odd_scores.get(threshold.key, {}).items()
        if _was_counted(kind.oddity, threshold, metric, output) and _is_no_measure(odd, threshold, metric)
    }
    groupings = [grouping for grouping in groupings_of_threshold(threshold, plan) if grouping in scan.groups]
    sound = {grouping: _count_sound(scan.groups[grouping], grouping.class_id, scores) for grouping in groupings}
    has_sound_slice = any(sound.values()) or Slice() in plan.slices_under(threshold)

    for grouping in groupings:
        spec, counts = grouping.by, scan.groups[grouping]
        assert isinstance(spec, Slice)
        tests_others = sound[grouping] > 0 and counts.largest >= MIN_TELLING_ROWS
        for kind, score in scores.items():
            if kind.class_id == grouping.class_id:
                harm = _harm_of(score, threshold, has_sound_slice=has_sound_slice)
                yield OddSlices(threshold, spec, counts, kind, harm, tests_others, score)
        if _is_moved_by_a_row(metric):
            yield OddSlices(threshold, spec, counts, OddKind(Oddity.TINY, grouping.class_id), Harm.NOISY, tests_others)


def _is_average(threshold: Threshold, metric: Metric) -> bool:
    return bool(metric.averaged_ids) and threshold.class_id is None


def _was_counted(oddity: Oddity, threshold: Threshold, metric: Metric, output: OutputProfile) -> bool:
    """Whether the labels that the scan counted are the ones that the metric gets."""
    if oddity is Oddity.WEIGHTLESS:
        return output.weight.high > 0  # `zero-weights` reports the rest
    if metric.requirements is None or metric.top_k or metric.ranks:  # a top k picks its classes by their scores
        return False
    has_label_for_each_score = math.prod(output.label.shape) == math.prod(output.prediction.shape)
    if metric.requirements.pairing is Pairing.CELLS:  # a regression's metric
        return metric.requirements.scores is Scores.ANY and has_label_for_each_score and not metric.reduced
    if metric.requirements.pairing is not Pairing.FLATTENED or not output.prediction.is_probabilities:
        return False
    if _is_average(threshold, metric):
        return oddity is Oddity.NO_POSITIVES  # a slice with no negatives of one class lacks the others
    is_binary = has_label_for_each_score and output.label.is_probabilities and not metric.reduced
    return is_binary or threshold.class_id is not None


def _is_no_measure(scores: OddScores, threshold: Threshold, metric: Metric) -> bool:
    """Whether the metric's result on such a slice is decided by the slice, and not by the model."""
    refuses_right_model = not threshold.accepts(scores.right, baseline=scores.right)
    if _is_average(threshold, metric):  # the other classes still count
        return math.isnan(scores.right) or (refuses_right_model and not threshold.change)
    is_constant = scores.right == scores.wrong and metric.scale.direction is not None
    if metric.scale.is_count:  # it is a real number all the same
        return is_constant and refuses_right_model
    return is_constant or math.isnan(scores.right)


def _is_moved_by_a_row(metric: Metric) -> bool:
    """Whether it scores the model by a rate or a mean. We take a metric that we don't know to do so."""
    scores_the_model = metric.scale.direction is not None or metric.requirements is None
    return scores_the_model and not metric.scale.is_count


def _count_sound(counts: GroupCounts, class_id: int | None, scores: Mapping[OddKind, float]) -> int:
    """A slice is of one of those kinds at most."""
    return counts.groups - sum(counts[kind.oddity].rows for kind in scores if kind.class_id == class_id)


def _harm_of(score: float, threshold: Threshold, *, has_sound_slice: bool) -> Harm:
    if not threshold.accepts(score, baseline=score):
        return Harm.IMPOSSIBLE
    return Harm.UNTESTED if has_sound_slice else Harm.EMPTY
