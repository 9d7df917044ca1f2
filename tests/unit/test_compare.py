"""Tensors that should be the same, or should rank alike."""

import numpy as np
import pytest

from tfx_dtype_guard.profiling.compare import difference, reranked


@pytest.mark.parametrize(
    ("ours", "expected"),
    [
        pytest.param([1.00005, 2.0], [1.0, 2.0], id="rounding"),
        pytest.param([0.001, 2000.0], [0.0, 2000.0], id="near zero among large values"),
        pytest.param([np.nan, np.inf], [np.nan, np.inf], id="not finite"),
        pytest.param(["é"], ["é".encode()], id="str and bytes"),
        pytest.param(3, 3, id="scalars"),
    ],
)
def test_tensors_that_match(ours, expected):
    assert difference(np.array(ours), np.array(expected)) == ""


@pytest.mark.parametrize(
    ("ours", "expected", "words"),
    [
        ([1], [1.0], "is int64, not float64"),
        ([b"1"], [1], "is string, not int64"),
        ([[1, 2]], [[1, 2, 3]], "has shape [batch, 2], not [batch, 3]"),
        ([[1, 2], [3, 4], [5, 6]], [[0, 0], [3, 4], [5, 0]], "has other values in 2 of 3 rows"),
        ([10**9 + 1], [10**9], "has other values in 1 of 1 rows"),
        ([1.001, 2.0], [1.0, 2.0], "has other values in 1 of 2 rows"),
        ([0.001, 2.0], [0.0, 2.0], "has other values in 1 of 2 rows"),
        ([0.001, np.inf], [0.0, np.inf], "has other values in 1 of 2 rows"),
        ([b"cat", b"dog"], [b"cat", b"eel"], "has other values in 1 of 2 rows"),
        (3, 4, "has other values in 1 of 1 rows"),
    ],
)
def test_tensors_that_differ(ours, expected, words):
    assert difference(np.array(ours), np.array(expected)) == words


@pytest.mark.parametrize(
    ("served", "direct", "share"),
    [
        pytest.param([0.1, 0.5, 0.7, 0.9], [-2, 0, 1, 2], 0, id="a sigmoid"),
        pytest.param([1, 3, 2, 4], [1, 2, 3, 4], 0.25, id="one swap"),
        pytest.param([4, 3, 2, 1], [1, 2, 3, 4], 0.75, id="reversed"),
        pytest.param([2, 1], [5, 5], 0, id="a tie"),
        pytest.param([1.00001, 1], [1, 2], 0, id="rounding"),
    ],
)
def test_single_scores_rank_by_row(served, direct, share):
    assert reranked(np.array(served, float), np.array(direct, float), classes=True) == share


@pytest.mark.parametrize(
    ("served", "share"),
    [
        pytest.param([[0.9, 0.1], [0.3, 0.7]], 0, id="a softmax"),
        pytest.param([[0.9, 0.1], [0.7, 0.3]], 0.5, id="another class"),
        pytest.param([[0.5, 0.500001], [0.3, 0.7]], 0, id="rounding"),
    ],
)
def test_scores_of_classes_rank_by_their_top_class(served, share):
    assert reranked(np.array(served), np.array([[2.0, 0.0], [0.0, 1.0]]), classes=True) == share


@pytest.mark.parametrize(("classes", "share"), [(False, 0), (True, 1)])
def test_only_a_regression_may_scale_each_column_on_its_own(classes, share):
    direct = np.array([[2.0, 1.0], [4.0, 3.0]])
    assert reranked(direct * [1, 100], direct, classes) == share


def test_a_regression_whose_rows_and_top_columns_both_moved_is_reranked():
    direct = np.array([[2.0, 1.0], [4.0, 3.0]])
    assert reranked(-direct, direct, classes=False) == 0.5
