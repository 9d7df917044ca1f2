"""Picks one output's labels, predictions and weights from a batch, as TFMA picks them for each row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.metrics import metric_util
from tensorflow_model_analysis.utils import util

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.output import LookupFault, PredictionLookup
from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.profiling.column import Column, as_ids, dtype_name
from tfx_dtype_guard.words import clip, printable

# These keep the counts of a batch small.
_MAX_CLASS_NAMES = 1000
_MAX_CLASS_NAME = 60


class OutputColumns(NamedTuple):
    """What the metrics of one output get."""

    label: Column
    prediction: Column
    weight: Column
    lookup: PredictionLookup


class _Picked(NamedTuple):
    """An output's prediction, if TFMA finds one."""

    lookup: PredictionLookup
    prediction: Any = None
    vocabulary: np.ndarray | None = None  # the class names that came with it


def output_columns(batch: ExtractedBatch, plan: Plan, key: OutputKey) -> OutputColumns:
    row_count = len(batch.rows)
    model_plan = plan.model(key.model)
    picked = pick_prediction(batch.extracts.get(constants.PREDICTIONS_KEY), key, model_plan.key("prediction", ""))
    prediction = to_column(picked.prediction, row_count)

    label_values = of_output(batch.extracts.get(constants.LABELS_KEY), key)
    unpadded = batch.unpadded.get(key.model, {}).get(model_plan.key("label", key.output))
    if unpadded is not None and not _is_sparse_vector(unpadded, prediction):
        label_values = unpadded  # so that the rules see rows of several lengths, and not TFMA's padding
    label = to_column(label_values, row_count)
    if picked.vocabulary is not None and label.dtype == "string":
        label = Column(as_ids(label.values, picked.vocabulary), label.lengths)

    weight = to_column(of_output(batch.extracts.get(constants.EXAMPLE_WEIGHTS_KEY), key), row_count)
    return OutputColumns(label, prediction, weight, picked.lookup)


def _is_sparse_vector(label: Any, prediction: Column) -> bool:
    """A sparse label as wide as the prediction is a multi-hot vector, whose zeros are no padding."""
    if not isinstance(label, tf.SparseTensor):
        return False
    row_size = np.prod(label.dense_shape.numpy()[1:])
    return bool(row_size > 1 and row_size == prediction.row_lengths[0])


def of_output(values: Any, key: OutputKey) -> Any:
    """Labels and weights are filed by model and by output only where those have their own."""
    for name in filter(None, key):
        if isinstance(values, Mapping):
            values = values.get(name, values)
    return None if isinstance(values, Mapping) else values


def pick_prediction(predictions: Any, key: OutputKey, prediction_key: str) -> _Picked:
    if key.model:
        predictions = (predictions or {}).get(key.model)
    if predictions is None:
        return _Picked(PredictionLookup())

    offered = tuple(sorted(predictions)) if isinstance(predictions, Mapping) else ()
    if key.output:
        predictions = util.get_by_keys(predictions, [key.output], optional=True) if offered else None
        if predictions is None:
            return _Picked(PredictionLookup(fault=LookupFault.UNKNOWN_OUTPUT, offered=offered))
    if isinstance(predictions, Mapping):
        return _pick_from_dict(predictions, prediction_key)
    return _Picked(PredictionLookup(offered=offered), predictions)


def _pick_from_dict(predictions: Mapping[str, Any], prediction_key: str) -> _Picked:
    offered = tuple(sorted(predictions))
    try:
        _, prediction = metric_util.prepare_labels_and_predictions(None, predictions, prediction_key)
    except ValueError:
        return _Picked(PredictionLookup(fault=LookupFault.UNKNOWN_KEY, offered=offered))

    vocabulary = _vocabulary(predictions)
    class_names = [] if vocabulary is None else vocabulary[:_MAX_CLASS_NAMES].tolist()
    lookup = PredictionLookup(
        offered=offered,
        chosen=next((name for name, value in predictions.items() if value is prediction), ""),
        class_names=tuple(clip(printable(name), _MAX_CLASS_NAME) for name in class_names),
    )
    return _Picked(lookup, prediction, vocabulary)


def _vocabulary(predictions: Mapping[str, Any]) -> np.ndarray | None:
    """TFMA numbers string labels by `all_classes`, or by the `classes` that come with `scores`."""
    classes = predictions.get("all_classes")
    if classes is None and "scores" in predictions:
        classes = predictions.get("classes")
    if not isinstance(classes, np.ndarray) or dtype_name(classes) != "string":
        return None
    return classes.reshape(-1, classes.shape[-1])[0].astype(object)
