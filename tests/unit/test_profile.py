"""The statistics of one column, on rows few enough to work out by eye."""

import numpy as np
import pytest

from tfx_dtype_guard.evidence.counts import Histogram, RecordId, RowCount, RowSample
from tfx_dtype_guard.evidence.profile import Extreme, ValueFlag
from tfx_dtype_guard.profiling.column import Column, as_ids
from tfx_dtype_guard.profiling.counting import count_rows
from tfx_dtype_guard.profiling.profile import profile

NAN, INF = np.nan, np.inf


def record_ids(rows):
    """Records 1, 2, 3... of file 0."""
    return np.array([[0, record] for record in range(1, rows + 1)])


def profiled(rows, kind="label", dtype=None):
    return profile(Column(np.array(rows, dtype)), record_ids(len(rows)), kind)


def profiled_uneven(rows):
    column = Column(np.array([value for row in rows for value in row]), np.array([len(row) for row in rows]))
    return profile(column, record_ids(len(rows)), "label")


def records(count):
    return [sample.record_id.record for sample in count.samples]


def shown(count):
    return [sample.value for sample in count.samples]


@pytest.mark.parametrize(
    ("flag", "kind", "rows", "expected"),
    [
        (ValueFlag.NOT_FINITE, "label", [[1.0], [NAN], [INF], [-INF]], [2, 3, 4]),
        (ValueFlag.NOT_FINITE, "label", [[0.0, -INF]], [1]),
        (ValueFlag.NOT_FINITE, "prediction", [[-INF], [0.5]], [1]),
        (ValueFlag.NOT_FINITE, "prediction", [[0.0, -INF], [0.0, INF]], [2]),
        (ValueFlag.FRACTIONAL, "label", [[1.0], [0.5], [-2.0]], [2]),
        (ValueFlag.FRACTIONAL, "label", [[0.5, 1.0], [1.0, 2.0], [1.0, 2.5]], [1, 3]),
        (ValueFlag.OUTSIDE_0_1, "label", [[0], [1], [2], [-1]], [3, 4]),
        (ValueFlag.OUTSIDE_0_1, "label", [[1.00005], [-0.00005]], [1, 2]),
        (ValueFlag.OUTSIDE_0_1, "prediction", [[1.00005], [-0.00005], [1.0002], [-0.0002]], [3, 4]),
        (ValueFlag.NEGATIVE, "example_weight", [[1.0], [0.0], [-0.5]], [3]),
        (ValueFlag.NEGATIVE_SCORES, "prediction", [[0.0, 2.0], [-1.0, 2.0]], [2]),
        (ValueFlag.NEGATIVE_SCORES, "prediction", [[-1.0]], []),
        (ValueFlag.NEGATIVE, "label", [[-1.0, 2.0]], []),
        (ValueFlag.ZERO, "label", [[-1], [0], [1]], [2]),
        (ValueFlag.ZERO, "label", [[0], [0]], [1, 2]),
        (ValueFlag.ZERO, "prediction", [[0.0]], []),
        (ValueFlag.SUM_BELOW_1, "prediction", [[0.5, 0.46], [0.5, 0.44], [0.9, 0.9]], [2]),
        (ValueFlag.SUM_BELOW_1, "label", [[[0, 1], [1, 0]], [[0, 1], [0, 0]]], [2]),
        (ValueFlag.SUM_BELOW_1, "prediction", [[0.2]], []),
        (ValueFlag.SUM_ABOVE_1, "prediction", [[0.5, 0.54], [0.5, 0.56], [0.1, 0.1]], [2]),
        (ValueFlag.SUM_ABOVE_1, "label", [[True, True], [True, False]], [1]),
        (ValueFlag.SUM_ABOVE_1, "example_weight", [[1.0, 1.0]], []),
    ],
)
def test_the_rows_that_have_a_flag(flag, kind, rows, expected):
    assert records(profiled(rows, kind)[flag]) == expected


def test_a_flag_that_no_row_has_is_left_out():
    assert set(profiled([[0.25, 0.75]], "prediction").flags) == {ValueFlag.FRACTIONAL}


def test_labels_outside_0_1_give_their_own_range():
    count = profiled([[0], [7], [3], [1]])[ValueFlag.OUTSIDE_0_1]
    assert (count.low, count.high) == (3, 7)


def test_negative_scores_give_the_fewest_of_a_row_that_are_not_negative():
    count = profiled([[1.0, 1.0, -1.0], [1.0, -1.0, -1.0], [1.0, 1.0, 1.0]], "prediction")[ValueFlag.NEGATIVE_SCORES]
    assert count.low == 1


def test_all_rows_are_counted_and_the_first_three_are_kept():
    count = profiled([[2], [3], [4], [5], [6]])[ValueFlag.OUTSIDE_0_1]
    assert (count.rows, shown(count)) == (5, ["2", "3", "4"])


