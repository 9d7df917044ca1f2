"""Finds the rows of a column that a model is most likely to fail on."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from tfx_dtype_guard.profiling.column import Column, strings

_LAST_NAN_PLACE = 63  # later places count as this one, since each costs a prediction


class Standing(NamedTuple):
    """The rows of a batch that stand out most in one way."""

    way: str
    rank: float  # between batches, the lowest wins
    rows: np.ndarray


def find_unusual(column: Column) -> Iterator[Standing]:
    """Its extremes in length and in value, and the rows that have no value or a NaN. A string counts by its bytes."""
    lengths = column.row_lengths
    present, missing = np.flatnonzero(lengths), np.flatnonzero(lengths == 0)
    if len(missing):
        yield Standing("missing", 0, missing)
    if not len(present):
        return
    yield _lowest("shortest", lengths[present], present)
    yield _lowest("longest", -lengths[present], present)

    cells = _as_signed_numbers(column)
    starts = (np.cumsum(lengths) - lengths)[present]
    yield from _find_nans(cells, starts, present)

    lows, highs = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)  # they pass over a NaN
    has_number = ~np.isnan(lows)
    if not has_number.any():
        return
    rows = present[has_number]
    yield _lowest("lowest", lows[has_number], rows)
    yield _lowest("highest", -highs[has_number], rows)
    sizes = np.fmin.reduceat(np.abs(cells), starts) if (lows < 0).any() else lows
    yield _lowest("nearest to 0", sizes[has_number], rows)  # it may be a divisor


def _find_nans(cells: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> Iterator[Standing]:
    """By their place in the row, since a model may fill in one value of a vector and not another."""
    nans = np.flatnonzero(np.isnan(cells))
    owners = np.searchsorted(starts, nans, side="right") - 1
    places = np.minimum(nans - starts[owners], _LAST_NAN_PLACE)
    for place in np.unique(places):
        yield Standing(f"NaN at {place}", 0, rows[np.unique(owners[places == place])])


def _as_signed_numbers(column: Column) -> np.ndarray:
    if column.is_string:
        return pc.binary_length(strings(column.values)).fill_null(0).to_numpy()
    cells = column.values.ravel()
    return cells if cells.dtype.kind in "if" else cells.astype(np.float64)


def _lowest(way: str, ranks: np.ndarray, rows: np.ndarray) -> Standing:
    rank = ranks.min()
    return Standing(way, rank.item(), rows[ranks == rank])
