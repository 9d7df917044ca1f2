"""Finds an output's weight, where there plainly is one."""

from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.mending.draft.naming import names_a_weight
from tfx_dtype_guard.mending.draft.pairing import Pairing
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattering_weights import hides_errors
from tfx_dtype_guard.words import names


class Weighting(NamedTuple):
    """The weight, if any, and a comment on it."""

    weight: Feature | None = None
    comment: str = ""


def choose_weight(pairing: Pairing, output: Output, table: Table, labels: frozenset[str]) -> Weighting:
    """`labels` are the raw features that the labels are made from."""
    if pairing.mask:
        return Weighting(pairing.mask, f"{pairing.mask.described} is 0 on the label's padding, which is left out.")
    weights = [feature for feature in table.features if _is_weight(feature, pairing, output, table, labels)]
    weights = _distinct(weights)
    if len(weights) > 1:
        return Weighting(comment=f"CHOOSE: {names(weight.key for weight in weights)} could each be a weight.")
    if weights:
        return _weigh_by(weights[0], pairing)
    if pairing.counts.shape[1] > 1:
        return Weighting(comment="Every step counts. If some are padding, name their mask as the weight.")
    return Weighting()


def _is_weight(feature: Feature, pairing: Pairing, output: Output, table: Table, labels: frozenset[str]) -> bool:
    values = feature.column.dense
    if values is None or feature.column.is_string or not names_a_weight(feature.key, output.name):
        return False
    is_input = bool(feature.sources) and feature.sources <= table.inputs
    if is_input or feature.key in labels or values.size not in (len(values), pairing.counts.size):
        return False
    return bool(np.isfinite(values).all() and values.min() >= 0 and values.max() > 0)


def _distinct(weights: list[Feature]) -> list[Feature]:
    """Transform often hands a weight on as it is. The raw feature comes first, and needs no function."""
    by_values: dict[bytes, Feature] = {}
    for weight in weights:
        by_values.setdefault(weight.column.values.astype(np.float32).tobytes(), weight)
    return list(by_values.values())


def _weigh_by(weight: Feature, pairing: Pairing) -> Weighting:
    if hides_errors(weight.column, Column(pairing.labels), Column(pairing.scores)):
        return Weighting(comment=f"CHOOSE: {weight.described} is not used, as it is lower where the model is wrong.")
    return Weighting(weight, f"{weight.described} is named like a weight. Remove it if it is none.")