def test_a_sample_shows_only_the_values_concerned():
    assert shown(profiled([[0, 5, 1, 9]])[ValueFlag.OUTSIDE_0_1]) == ["5, 9 (2 of its 4 values)"]


def test_a_sample_of_a_long_row_is_cut():
    assert shown(profiled([[1, 2, 3, 4, 5, 6]]).shapes[(6,)]) == ["[1, 2, 3, 4, 5, ...]"]


def test_the_steps_of_one_record_count_once():
    steps = np.array([[0, 1], [0, 1], [1, 1]])
    assert count_rows(steps, np.ones(3, bool)) == RowCount(2, (RowSample(RecordId(0, 1)), RowSample(RecordId(1, 1))))


def test_each_extreme_names_the_first_row_that_has_it():
    result = profiled([[3, 4], [5, -2], [9, -2], [9, 0]])
    assert result.lowest == Extreme(-2, RecordId(0, 2))
    assert result.highest == Extreme(9, RecordId(0, 3))


def test_the_extremes_leave_out_a_whole_row_that_is_not_finite():
    result = profiled([[NAN, 100.0], [1.0, 2.0]])
    assert result.highest == Extreme(2, RecordId(0, 2))


def test_a_column_with_no_finite_row_has_no_numbers():
    assert not profiled([[NAN], [INF]]).has_numbers


def test_a_ruled_out_class_keeps_its_row_and_scores_below_all_others():
    result = profiled([[-INF, 3.0], [-1e9, 0.0]], "prediction")
    assert result.lowest.record_id == RecordId(0, 1)
    assert result.high == 3


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0, 0, 39], Histogram(0, {0: 2, 39: 1})),  # 40 bins of width 1 just cover it
        ([0, 1, 40], Histogram(1, {0: 2, 20: 1})),  # they don't, so the width is 2
        ([-0.5, 0.0, 0.5], Histogram(-5, {-16: 1, 0: 1, 16: 1})),  # 33 bins of 1/32; bins of 1/64 would be 65
    ],
)
def test_a_histogram_has_the_finest_bins_that_cover_the_values(values, expected):
    assert profiled([[value] for value in values]).histogram == expected


def test_vectors_have_no_histogram():
    assert not profiled([[0.25, 0.75]], "prediction").histogram.counts


@pytest.mark.parametrize(("dtype", "name"), [(np.float16, "float16"), (np.uint8, "uint8"), (bool, "bool")])
def test_the_dtype_is_the_columns_own(dtype, name):
    assert profiled([[1]], dtype=dtype).dtype == name


def test_texts_are_counted():
    assert profiled([[b"dog"], [b"cat"], [b"dog"]], dtype=object).texts == {b"cat": 1, b"dog": 2}


def test_of_many_texts_the_32_that_sort_first_are_kept():
    rows = [[b"t%02d" % number] for number in reversed(range(50))]
    assert sorted(profiled(rows, dtype=object).texts) == [b"t%02d" % number for number in range(32)]


def test_a_long_text_is_cut():
    assert profiled([[b"x" * 1000]], dtype=object).texts == {b"x" * 200: 1}


def test_a_string_that_spells_no_integer_is_text():
    result = profiled([[b"-7"], [b"cat"], [b"1.5"], [b""]], dtype=object)
    assert records(result[ValueFlag.TEXT]) == [2, 3, 4]


def test_a_string_that_is_cut_inside_a_character_is_flagged():
    cut = "é€".encode()[:-1]
    result = profiled([["é€😀\n".encode()], [cut], [b""], [cut + b"x"]], dtype=object)
    assert records(result[ValueFlag.BROKEN_UTF8]) == [2, 4]


def test_strings_that_spell_integers_are_numbers_too():
    result = profiled([[b"12"], [b"cat"], [b"-3"]], dtype=object)
    assert (result.dtype, result.low, result.high) == ("string", -3, 12)


def test_strings_become_their_position_in_a_vocabulary():
    ids = as_ids(np.array([[b"dog"], [b"eel"], [b"cat"]], object), np.array([b"cat", b"dog"], object))
    assert ids.tolist() == [[1], [-1], [0]]


def test_uneven_rows_are_counted_by_shape():
    result = profiled_uneven([[1, 2], [3], [], [4, 5]])
    assert {shape: records(count) for shape, count in result.shapes.items()} == {(1,): [2], (2,): [1, 4]}


def test_an_empty_row_is_missing():
    assert records(profiled_uneven([[1], [], [2, 3], []])[ValueFlag.MISSING]) == [2, 4]


def test_the_extremes_span_rows_of_every_shape():
    result = profiled_uneven([[1, 8], [3], [4, -5, 6]])
    assert result.lowest == Extreme(-5, RecordId(0, 3))
    assert result.highest == Extreme(8, RecordId(0, 1))


def test_a_column_that_no_row_has_gives_a_false_profile():
    assert not profile(Column.missing(2), record_ids(2), "label")
