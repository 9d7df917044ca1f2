"""Every column of the sample that a config could name as a label or a weight."""

from collections.abc import Iterator
from typing import NamedTuple

from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.profiling.column import Column


class NamedColumn(NamedTuple):
    """A raw feature, or an output of a function."""

    key: str
    function: str
    column: Column


def other_columns(sample: SampleOutputs, predicts_with: str) -> Iterator[NamedColumn]:
    for key, value in sorted(sample.features.items()):
        yield NamedColumn(key, "", sample.column(value))

    signatures = [name for name in sample.model.signatures if name not in (predicts_with, SERVING)]
    layers = [name for name in sample.model.layers if sample.takes_one_row(name)]
    graph = [GRAPH] if sample.graph else []
    # The Evaluator can call a layer only on a Keras model, and the graph not at all. So each counts only for the
    # keys that nothing better returns.
    covered: set[str] = set()
    for functions in (signatures, layers, graph):
        for function in functions:
            for key, tensor in sorted(sample.outputs(function).items()):
                if key not in covered:
                    yield NamedColumn(key, function, sample.column(dense(tensor)))
        covered.update(key for function in functions for key in sample.outputs(function))
