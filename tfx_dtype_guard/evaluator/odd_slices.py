"""Stand-ins for the odd slices that the scan has counted, so that TFMA's own code can say what it makes of them.

The scan keeps no slice's rows. A stand-in is other rows, with the labels or the weights of such a slice.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metric_rows import Row
from tfx_dtype_guard.evaluator.metric_stage import Entry, as_number, run_together
from tfx_dtype_guard.evaluator.metrics_specs import result_key
from tfx_dtype_guard.evidence.groups import GroupCounts, Grouping, Oddity, groupings_of_metric, groupings_of_threshold
from tfx_dtype_guard.evidence.plan import Plan, Threshold
from tfx_dtype_guard.evidence.replay import OddKind, OddScores

Groups = Mapping[Grouping, GroupCounts]

_BINARY = (Oddity.NO_POSITIVES, Oddity.NO_NEGATIVES)


def score_odd_slices(
    extractor: BatchExtractor, entries: Sequence[Entry], row: Row, groups: Groups
) -> dict[str, dict[OddKind, OddScores]]:
    """By the key of each threshold that applies to an odd slice."""
    scores: dict[str, dict[OddKind, OddScores]] = {}
    for threshold in extractor.plan.thresholds:
        own = [entry for entry in entries if any(map(threshold.applies_to, entry.metrics))]
        for kind in _kinds_under(threshold, extractor.plan, groups) if own else ():
            is_average = kind.class_id != threshold.class_id
            stand_in = _lacking_class if is_average and kind.oddity is Oddity.NO_POSITIVES else _one_row
            right = _result(extractor, own, threshold, stand_in(row, kind, is_right=True))
            wrong = _result(extractor, own, threshold, stand_in(row, kind, is_right=False))
            if right is not None and wrong is not None:
                scores.setdefault(threshold.key, {})[kind] = OddScores(right, wrong)
    return scores


def _kinds_under(threshold: Threshold, plan: Plan, groups: Groups) -> list[OddKind]:
    kinds = [
        OddKind(oddity, grouping.class_id)
        for grouping in groupings_of_threshold(threshold, plan)
        for oddity in (*_BINARY, Oddity.ONE_LABEL, Oddity.WEIGHTLESS)
        if grouping in groups and groups[grouping][oddity]
    ]
    return list(dict.fromkeys(kinds))


def _one_row(row: Row, kind: OddKind, *, is_right: bool) -> list[Row]:
    """All rows of such a slice are alike to the metric."""
    score = int(_is_positive(kind.oddity) == is_right)
    return [_filled(_made_odd(row, kind), constants.PREDICTIONS_KEY, score)]


def _lacking_class(row: Row, kind: OddKind, *, is_right: bool) -> list[Row]:
    """For an average over the classes: a row of each other class. A wrong model predicts the one that is absent."""
    row = _filled(row, constants.EXAMPLE_WEIGHTS_KEY, 1)
    width = max(array.shape[-1] for array in _arrays(row[constants.PREDICTIONS_KEY]))
    rows = []
    for class_id in range(width):
        if class_id != kind.class_id:
            labelled = _of_class(row, constants.LABELS_KEY, class_id)
            rows.append(_of_class(labelled, constants.PREDICTIONS_KEY, class_id if is_right else kind.class_id or 0))
    return rows


def _result(extractor: BatchExtractor, entries: Sequence[Entry], threshold: Threshold, rows: list[Row]) -> float | None:
    """The metric itself, also for a change threshold. None where it crashes, or is not one number."""
    for key, value in run_together(extractor, entries, [[rows]], beside=entries).results.items():
        if threshold.key in (result_key(key), result_key(key.make_diff_key())):
            return as_number(value)
    return None


def stand_ins(plan: Plan, entry: Entry, rows: Sequence[Row], groups: Groups) -> Iterator[Sequence[Row]]:
    """One for each way in which the entry's slices differ from the sample as a whole."""
    counted = {
        grouping: groups[grouping]
        for metric in entry.metrics
        for grouping in groupings_of_metric(metric, plan)
        if grouping in groups
    }
    for oddity in (*_BINARY, Oddity.WEIGHTLESS):
        is_about_weights = oddity is Oddity.WEIGHTLESS
        if any(counts[oddity] for grouping, counts in counted.items() if grouping.weighted == is_about_weights):
            yield [_made_odd(row, OddKind(oddity)) for row in rows]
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


def _is_positive(oddity: Oddity) -> bool:
    """Whether the stand-in's label is 1, and not 0."""
    return oddity in (Oddity.NO_NEGATIVES, Oddity.ONE_LABEL)


def _made_odd(row: Row, kind: OddKind) -> Row:
    if kind.oddity is Oddity.WEIGHTLESS:
        return _filled(row, constants.EXAMPLE_WEIGHTS_KEY, 0)
    row = _filled(row, constants.EXAMPLE_WEIGHTS_KEY, 1)
    if kind.class_id is None:
        return _filled(row, constants.LABELS_KEY, int(_is_positive(kind.oddity)))
    other_id = 0 if kind.class_id else 1
    return _of_class(row, constants.LABELS_KEY, kind.class_id if _is_positive(kind.oddity) else other_id)


def _filled(row: Row, key: str, number: int) -> Row:
    return _changed(row, key, lambda array: np.full_like(array, number))


def _of_class(row: Row, key: str, class_id: int) -> Row:
    """A single number becomes the class id, and a vector its one-hot encoding."""

    def encoded(array: np.ndarray) -> np.ndarray:
        return np.full_like(array, class_id if array.size == 1 else np.arange(array.shape[-1]) == class_id)

    return _changed(row, key, encoded)


def _changed(row: Row, key: str, change: Callable[[np.ndarray], np.ndarray]) -> Row:
    """Changes each array of numbers under `key`, of every model and output."""

    def visit(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: visit(part) for name, part in value.items()}
        return change(value) if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" else value

    return row | {key: visit(row[key])} if key in row else row


def _arrays(value: Any) -> Iterator[np.ndarray]:
    if isinstance(value, Mapping):
        for part in value.values():
            yield from _arrays(part)
    else:
        yield np.atleast_1d(value)
