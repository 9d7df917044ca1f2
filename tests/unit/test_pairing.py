"""The statistics of labels beside predictions and weights, on rows few enough to work out by eye."""

import numpy as np
import pytest

from tfx_dtype_guard.evidence.output import Moments
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import correlation, profile_output

PICKS_0, PICKS_1, PICKS_2 = [0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]


def column(rows):
    lengths = [len(row) for row in rows]
    if len(set(lengths)) == 1:
        is_text = isinstance(rows[0][0], bytes)
        return Column(np.array(rows, object if is_text else None))
    return Column(np.array([value for row in rows for value in row]), np.array(lengths))


def profiled(labels, scores, weights=None):
    weight = column(weights) if weights else Column.missing(len(labels))
    record_ids = np.array([[0, record] for record in range(1, len(labels) + 1)])
    return profile_output(column(labels), column(scores), weight, record_ids)


def matrix(confusion):
    counts = np.zeros((confusion.width, confusion.width), int)
    counts[confusion.labels, confusion.top_classes] = confusion.counts
    return counts.tolist()


def records(count):
    return [sample.record_id.record for sample in count.samples]


def test_moments_are_sums_over_the_finite_pairs():
    output = profiled([[1.0], [2.0], [np.nan], [7.0]], [[3.0], [5.0], [1.0], [np.inf]])
    assert output.moments == Moments(pairs=2, labels=3, scores=8, squared_labels=5, squared_scores=34, products=13)


def test_each_column_of_a_vector_has_its_moments():
    output = profiled([[1.0, 5.0], [2.0, np.nan]], [[3.0, 2.0], [5.0, 1.0]])
    assert output.column_moments == {0: Moments(2, 3, 8, 5, 34, 13), 1: Moments(1, 5, 2, 25, 4, 10)}
    assert output.moments == Moments(3, 8, 10, 30, 38, 23)


def test_log_moments_take_log1p_of_the_labels_and_keep_their_sign():
    output = profiled([[np.expm1(3)], [-np.expm1(1)]], [[1.0], [2.0]])
    assert output.log_moments.products == pytest.approx(3 * 1 - 1 * 2)


def test_ids_of_two_classes_meet_the_lead_of_the_second_score():
    assert profiled([[1], [0]], [[1.0, 4.0], [2.0, 0.0]]).moments == Moments(2, 1, 1, 1, 13, 3)


def test_ids_of_more_classes_have_no_moments():
    assert profiled([[0]], [PICKS_0]).moments == Moments()


@pytest.mark.parametrize(
    "labels",
    [[[0], [0], [2], [1]], [[b"0"], [b"0"], [b"2"], [b"1"]], [[1, 0, 0], [1, 0, 0], [0, 0, 1], [0.2, 0.6, 0.2]]],
    ids=["ids", "strings", "vectors"],
)
def test_the_counts_by_class(labels):
    output = profiled(labels, [PICKS_0, PICKS_1, PICKS_1, PICKS_1])
    assert matrix(output.confusion) == [[1, 1, 0], [0, 1, 0], [0, 1, 0]]
    assert output.label_counts.tolist() == [2, 1, 1]
    assert output.predicted_counts.tolist() == [1, 3, 0]


def test_a_row_with_several_classes_is_counted_but_not_in_the_confusion():
    output = profiled([[1, 1, 0], [0, 0, 1], [0, 0, 0]], [PICKS_0, PICKS_2, PICKS_1])
    assert output.label_counts.tolist() == [1, 1, 1]
    assert matrix(output.confusion) == [[0, 0, 0], [0, 0, 0], [0, 0, 1]]


def test_each_step_of_a_sequence_enters_the_confusion():
    output = profiled([[0, 2]], [[PICKS_1, PICKS_2]])
    assert matrix(output.confusion) == [[0, 1, 0], [0, 0, 0], [0, 0, 1]]


def test_a_wide_output_has_a_confusion_for_all_its_labels():
    picks_5 = np.eye(1024)[5].tolist()
    output = profiled([[63], [1023]], [picks_5, picks_5])
    assert np.argwhere(matrix(output.confusion)).tolist() == [[63, 5], [1023, 5]]


