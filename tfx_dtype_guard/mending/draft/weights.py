"""Finds an output's weight, where there plainly is one."""

from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.evidence.sample import Mask
from tfx_dtype_guard.mending.draft.naming import names_a_weight
from tfx_dtype_guard.mending.draft.pairing import Pairing
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattering_weights import hides_errors
from tfx_dtype_guard.profiling.padding import find_padding
from tfx_dtype_guard.words import names


class Weighting(NamedTuple):
    """The weight, if any, and a comment on it."""

    weight: Feature | None = None
    comment: str = ""
    doubt: Doubt | None = None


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
        comment = "Every step counts. If some are padding, name their mask as the weight."
        return Weighting(comment=comment, doubt=None if pairing.padding else _doubt_padding(pairing, table))
    return Weighting()


def _doubt_padding(pairing: Pairing, table: Table) -> Doubt | None:
    """With no mask and no filler of its own, a label's padding still shows in the tokens that the model reads."""
    label, prediction = Column(pairing.labels), Column(pairing.scores)
    for feature in table.features:
        tokens = feature.column.dense
        if tokens is None or tokens.size != pairing.counts.size:
            continue
        is_real = tokens != (b"" if feature.column.is_string else 0)
        columns = [(Mask(""), Column(is_real)), (Mask(feature.key), feature.column)]
        if find_padding(label, prediction, Column.missing(len(tokens)), columns):
            return Doubt(
                f"the label is padded as {feature.described} is, and with no mask the padding lifts the scores",
                "make a weight that is 0 on the padding in a preprocessing function, and name it in the config",
            )
    return None


def _is_weight(feature: Feature, pairing: Pairing, output: Output, table: Table, labels: frozenset[str]) -> bool:
    values = feature.column.dense
    if values is None or feature.column.is_string or not names_a_weight(feature.key, output.name):
        return False
    if table.is_input(feature) or feature.key in labels or values.size not in (len(values), pairing.counts.size):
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
    return Weighting(weight, f"CHOOSE: {weight.described} is named like a weight. Remove it if it is none.")
