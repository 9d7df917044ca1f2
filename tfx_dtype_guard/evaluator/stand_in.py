"""Takes the place of the predictions in the rows that the models are not called on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evaluator.batch import ExtractedBatch


@dataclass(frozen=True, eq=False)
class StandIn:
    """Zeros in the form of one row's predictions. Labels are judged by that form, such as the number of classes."""

    row: Any  # nested as TFMA files predictions; None where the models gave none

    @classmethod
    def like(cls, batch: ExtractedBatch | None) -> "StandIn":
        """Strings stay, since TFMA numbers a string label by the class names among them."""
        predictions = batch.extracts.get(constants.PREDICTIONS_KEY) if batch else None
        if predictions is None:
            return cls(None)
        first_row = tf.nest.map_structure(lambda array: array[:1], predictions)
        return cls(tf.nest.map_structure(_blank, first_row))

    @property
    def shapes(self) -> Any:
        return tf.nest.map_structure(np.shape, self.row)

    def add_to(self, batch: ExtractedBatch) -> ExtractedBatch:
        if self.row is None:
            return batch
        predictions = tf.nest.map_structure(lambda array: np.repeat(array, len(batch.rows), axis=0), self.row)
        return batch.with_extract(constants.PREDICTIONS_KEY, predictions)


def _blank(array: np.ndarray) -> np.ndarray:
    return np.zeros_like(array) if array.dtype.kind in "biuf" else array.copy()
