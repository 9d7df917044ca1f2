"""Stands for a user's module of metrics."""

import apache_beam as beam
import numpy as np
import tensorflow as tf
import tensorflow_model_analysis as tfma
import tf_keras


class FirstScore(tf_keras.metrics.Mean):
    def __init__(self, column=0, **arguments):
        super().__init__(**arguments)
        self.column = column

    def update_state(self, labels, scores, sample_weight=None):
        return super().update_state(tf.convert_to_tensor(scores)[:, self.column])

    def get_config(self):
        return {**super().get_config(), "column": self.column}


class MeanGap(tf_keras.metrics.Mean):
    def update_state(self, labels, scores, sample_weight=None):
        return super().update_state(tf.cast(labels, tf.float32) - scores)


class EveryScore(tf_keras.metrics.Metric):
    """Its state grows with each batch, and TFMA adds up the states of two batches."""

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.reset_state()

    def reset_state(self):
        self.kept = np.zeros(0)

    def update_state(self, labels, scores, sample_weight=None):
        self.kept = np.append(self.kept, scores)

    def get_weights(self):
        return [self.kept]

    def set_weights(self, weights):
        (self.kept,) = weights

    def result(self):
        return tf.constant(np.median(self.kept))


class PrecisionOfTop(tfma.metrics.Metric):
    """The share of positives among the `k` highest scores of all rows, or of each query."""

    def __init__(self, k, name="precision_of_top", merges=True):
        super().__init__(tfma.metrics.merge_per_key_computations(_precision_of_top), k=k, name=name, merges=merges)


def _precision_of_top(k, name, merges, eval_config=None, model_name="", query_key=""):
    key = tfma.metrics.MetricKey(name, model_name=model_name)
    combiner = _TopCombiner(key, k, eval_config, merges=merges, by_query=bool(query_key))
    return [tfma.metrics.MetricComputation([key], None, combiner)]


class _TopCombiner(beam.CombineFn):
    def __init__(self, key, k, eval_config, *, merges, by_query):
        self.key, self.k, self.eval_config, self.merges, self.by_query = key, k, eval_config, merges, by_query

    def create_accumulator(self):
        return []

    def add_input(self, pairs, row):
        cells = tfma.metrics.to_label_prediction_example_weight(row, self.eval_config, self.key.model_name)
        added = [(float(label.item()), float(score.item())) for label, score, _ in cells]
        pairs.extend(self._top(added) if self.by_query else added)
        return pairs

    def merge_accumulators(self, accumulators):
        filled = [pairs for pairs in accumulators if pairs]
        if len(filled) > 1 and not self.merges:
            raise NotImplementedError("it cannot merge")
        return [pair for pairs in filled for pair in pairs]

    def extract_output(self, pairs):
        return {self.key: np.mean([label for label, _ in self._top(pairs)])}

    def _top(self, pairs):
        positions = np.argpartition([-score for _, score in pairs], self.k)[: self.k]
        return [pairs[position] for position in positions]


class NthScore(tfma.metrics.Metric):
    """Its result needs `n` different scores, which repeating a sample never gives."""

    def __init__(self, n, name="nth_score"):
        super().__init__(tfma.metrics.merge_per_key_computations(_nth_score), n=n, name=name)


def _nth_score(n, name, eval_config=None, model_name=""):
    key = tfma.metrics.MetricKey(name, model_name=model_name)
    return [tfma.metrics.MetricComputation([key], None, _NthCombiner(key, n, eval_config))]


class _NthCombiner(_TopCombiner):
    def __init__(self, key, n, eval_config):
        super().__init__(key, n, eval_config, merges=True, by_query=False)

    def extract_output(self, pairs):
        scores = sorted({score for _, score in pairs})
        return {self.key: scores[self.k]}


class Separation(tfma.metrics.Metric):
    """The lowest score of a positive, less the highest of a negative. With `careful`, NaN where a class is absent."""

    def __init__(self, name="separation", careful=False):
        super().__init__(tfma.metrics.merge_per_key_computations(_separation), name=name, careful=careful)


def _separation(name, careful, eval_config=None, model_name=""):
    key = tfma.metrics.MetricKey(name, model_name=model_name)
    return [tfma.metrics.MetricComputation([key], None, _SeparationCombiner(key, eval_config, careful))]


class _SeparationCombiner(_TopCombiner):
    def __init__(self, key, eval_config, careful):
        super().__init__(key, 0, eval_config, merges=True, by_query=False)
        self.careful = careful

    def extract_output(self, pairs):
        positives = [score for label, score in pairs if label]
        negatives = [score for label, score in pairs if not label]
        if self.careful and not (positives and negatives):
            return {self.key: np.nan}
        return {self.key: min(positives) - max(negatives)}
