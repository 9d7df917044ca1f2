"""Stand-ins for the odd slices that the scan has counted, so that TFMA's own code can say what it makes of them.

The scan keeps no slice's rows. A stand-in is other rows, with the labels or the weights of such a slice.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metric_rows import Row
from tfx_dtype_guard.evaluator.metric_stage import Entry, run_together
from tfx_dtype_guard.evaluator.metrics_specs import result_key
from tfx_dtype_guard.evidence.groups import GroupCounts, Grouping, Oddity, groupings_of_metric, groupings_of_threshold
from tfx_dtype_guard.evidence.plan import Plan, Threshold
from tfx_dtype_guard.evidence.replay import OddScores

Groups = Mapping[Grouping, GroupCounts]

_UNIFORM = (Oddity.NO_POSITIVES, Oddity.NO_NEGATIVES, Oddity.WEIGHTLESS)  # one row can stand for such a slice


def score_odd_slices(
    extractor: BatchExtractor, entries: Sequence[Entry], row: Row, groups: Groups
) -> dict[str, dict[Oddity, OddScores]]:
    """By the key of each threshold that applies to an odd slice."""
    scores: dict[str, dict[Oddity, OddScores]] = {}
    for threshold in extractor.plan.thresholds:
        counted = [groups[key] for key in groupings_of_threshold(threshold, extractor.plan) if key in groups]
        own = [entry for entry in entries if any(map(threshold.applies_to, entry.metrics))]
        for oddity in _UNIFORM:
            if not own or not any(counts[oddity] for counts in counted):
                continue
            stand_in = _made_odd(row, oddity, threshold.class_id)
            right_score = 1 if oddity is Oddity.NO_NEGATIVES else 0
            right = _result(extractor, own, threshold, _with(stand_in, constants.PREDICTIONS_KEY, right_score))
            wrong = _result(extractor, own, threshold, _with(stand_in, constants.PREDICTIONS_KEY, 1 - right_score))
            if right is not None and wrong is not None:
                scores.setdefault(threshold.key, {})[oddity] = OddScores(right, wrong)
    return scores


def _result(extractor: BatchExtractor, entries: Sequence[Entry], threshold: Threshold, row: Row) -> float | None:
    """The metric itself, also for a change threshold. None where it crashes, or is not one number."""
    for key, value in run_together(extractor, entries, [[[row]]], beside=entries).results.items():
        if threshold.key in (result_key(key), result_key(key.make_diff_key())) and _is_number(value):
            return float(value)
    return None


def _is_number(value: Any) -> bool:
    return np.size(value) == 1 and np.asarray(value).dtype.kind in "iuf"


def stand_ins(plan: Plan, entry: Entry, rows: Sequence[Row], groups: Groups) -> Iterator[Sequence[Row]]:
    """One for each way in which the entry's slices differ from the sample as a whole."""
    counted = {
        grouping: groups[grouping]
        for metric in entry.metrics
        for grouping in groupings_of_metric(metric, plan)
        if grouping in groups
    }
    for oddity in _UNIFORM:
        is_about_weights = oddity is Oddity.WEIGHTLESS
        if any(counts[oddity] for grouping, counts in counted.items() if grouping.weighted == is_about_weights):
            yield [_made_odd(row, oddity) for row in rows]
    smallest = min((counts.smallest.rows for counts in counted.values()), default=len(rows))
    if smallest < len(rows):
        yield _with_varied_labels_first(rows)[:smallest]


def _with_varied_labels_first(rows: Sequence[Row]) -> list[Row]:
    """So that a few rows don't have one class by chance."""
    first_with_label: dict[str, Row] = {}
    others = []
    for row in rows:
        if first_with_label.setdefault(repr(row.get(constants.LABELS_KEY)), row) is not row:
            others.append(row)
    return [*first_with_label.values(), *others]


def _made_odd(row: Row, oddity: Oddity, class_id: int | None = None) -> Row:
    if oddity is Oddity.WEIGHTLESS:
        return _with(row, constants.EXAMPLE_WEIGHTS_KEY, 0)
    row = _with(row, constants.EXAMPLE_WEIGHTS_KEY, 1)
    is_positive = oddity is Oddity.NO_NEGATIVES
    if class_id is None:
        return _with(row, constants.LABELS_KEY, int(is_positive))
    other_id = 0 if class_id else 1
    return _with(row, constants.LABELS_KEY, class_id if is_positive else other_id, in_vectors=int(is_positive))


def _with(row: Row, key: str, number: int, in_vectors: int | None = None) -> Row:
    """The row with `number` in place of every number under `key`. Arrays of several may get another."""

    def filled(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: filled(part) for name, part in value.items()}
        if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
            return value
        return np.full_like(value, number if in_vectors is None or value.size == 1 else in_vectors)

    return row | {key: filled(row[key])} if key in row else row
