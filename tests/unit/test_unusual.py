"""The rows of a column that stand out."""

import numpy as np

from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.unusual import find_unusual


def unusual(column):
    return {standing.way: (standing.rank, standing.rows.tolist()) for standing in find_unusual(column)}


def test_numbers_in_rows_of_several_lengths():
    values = [3, 9, -4, np.nan, 20, 0.5, 2, 2]
    assert unusual(Column(np.array(values), lengths=np.array([2, 0, 1, 2, 3]))) == {
        "missing": (0, [1]),
        "shortest": (1, [2]),
        "longest": (-3, [4]),
        "NaN at 0": (0, [3]),
        "lowest": (-4, [2]),
        "highest": (-20, [3]),
        "nearest to 0": (0.5, [4]),
    }


def test_a_common_nan_in_a_vector_hides_neither_a_rare_one_nor_an_extreme():
    found = unusual(Column(np.array([[1, np.nan], [np.nan, np.nan], [np.inf, np.nan]])))
    assert found["NaN at 0"] == (0, [1])
    assert found["NaN at 1"] == (0, [0, 1, 2])
    assert found["highest"] == (-np.inf, [2])


def test_strings_count_by_their_bytes_and_all_rows_of_a_tie_are_named():
    found = unusual(Column(np.array([[b"ab"], [b""], [b"abcd"], [b"wxyz"]], object)))
    assert found["lowest"] == (0, [1])
    assert found["highest"] == (-4, [2, 3])


def test_unsigned_pixels_do_not_wrap_around():
    assert unusual(Column(np.array([[[0, 7]], [[9, 255]]], np.uint8)))["highest"] == (-255, [1])


def test_a_column_with_no_numbers_has_no_extreme():
    assert unusual(Column.missing(2)) == {"missing": (0, [0, 1])}
    assert "lowest" not in unusual(Column(np.full((2, 1), np.nan)))
