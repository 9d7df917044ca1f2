"""Makes the rows on which the thresholds are tried: the sample's, with other predictions for the candidate model."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.metric_rows import Row
from tfx_dtype_guard.evaluator.output_columns import of_output, output_columns, pick_prediction
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.profiling.constant import constant_prediction

_MAX_COPIES = 100  # each is a merge; this reaches one positive in 100,000

Profiles = Mapping[OutputKey, OutputProfile]  # of all rows, for the candidate model's outputs that have a threshold


def own_predictions(rows: Sequence[Row], model: str) -> list[Any]:
    """Each is an array, or a dict of them."""
    return [row[constants.PREDICTIONS_KEY][model] if model else row[constants.PREDICTIONS_KEY] for row in rows]


def with_predictions(rows: Sequence[Row], model: str, predictions: Sequence[Any]) -> list[Row]:
    """The baseline model's stay as they are."""
    key = constants.PREDICTIONS_KEY
    return [
        row | {key: {**row[key], model: prediction} if model else prediction}
        for row, prediction in zip(rows, predictions, strict=True)
    ]


def constant_predictions(row: Row, batch: ExtractedBatch, plan: Plan, profiles: Profiles) -> Any:
    """What a constant model gives in place of the candidate's predictions for `row`. `batch` has some labels."""
    (predictions,) = own_predictions([row], plan.candidate.name)
    for key, profile in profiles.items():
        own = pick_prediction(row[constants.PREDICTIONS_KEY], key, plan.candidate.key("prediction", "")).prediction
        if isinstance(own, np.ndarray | np.generic):
            constant = constant_prediction(np.asarray(own), output_columns(batch, plan, key).label, profile)
            predictions = _replaced(predictions, own, constant)
    return predictions


def shuffled(predictions: Sequence[Any], groups: Sequence[list[int]], dice: np.random.Generator) -> list[Any]:
    """Each prediction goes to a row of its own group. A group is the positions of its rows."""
    order = np.arange(len(predictions))
    for group in groups:
        order[group] = dice.permutation(group)
    return [predictions[position] for position in order.tolist()]


def labels_and_scores(rows: Sequence[Row], plan: Plan, key: OutputKey) -> tuple[np.ndarray, np.ndarray] | None:
    """None unless each row has one number of each."""
    prediction_key = plan.candidate.key("prediction", "")
    labels = [of_output(row.get(constants.LABELS_KEY), key) for row in rows]
    scores = [pick_prediction(row[constants.PREDICTIONS_KEY], key, prediction_key).prediction for row in rows]
    if not all(map(_is_one_number, labels + scores)):
        return None
    return np.array([label.item() for label in labels], float), np.array([score.item() for score in scores], float)


def _is_one_number(value: Any) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.size == 1 and value.dtype.kind in "biuf"


class Balanced(NamedTuple):
    """Rows, with how often each counts."""

    rows: Sequence[Row]
    copies: Sequence[int]
    has_made_up_label: bool = False


def as_they_are(rows: Sequence[Row]) -> Balanced:
    return Balanced(rows, [1] * len(rows))


def with_true_share(rows: Sequence[Row], key: OutputKey, profile: OutputProfile) -> Balanced:
    """Repeats or drops rows of the commoner of two classes, until the rarer has the share that it has in all rows.

    A sample may hold thrice that share, or no such row. Then one row gets that label, whatever its prediction.
    """
    labels = [of_output(row.get(constants.LABELS_KEY), key) for row in rows]
    if not _is_binary(profile) or not all(isinstance(label, np.ndarray) and label.size == 1 for label in labels):
        return as_they_are(rows)
    positives = profile.moments.label_mean
    rare_class, share = (1, positives) if positives < 1 - positives else (0, 1 - positives)
    if not share:  # the rows with a prediction are of one class
        return as_they_are(rows)
    is_rare = np.array([label.item() == rare_class for label in labels])
    has_none = not is_rare.any()
    if has_none:
        relabelled = _replaced(rows[0][constants.LABELS_KEY], labels[0], np.full_like(labels[0], rare_class))
        rows = [rows[0] | {constants.LABELS_KEY: relabelled}, *rows[1:]]
        is_rare[0] = True

    common = np.flatnonzero(~is_rare)
    if not len(common):
        return as_they_are(rows)
    wanted = min(round(is_rare.sum() * (1 - share) / share), _MAX_COPIES * len(common))
    copies = is_rare.astype(np.int64)
    copies[common] = wanted // len(common)
    copies[common[: wanted % len(common)]] += 1
    kept = np.flatnonzero(copies)
    return Balanced([rows[position] for position in kept.tolist()], copies[kept].tolist(), has_none)


def _is_binary(profile: OutputProfile) -> bool:
    label = profile.label
    has_both = label.low == 0 and label.high == 1
    return has_both and bool(profile.moments.pairs) and not (label.is_string or label[ValueFlag.FRACTIONAL])


def _replaced(values: Any, old: Any, new: Any) -> Any:
    """A copy of nested dicts, with `new` wherever they hold the very object `old`."""
    if isinstance(values, Mapping):
        return {name: _replaced(value, old, new) for name, value in values.items()}
    return new if values is old else values
