"""Compares the predictions that the Evaluator would score with those of serving_default."""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import OutputColumns, output_columns
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.sample import ServedPredictions
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.compare import difference, reranked
from tfx_dtype_guard.profiling.pairing import correlation

_RERANKED_BY_ROUNDING = 0.02  # the share of rows that ties may put in another order
_RANDOM_CALLS = 9  # their mean has a third of the noise of one call, so it hardly ever differs by that much


class _Scores(NamedTuple):
    """What a function gives for the sample. With dropout left on, say, each call gives something else."""

    mean: np.ndarray
    noise: float  # the mean distance between two calls; 0 if they are the same


def compare_with_served(
    extractor: BatchExtractor, sample: SampleOutputs, key: OutputKey, columns: OutputColumns
) -> ServedPredictions | None:
    """None unless serving_default returns scores of the prediction's size, and all of them have other values."""
    scores = columns.prediction.dense
    if SERVING not in sample.model.signatures or scores is None or len(scores) != len(sample.rows):
        return None
    outputs = sample.outputs(SERVING)
    arrays = {name: dense(outputs[name]) for name in ([key.output] if key.output in outputs else outputs)}
    alike = {name: array.reshape(scores.shape) for name, array in arrays.items() if _is_alike(array, scores)}
    if not alike or not all(_differ(array, scores) for array in alike.values()):
        return None

    def predict() -> np.ndarray:
        batch = replace(extractor, memory=None).extract(sample.rows)  # a new call, which may give other scores
        return output_columns(batch, extractor.plan, key).prediction.values

    def serve(name: str) -> Callable[[], np.ndarray]:
        return lambda: dense(sample.call(SERVING, sample.rows)[name])

    evaluated = _average(scores, predict)
    served = [_average(array, serve(name)) for name, array in alike.items()]
    if any(_distance(other.mean, evaluated.mean) <= max(other.noise, evaluated.noise) for other in served):
        return None
    return ServedPredictions(
        evaluated=correlation(columns.label, Column(evaluated.mean)),
        served=max(correlation(columns.label, Column(other.mean)) for other in served),
    )


def _is_alike(served: np.ndarray, scores: np.ndarray) -> bool:
    return served.size == scores.size and served.dtype.kind == "f" and scores.dtype.kind == "f"


def _differ(served: np.ndarray, scores: np.ndarray) -> bool:
    """By more than a softmax or an un-scaling in the signature would explain."""
    if all(array.min() >= 0 and array.max() <= 1 for array in (served, scores)):
        return bool(difference(served, scores))
    return reranked(served, scores, True) > _RERANKED_BY_ROUNDING


def _average(first: np.ndarray, call: Callable[[], np.ndarray]) -> _Scores:
    second = call().reshape(first.shape)
    if not difference(second, first):
        return _Scores(first, noise=0)
    calls = [first, second]
    while len(calls) < _RANDOM_CALLS:
        calls.append(call().reshape(first.shape))
    distances = [_distance(one, other) for one, other in itertools.pairwise(calls)]
    return _Scores(np.mean(calls, axis=0), noise=float(np.mean(distances)))


def _distance(one: np.ndarray, other: np.ndarray) -> float:
    return float(np.abs(one - other).mean())
