"""Looks at what serving_default does for a client: how it ranks, and whether it asks for a label."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.export.candidate import Candidate, Tensors
from tfx_dtype_guard.diagnose.export.skew import find_random_outputs
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.batch_size import count_quick_rows
from tfx_dtype_guard.evaluator.graphs.row_cost import RowCost
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING, UnnamedFunction
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven
from tfx_dtype_guard.profiling.compare import difference, reranked
from tfx_dtype_guard.trouble import raise_if_no_verdict

_FIRST_ROWS = 128  # of the sample; they show a skew in 3% of the rows 98 times in 100
_REQUEST_ROWS = 2  # a parser refuses any row that lacks a required feature, so the smallest batch tells


@dataclass(frozen=True)
class Reranking:
    """The share of rows that serving_default ranks otherwise than the model, or why that is not known."""

    share: float = 0
    not_checked: tuple[str, ...] = ()


def measure_reranking(candidate: Candidate) -> Reranking:
    """Compares serving_default on the raw sample with the Keras model on the TransformGraph's outputs."""
    if not candidate.graph_outputs or candidate.keras is None:
        return Reranking()
    served_outputs = _call_serving(candidate)
    if _is_costly(candidate.sample) and _serves_first_rows_alike(candidate, served_outputs):
        return Reranking()
    shares = []
    for direct in _call_keras(candidate, candidate.graph_outputs):
        # A signature names its outputs as it likes, so the closest of those with the same size stands for this one.
        alike = [served.reshape(direct.shape) for served in served_outputs if served.size == direct.size]
        if not alike or any(np.array_equal(served, direct) for served in alike):
            continue
        closest = min(alike, key=lambda served: reranked(served, direct, candidate.scores_classes))
        share = reranked(closest, direct, candidate.scores_classes)
        # A model with its own preprocessing may want a raw feature, although Transform writes one of that name.
        if share and not candidate.compare_fit({SERVING: closest}, {SERVING: direct}).is_worse:
            shares.append(share)

    if not shares:
        return Reranking()
    random = find_random_outputs(candidate.sample, SERVING)
    if random.keys:
        return Reranking(not_checked=random.not_checked)
    return Reranking(max(shares))


def _is_costly(sample: SampleOutputs) -> bool:
    """Whether the model takes the sample in several calls, and that is well over the first rows."""
    quick_rows = count_quick_rows(RowCost.highest(sample.model.row_costs.values()))
    return len(sample.rows) > 2 * max(quick_rows, _FIRST_ROWS)


def _serves_first_rows_alike(candidate: Candidate, served_outputs: list[np.ndarray]) -> bool:
    """By their values, which show a skew in far fewer rows than their ranks do."""
    sample = candidate.sample
    try:
        transformed = sample.call(UnnamedFunction.TRANSFORM_GRAPH, sample.rows.first(_FIRST_ROWS))
    except RowError:
        return False
    firsts = [served[:_FIRST_ROWS] for served in served_outputs]
    directs = _call_keras(candidate, transformed)
    return bool(directs) and all(any(not difference(first, direct) for first in firsts) for direct in directs)


def _call_serving(candidate: Candidate) -> list[np.ndarray]:
    if not candidate.has_serving_signature:
        return []
    return _keep_floats(candidate.sample.outputs(SERVING).values())


def _call_keras(candidate: Candidate, transformed: Tensors) -> list[np.ndarray]:
    assert candidate.keras is not None
    try:
        inputs = {name: transformed[name] for name in candidate.keras.input_names}
        return _keep_floats(tf.nest.flatten(candidate.keras(inputs, training=False)))
    except (AttributeError, KeyError, ValueError, TypeError, tf.errors.OpError) as error:
        raise_if_no_verdict(error, sees_features=True)
        return []  # its inputs are not the graph's


def _keep_floats(outputs: Collection[tf.Tensor]) -> list[np.ndarray]:
    """The outputs that can be scores."""
    return [array for array in map(dense, outputs) if array.dtype.kind == "f"]


def find_labels_needed(candidate: Candidate) -> tuple[str, ...]:
    """The raw labels without which serving_default fails. A client has none to send."""
    if not candidate.reads_tf_examples or not candidate.has_serving_signature:
        return ()
    sample = candidate.sample
    rows = sample.rows.first(_REQUEST_ROWS)
    needed = tuple(
        label for label in sorted(candidate.raw_labels) if not _can_serve(sample, _drop_feature(rows, label))
    )
    if needed and not _can_serve(sample, rows):  # it fails with them too, so they are not the cause
        return ()
    return needed


def _can_serve(sample: SampleOutputs, rows: Rows) -> bool:
    try:
        sample.serve(rows)
    except (RowError, Uneven):
        return False
    return True


def _drop_feature(rows: Rows, name: str) -> Rows:
    records = {}
    for record_id, record in rows.by_record_id().items():
        example = tf.train.Example.FromString(record)
        if name in example.features.feature:
            del example.features.feature[name]
        records[record_id] = example.SerializeToString()
    return Rows.of(records)
