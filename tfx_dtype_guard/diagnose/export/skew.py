"""Compares the model's own preprocessing with the TransformGraph."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.diagnose.export.candidate import Candidate, Tensors
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.export import Skew
from tfx_dtype_guard.profiling.compare import difference
from tfx_dtype_guard.words import names

_WHOLE_FUNCTIONS = ("transform_features", "tft_layer")  # by convention these return all that the graph does


@dataclass(frozen=True)
class Skews:
    """The functions that differ from the TransformGraph, and what could not be compared."""

    skews: tuple[Skew, ...] = ()
    not_checked: tuple[str, ...] = ()


@dataclass(frozen=True)
class RandomOutputs:
    """The outputs of a function that differ from one call to the next, and so cannot be compared."""

    function: str
    keys: frozenset[str]

    @property
    def not_checked(self) -> tuple[str, ...]:
        if not self.keys:
            return ()
        return (f"skew in {len(self.keys)} outputs of `{self.function}`, which are random",)


def find_skews(candidate: Candidate) -> Skews:
    """Compares each of the model's preprocessing functions with the TransformGraph, on the sample."""
    if not candidate.sample.graph or candidate.stage.sign:  # the Evaluator has no use for it on Transform's own output
        return Skews()
    if not candidate.graph_outputs:
        return Skews(not_checked=("skew: the TransformGraph cannot be applied to these examples",))

    functions = _find_comparable(candidate, candidate.other_signatures)
    if not functions:  # a layer only where no signature will do
        functions = _find_comparable(candidate, candidate.info.layers)
    if not functions:
        line = "skew in preprocessing: the model exports no function that returns the graph's outputs"
        return Skews(not_checked=(line,))

    results = [_compare_function(candidate, function) for function in functions]
    return Skews(
        skews=tuple(skew for result in results for skew in result.skews),
        not_checked=tuple(line for result in results for line in result.not_checked),
    )


def find_random_outputs(sample: SampleOutputs, function: str) -> RandomOutputs:
    """Calls the function on the sample a second time."""
    first = sample.outputs(function)
    second = sample.call(function, sample.rows)
    return RandomOutputs(function, frozenset(key for key in first if difference(dense(first[key]), dense(second[key]))))


def _find_comparable(candidate: Candidate, functions: Iterable[str]) -> list[str]:
    """The functions that return some of the graph's outputs, or should by their name."""
    comparable = []
    for function in functions:
        outputs = candidate.sample.outputs(function)
        shares_a_key = not outputs.keys().isdisjoint(candidate.graph_outputs)
        if shares_a_key or (outputs and function in _WHOLE_FUNCTIONS):
            comparable.append(function)
    return comparable


def _compare_function(candidate: Candidate, function: str) -> Skews:
    outputs = candidate.sample.outputs(function)
    model_inputs = candidate.keras.input_names if candidate.keras is not None else ()
    if not any(_describe_differences(function, outputs, candidate.graph_outputs, candidate.labels, model_inputs)):
        return Skews()

    # Randomness, or an output made from a label, may yet excuse the differences. Finding those takes more calls.
    random = find_random_outputs(candidate.sample, function)
    steady_outputs = _drop_keys(outputs, random.keys)
    graph_outputs = _drop_keys(candidate.graph_outputs, random.keys)
    labels = candidate.trace_label_outputs()
    differences = tuple(_describe_differences(function, steady_outputs, graph_outputs, labels, model_inputs))
    if not differences:
        return Skews(not_checked=random.not_checked)
    return Skews((Skew(function, differences),), random.not_checked)


def _drop_keys(tensors: Tensors, keys: Collection[str]) -> Tensors:
    return {key: tensor for key, tensor in tensors.items() if key not in keys}


def _describe_differences(
    function: str, outputs: Tensors, graph_outputs: Tensors, labels: frozenset[str], model_inputs: Collection[str]
) -> Iterator[str]:
    shared = outputs.keys() & graph_outputs.keys()
    lacking = sorted(graph_outputs.keys() - shared - labels)
    extra = sorted(outputs.keys() - shared - labels)

    # Some features under the graph's names and some under others look like all of the graph, partly renamed.
    should_be_whole = function in _WHOLE_FUNCTIONS or (extra and shared - labels)
    if lacking and should_be_whole:
        yield f"it lacks {names(lacking)}"
    else:
        extra = [key for key in extra if key in model_inputs]  # a function may add a weight or a slicing key
    if extra:
        yield f"the graph has no {names(extra)}"

    for key in sorted(shared):
        compare = _compare_label if key in labels else _compare_feature
        if detail := compare(dense(outputs[key]), dense(graph_outputs[key])):
            yield f"`{key}` {detail}"


def _compare_label(ours: np.ndarray, expected: np.ndarray) -> str:
    """A function may cast, reshape or one-hot encode its label."""
    is_encoded = ours.size != expected.size or (ours.dtype == object) != (expected.dtype == object)
    if is_encoded:
        return ""
    return difference(ours.reshape(expected.shape).astype(expected.dtype), expected)


def _compare_feature(ours: np.ndarray, expected: np.ndarray) -> str:
    """A function may add or drop a last axis of size 1."""
    differs_by_last_axis = ours.shape in ((*expected.shape, 1), expected.shape[:-1])
    if differs_by_last_axis and ours.size == expected.size:
        ours = ours.reshape(expected.shape)
    return difference(ours, expected)
