"""Makes the rows on which the thresholds are tried: the sample's, with other predictions for the candidate model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.metric_rows import Row
from tfx_dtype_guard.evaluator.output_columns import of_output, output_columns, pick_prediction
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.profiling.constant import constant_prediction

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
    """What a constant model gives in place of the candidate's predictions for `row`."""
    (predictions,) = own_predictions([row], plan.candidate.name)
    for key, profile in profiles.items():
        own = pick_prediction(row[constants.PREDICTIONS_KEY], key, plan.candidate.key("prediction", "")).prediction
        if isinstance(own, np.ndarray | np.generic):
            constant = constant_prediction(np.asarray(own), output_columns(batch, plan, key).label, profile)
            predictions = _replaced(predictions, own, constant)
    return predictions


def with_true_share_of_positives(batch: ExtractedBatch, profiles: Profiles, picked: np.ndarray) -> ExtractedBatch:
    """Flips binary labels until the rows at `picked` have the share of all rows, and at least one of each class.

    A sample may hold no rare positive, or thrice its share. That is for predictions which don't follow the labels.
    """
    all_labels = batch.extracts.get(constants.LABELS_KEY)
    for key, profile in profiles.items():
        labels = of_output(all_labels, key)
        if not (isinstance(labels, np.ndarray) and labels.size == len(labels) and _is_binary(profile)):
            continue
        flipped = labels.copy()
        flipped.flat[picked] = _with_positives(labels.flat[picked], profile.moments.label_mean)
        all_labels = _replaced(all_labels, labels, flipped)
    return batch if all_labels is None else batch.with_extract(constants.LABELS_KEY, all_labels)


def _is_binary(profile: OutputProfile) -> bool:
    label = profile.label
    has_both = label.low == 0 and label.high == 1
    return has_both and bool(profile.moments.pairs) and not (label.is_string or label[ValueFlag.FRACTIONAL])


def _with_positives(labels: np.ndarray, share: float) -> np.ndarray:
    wanted = np.clip(round(share * len(labels)), 1, len(labels) - 1)
    positives_first = np.argsort(labels == 0, kind="stable")
    flipped = np.zeros_like(labels)
    flipped[positives_first[:wanted]] = 1
    return flipped


def _replaced(values: Any, old: Any, new: Any) -> Any:
    """A copy of nested dicts, with `new` wherever they hold the very object `old`."""
    if isinstance(values, Mapping):
        return {name: _replaced(value, old, new) for name, value in values.items()}
    return new if values is old else values
