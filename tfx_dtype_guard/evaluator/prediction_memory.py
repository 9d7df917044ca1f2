"""Keeps the sample's predictions, so that each closer look need not call a costly model again."""

import threading
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.examples.draw import hash_rows


class PredictionMemory:
    """For one predictor. It answers only while a row's batch has made no difference."""

    def __init__(self) -> None:
        self._by_row: dict[int, list[np.ndarray]] = {}  # by the row's hash: each output, without its batch axis
        self._called_alone: set[int] = set()
        self._layout: Any = None  # how the outputs nest
        self._shapes: set[tuple[tuple[int, ...], ...]] = set()  # several, where a model pads to its batch's longest row
        self._has_seen_failure = False
        self._turn = threading.Lock()

    def predict(self, predictor: Predictor, batch: ExtractedBatch) -> ExtractedBatch:
        with self._turn:
            return self._recall_or_predict(predictor, batch)

    def _recall_or_predict(self, predictor: Predictor, batch: ExtractedBatch) -> ExtractedBatch:
        hashes = hash_rows(batch.rows).tolist()
        if self._can_answer(hashes):
            outputs = [np.stack(rows) for rows in zip(*(self._by_row[row] for row in hashes), strict=True)]
            predictions = tf.nest.pack_sequence_as(self._layout, outputs)
            return batch.with_extract(constants.PREDICTIONS_KEY, predictions, sum(array.nbytes for array in outputs))
        try:
            batch = predictor.predict(batch)
        except Exception:
            self._has_seen_failure = True
            raise
        if (predictions := batch.extracts.get(constants.PREDICTIONS_KEY)) is not None:
            self._note(hashes, predictions)
        return batch

    def _can_answer(self, hashes: list[int]) -> bool:
        if self._has_seen_failure or len(self._shapes) != 1:
            return False
        if len(hashes) == 1:  # a row that passes beside others may fail alone
            return hashes[0] in self._called_alone
        return self._by_row.keys() >= set(hashes)

    def _note(self, hashes: list[int], predictions: Any) -> None:
        outputs = tf.nest.flatten(predictions)
        self._layout = predictions
        self._shapes.add(tuple(array.shape[1:] for array in outputs))
        for position, row in enumerate(hashes):
            self._by_row[row] = [array[position, ...] for array in outputs]
        if len(hashes) == 1:
            self._called_alone.update(hashes)
