"""Keeps a batch's largest tensor within a bound, also where a model pads each row to the longest."""

import numpy as np

from tfx_dtype_guard.evaluator.graphs.row_cost import RowCost
from tfx_dtype_guard.examples.decode import Decoded
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, Rows, Uneven

_MAX_TENSOR_BYTES = 4 * MAX_BATCH_BYTES  # a layer's tensor is soon freed
_QUICK_TENSOR_BYTES = 16 << 20  # a model takes up to half as long on such tensors as on the largest
_USUAL_QUANTILE = 0.9  # so most of a sample stays one batch
_LENGTH_RATIO = 4  # rows that are longer than usual share a batch within this, so that little work goes to padding


def count_fitting_rows(cost: RowCost, length: float) -> int:
    return max(1, _MAX_TENSOR_BYTES // cost.at(length))


def count_quick_rows(cost: RowCost) -> int:
    """For one call, where the rows need not be together."""
    return max(1, _QUICK_TENSOR_BYTES // cost.at(length=1))


def surely_fits(cost: RowCost, rows: Rows) -> bool:
    """Whether padding can't matter, with no need to decode: no row is longer than its bytes."""
    return len(rows) <= count_fitting_rows(cost.of_padding, int(rows.sizes.max(initial=1)))


def find_usual_length(lengths: np.ndarray) -> int:
    return int(np.quantile(lengths, _USUAL_QUANTILE, method="higher"))


def refuse_costly_padding(cost: RowCost, rows: Rows, decoded: Decoded) -> None:
    """Raises Uneven, with groups of rows of like length that each fit."""
    if surely_fits(cost, rows):
        return
    lengths = decoded.measure_lengths()
    if len(rows) > count_fitting_rows(cost.of_padding, int(lengths.max())):
        raise Uneven(_group_by_length(cost.of_padding, lengths))


def _group_by_length(cost: RowCost, lengths: np.ndarray) -> np.ndarray:
    times_usual = np.maximum(lengths / find_usual_length(lengths), 1)
    classes = np.ceil(np.log(times_usual) / np.log(_LENGTH_RATIO))
    groups = np.zeros(len(lengths), np.int64)
    for length_class in np.unique(classes):
        members = np.flatnonzero(classes == length_class)
        members = members[np.argsort(lengths[members], kind="stable")]
        fitting = count_fitting_rows(cost, int(lengths[members[-1]]))
        groups[members] = groups.max() + 1 + np.arange(len(members)) // fitting
    return groups
