"""Counts which raw features the rows of a batch have, and finds their largest integers."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np

from tfx_dtype_guard.evidence.counts import RowCount, RowSample
from tfx_dtype_guard.evidence.features import (
    MAX_LARGE_FEATURES,
    MAX_LARGE_VALUES,
    MAX_PATTERNS,
    FeatureCounts,
    LargeValues,
)
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.counting import count_rows, record_id_of

_FLOAT32_EXACT = 2**24  # float32 holds every integer up to this


def count_features(
    names: Sequence[str], present: np.ndarray, integers: Mapping[str, Column], record_ids: np.ndarray
) -> FeatureCounts:
    """`present` is a mask of [feature, row], and `integers` holds the features that are int64."""
    is_patchy = np.logical_not(present.all(axis=1))
    large = [name for name in sorted(integers) if _has_large_values(integers[name].values)]
    return FeatureCounts(
        missing={names[i]: count_rows(record_ids, ~present[i]) for i in np.flatnonzero(is_patchy).tolist()},
        patterns=_count_patterns(names, present, is_patchy, record_ids),
        large={name: _find_large_values(integers[name], record_ids) for name in large[:MAX_LARGE_FEATURES]},
    )


def _count_patterns(
    names: Sequence[str], present: np.ndarray, is_patchy: np.ndarray, record_ids: np.ndarray
) -> dict[int, RowCount]:
    """A row's pattern is the sum of its features' hashes, so it is the same whichever others a batch has."""
    hashes = np.array([zlib.crc32(name.encode()) for name in names], np.int64)
    patterns = hashes[~is_patchy].sum() + hashes[is_patchy] @ present[is_patchy]
    distinct = np.unique(patterns) if is_patchy.any() else patterns[:1]
    return {pattern: count_rows(record_ids, patterns == pattern) for pattern in distinct[:MAX_PATTERNS].tolist()}


def _has_large_values(values: np.ndarray) -> bool:
    return bool(values.size) and (values.max() > _FLOAT32_EXACT or values.min() < -_FLOAT32_EXACT)


def _find_large_values(column: Column, record_ids: np.ndarray) -> LargeValues:
    magnitudes = np.abs(column.values.ravel())
    largest = np.unique(magnitudes[magnitudes > _FLOAT32_EXACT])[-MAX_LARGE_VALUES:]
    row_of_cell = column.row_of_cell
    counts = {}
    for magnitude in largest.tolist():
        first_row = row_of_cell[np.argmax(magnitudes == magnitude)]
        counts[-magnitude] = RowCount(1, (RowSample(record_id_of(record_ids, first_row)),))
    return LargeValues(counts)
