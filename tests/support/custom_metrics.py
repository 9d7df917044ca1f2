"""Stands for a user's module of metrics."""

import tensorflow as tf
import tf_keras


class FirstScore(tf_keras.metrics.Mean):
    def __init__(self, column=0, **arguments):
        super().__init__(**arguments)
        self.column = column

    def update_state(self, labels, scores, sample_weight=None):
        return super().update_state(tf.convert_to_tensor(scores)[:, self.column])

    def get_config(self):
        return {**super().get_config(), "column": self.column}
