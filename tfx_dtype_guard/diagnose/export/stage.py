"""Tells whether the examples are what Transform reads, or what it wrote."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.export.transformation import Scaling, Transformation
from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.evaluator.tensors import flat_values
from tfx_dtype_guard.evidence.export import TransformedSign
from tfx_dtype_guard.examples.rows import RowError
from tfx_dtype_guard.options import ExamplesStage
from tfx_dtype_guard.profiling.compare import differs_much

# A misfit is about 0 for values on a scaler's own scale. It is 1 for a shift by their spread, or a stretch by e.
_MAX_OWN_MISFIT = 0.5  # a small sample of another split is this close
_MIN_MISFIT_GAP = 0.3  # between the values before and after the scaler; less says nothing
_RANGE_STARTS = (0, -1)  # the usual ranges; both end at 1


@dataclass(frozen=True, kw_only=True)
class Stage:
    """What the examples are, as far as that shows without the model."""

    sign: TransformedSign | None = None  # that they are Transform's output
    # Unless they are surely raw: their features that Transform would write with other values, as they are now.
    changed: Mapping[str, np.ndarray] = field(default_factory=dict)


def find_stage(
    given: str | None, sample: SampleOutputs, features: Collection[str], transformation: Transformation | None
) -> Stage:
    """`given` is the option `examples_stage`, which has the last word. `features` are those of the examples."""
    if given == ExamplesStage.RAW:
        return Stage()
    sign = TransformedSign.WIRING if given == ExamplesStage.TRANSFORMED else None
    return _read_values(sign, sample, features, transformation) if transformation else Stage(sign=sign)


def _read_values(
    sign: TransformedSign | None, sample: SampleOutputs, features: Collection[str], transformation: Transformation
) -> Stage:
    """Compares the features that are named like Transform's outputs with what Transform would write."""
    shared = sample.raw_values([name for name in transformation.positions if name in features])
    before = {name: values for name, values in shared.items() if _is_of(values, transformation.dtype_of(name))}
    if not sign and any(_can_read(transformation, name, shared[name]) for name in shared.keys() - before.keys()):
        return Stage()  # a feature still has the type that Transform changes

    outputs = _transform(sample, transformation) if before else {}
    after = {name: flat_values(outputs[name]) for name in before if name in outputs}
    changed = {name: before[name] for name in after if differs_much(before[name], after[name])}
    if sign:
        return Stage(sign=sign, changed=changed)

    misfits = [_measure_misfits(transformation.find_scaling(name), before[name], after[name]) for name in changed]
    votes_for_scaled = sum(misfit.looks_scaled - misfit.looks_raw for misfit in misfits)
    if votes_for_scaled < 0:
        return Stage()
    if transformation.inputs and not all(_can_read(transformation, name, before[name]) for name in before):
        sign = TransformedSign.FEATURES
    elif votes_for_scaled > 0:
        sign = TransformedSign.SCALE
    return Stage(sign=sign, changed=changed)


def _transform(sample: SampleOutputs, transformation: Transformation) -> Mapping[str, Any]:
    """Transform may not take all of its own output: a string label has become a number, say. It gets the rest."""
    outputs = sample.outputs(transformation.function)
    if outputs or transformation.function != GRAPH or sample.graph is None:
        return outputs
    values = sample.raw_values(transformation.inputs)
    readable = [name for name in values if _can_read(transformation, name, values[name])]
    absent = [name for name in transformation.inputs if name not in values and sample.graph.may_lack(name)]
    try:
        return sample.graph(sample.rows, readable + absent) if readable or absent else {}
    except RowError:
        return {}


def _can_read(transformation: Transformation, name: str, values: np.ndarray) -> bool:
    """Whether Transform reads a feature of this name and type."""
    return name in transformation.inputs and _is_of(values, transformation.inputs[name])


def _is_of(values: np.ndarray, dtype: tf.DType) -> bool:
    """An example stores every size of integer, or of float, alike."""
    return bool(values.dtype.kind == np.dtype(dtype.as_numpy_dtype).kind)


class _Misfits(NamedTuple):
    """How far a feature is from the scale that Transform gives it: as it is, and after Transform."""

    before: float
    after: float

    @property
    def looks_raw(self) -> bool:
        return self.after + _MIN_MISFIT_GAP < self.before

    @property
    def looks_scaled(self) -> bool:
        return self.before < _MAX_OWN_MISFIT and self.before + _MIN_MISFIT_GAP < self.after


def _measure_misfits(scaling: Scaling | None, before: np.ndarray, after: np.ndarray) -> _Misfits:
    if scaling is None or before.dtype == object:
        return _Misfits(math.inf, math.inf)
    return _Misfits(_measure_misfit(scaling, before), _measure_misfit(scaling, after))


def _measure_misfit(scaling: Scaling, values: np.ndarray) -> float:
    finite = values[np.isfinite(values)].astype(np.float64)
    if not finite.size or finite.min() == finite.max():
        return math.inf
    if scaling is Scaling.STANDARD:
        return float(abs(finite.mean()) + abs(math.log(finite.std())))
    return min(_measure_range_misfit(finite.min(), finite.max(), start) for start in _RANGE_STARTS)


def _measure_range_misfit(lowest: float, highest: float, start: float) -> float:
    outside = max(0, start - lowest, highest - 1)
    return outside + abs(math.log((highest - lowest) / (1 - start)))
