"""Finds the columns that could be an output's label, by how they correlate with its predictions."""

from collections.abc import Iterator
from typing import NamedTuple

from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import output_columns
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.evidence.sample import LabelCandidate, LabelCandidates
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.profiling.profile import profile

_MAX_STRANGERS = 8  # for each output, of the columns that are not made from its configured label


class _NamedColumn(NamedTuple):
    """A raw feature, or an output of a function."""

    key: str
    function: str
    column: Column


def find_label_candidates(
    extractor: BatchExtractor, sample: SampleOutputs, batch: ExtractedBatch | None
) -> LabelCandidates:
    """`batch` holds the predictions for the sample."""
    output_keys = [key for key in extractor.output_keys if key.model == sample.name]
    if batch is None or len(batch.rows) != len(sample.rows) or not output_keys:
        return {}
    predicts_with = extractor.predictor.describe(sample.name, extractor.raw_features).function
    columns = list(_columns(sample, predicts_with))
    model_inputs = sample.inputs_of(predicts_with)
    candidates = {}
    for key in output_keys:
        label_key = extractor.plan.candidate.key("label", key.output)
        prediction = output_columns(batch, extractor.plan, key).prediction
        candidates[key] = tuple(_candidates(sample, columns, prediction, label_key, model_inputs))
    return candidates


def _candidates(
    sample: SampleOutputs, columns: list[_NamedColumn], prediction: Column, label_key: str, model_inputs: frozenset[str]
) -> Iterator[LabelCandidate]:
    """The columns that correlate best, and all that are made from the configured label."""
    scored = [(correlation(named.column, prediction), named) for named in columns]
    scored.sort(key=lambda pair: -pair[0])
    for rank, (score, (key, function, column)) in enumerate(scored):
        sources = sample.sources(function).get(key, frozenset()) if function else frozenset([key])
        if rank < _MAX_STRANGERS or label_key in (key, *sources):
            yield LabelCandidate(
                key=key,
                function=function,
                profile=profile(column, sample.rows.record_ids, "label"),
                correlation=score,
                sources=sources,
                is_input=sources <= model_inputs,
                in_graph_only=function == GRAPH,
            )


def _columns(sample: SampleOutputs, predicts_with: str) -> Iterator[_NamedColumn]:
    for key, value in sorted(sample.features.items()):
        yield _NamedColumn(key, "", sample.column(value))

    signatures = [name for name in sample.model.signatures if name not in (predicts_with, SERVING)]
    graph = [GRAPH] if sample.graph else []
    # The Evaluator can call a layer only on a Keras model, and the graph not at all. So each counts only for the
    # keys that nothing better returns.
    covered: set[str] = set()
    for functions in (signatures, sample.model.layers, graph):
        for function in functions:
            for key, tensor in sorted(sample.outputs(function).items()):
                if key not in covered:
                    yield _NamedColumn(key, function, sample.column(dense(tensor)))
        covered.update(key for function in functions for key in sample.outputs(function))