def test_an_id_that_has_no_score_is_flagged_and_not_counted():
    output = profiled([[2], [3], [-1]], [PICKS_0] * 3)
    no_class = output.label[ValueFlag.NO_CLASS]
    assert records(no_class) == [2, 3]
    assert (no_class.low, no_class.high) == (-1, 3)
    assert output.label_counts.tolist() == [0, 0, 1]


def test_only_a_label_that_fits_neither_way_is_unpaired():
    output = profiled([[1], [0, 1], [0, 1, 0]], [PICKS_1] * 3)
    assert records(output.label[ValueFlag.UNPAIRED]) == [2]
    assert output.label_counts.tolist() == [0, 2, 0]


def test_labels_of_text_leave_only_the_predicted_counts():
    output = profiled([[b"cat"]], [PICKS_2])
    assert output.confusion is None
    assert output.predicted_counts.tolist() == [0, 0, 1]


def test_predictions_of_text_have_no_counts():
    assert not profiled([[0]], [[b"cat", b"dog"]]).predicted_counts_by_width


def test_uneven_predictions_meet_the_labels_of_their_own_rows():
    output = profiled([[2], [0], [], [1], [1]], [PICKS_0, [0.1, 0.9], PICKS_1, PICKS_2, []])
    assert matrix(output.confusion_by_width[2]) == [[0, 1], [0, 0]]
    assert matrix(output.confusion_by_width[3]) == [[0, 0, 0], [0, 0, 1], [1, 0, 0]]


def test_without_weights_there_is_no_unmasked_profile():
    assert profiled([[1]], [[0.5]]).unmasked is None


def test_a_weight_of_0_masks_its_row():
    output = profiled([[1], [-1], [0]], [[0.5]] * 3, [[2.0], [0.0], [1.0]])
    assert output.label.low == -1
    assert output.unmasked.label.low == 0


def test_a_weight_of_0_masks_its_step():
    output = profiled([[0, -1], [9, 9]], [[PICKS_0, PICKS_0], [PICKS_1, PICKS_1]], [[1, 0], [1, 1]])
    no_class = output.unmasked.label[ValueFlag.NO_CLASS]
    assert records(no_class) == [2]
    assert no_class.rows == 1


def test_weights_that_are_all_0_leave_nothing():
    assert not profiled([[1], [0]], [[0.5], [0.5]], [[0], [0]]).unmasked.label


@pytest.mark.parametrize(
    "weights",
    [[[1], [2]], [[0, 1], [0, 1]], [[0], [0, 1]], [[b"0"], [b"1"]]],
    ids=["none is 0", "more than the labels", "uneven", "strings"],
)
def test_weights_that_mask_nothing(weights):
    assert profiled([[1], [0]], [[0.5], [0.5]], weights).unmasked.moments.pairs == 2


@pytest.mark.parametrize(
    ("labels", "scores", "expected"),
    [
        ([[1], [2], [3]], [[10], [20], [30]], 1),
        ([[1], [2], [3]], [[3], [2], [1]], -1),
        ([[1], [2], [3]], [[1], [3], [2]], 0.5),  # centred, (-1, 0, 1) . (-1, 1, 0) = 1, over 2
        ([[1], [2], [3], [np.nan]], [[1], [3], [2], [9]], 0.5),
        ([[0], [1]], [[0.9, 0.1], [0.7, 0.3]], 1),  # the first class always leads, but each is centred on its own
        ([[0, 1], [1, 0]], [[0.9, 0.1], [0.7, 0.3]], -1),
    ],
)
def test_correlation(labels, scores, expected):
    assert correlation(column(labels), column(scores)) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("labels", "scores"),
    [
        pytest.param([[0], [1]], [[0.5], [0.5]], id="constant scores"),
        pytest.param([[b"0"], [b"1"]], [[0.1], [0.9]], id="strings"),
        pytest.param([[0], [1, 1]], [[0.1], [0.9]], id="uneven"),
        pytest.param([[0, 1], [1, 0]], [PICKS_0, PICKS_1], id="other widths"),
        pytest.param([[np.nan], [np.nan]], [[0.1], [0.9]], id="nothing finite"),
    ],
)
def test_what_cannot_be_compared_has_no_correlation(labels, scores):
    assert correlation(column(labels), column(scores)) == 0
