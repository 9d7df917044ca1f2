"""Finds features that lose their values when the model casts them to its inputs' dtypes."""

import numpy as np

from tfx_dtype_guard.diagnose.export.candidate import Candidate, Tensors
from tfx_dtype_guard.diagnose.export.casts import Cast, find_graph_casts, find_keras_casts
from tfx_dtype_guard.evidence.export import Narrowing
from tfx_dtype_guard.evidence.models import UnnamedFunction
from tfx_dtype_guard.profiling.column import Column


def find_narrowings(candidate: Candidate) -> tuple[Narrowing, ...]:
    """The model's casts that change a value of the sample."""
    features = _find_input_features(candidate)
    narrowings = []
    for cast in dict.fromkeys(_find_casts(candidate)):  # a graph can repeat a cast
        if cast.feature not in features:
            continue
        if narrowing := _try_cast(cast, candidate.sample.column(features[cast.feature])):
            narrowings.append(narrowing)
    return tuple(narrowings)


def _find_input_features(candidate: Candidate) -> Tensors:
    """What the model's layers get for the sample, where that is known."""
    transformed = candidate.transformed_features()
    if transformed or candidate.keras is None:
        return transformed
    # With no Transform in between, or with its output as the examples, their features are the model's inputs.
    is_called_directly = candidate.info.predicts_with == UnnamedFunction.KERAS_MODEL
    if not hasattr(candidate.keras, "tft_layer") or candidate.stage.sign or is_called_directly:
        return candidate.sample.features
    return {}


def _find_casts(candidate: Candidate) -> list[Cast]:
    if candidate.keras is not None:
        return list(find_keras_casts(candidate.keras))
    if candidate.meta_graph and candidate.graph_outputs and candidate.has_serving_signature:
        return list(find_graph_casts(candidate.meta_graph, candidate.graph_outputs, candidate.trace_label_outputs()))
    return []


def _try_cast(cast: Cast, column: Column) -> Narrowing | None:
    values = column.values.ravel()
    if not _can_do_harm(cast, values.dtype):
        return None
    with np.errstate(invalid="ignore"):
        narrowed = values.astype(cast.dtype)
        changed = narrowed.astype(values.dtype) != values
    if not changed.any():
        return None
    return Narrowing(
        feature=cast.feature,
        source_dtype=values.dtype.name,
        target_dtype=cast.dtype.name,
        changed_rows=len(np.unique(column.row_of_cell[changed])),
        collides=values.dtype.kind == "i" and len(np.unique(narrowed)) < len(np.unique(values)),
    )


def _can_do_harm(cast: Cast, source: np.dtype) -> bool:
    if source.kind not in "if" or np.can_cast(source, cast.dtype):
        return False
    if cast.dtype.kind == "f":  # a magnitude, such as a timestamp, is merely rounded
        return cast.used_as_id and source.kind == "i"
    return cast.dtype.kind in "iu"
