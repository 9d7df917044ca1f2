"""What the report says that the blessing will rest on."""

import math

import pytest

from tests.unit.builder import evidence
from tests.unit.builder.pieces import slicing, threshold
from tfx_dtype_guard.engine.threshold_table import list_thresholds
from tfx_dtype_guard.evidence.gate import Gate
from tfx_dtype_guard.evidence.plan import Slice
from tfx_dtype_guard.evidence.scales import Direction

SLICES = {"computed_slices": (Slice(), slicing("island"))}
NO_WORSE = threshold(change=True, bounds={"absolute": -0.01}, direction=Direction.HIGHER_IS_BETTER)


def row_of(limit, constant=0.6):
    gate = Gate(rows=200, constant={"result": constant})
    (row,) = list_thresholds(evidence(thresholds=[limit], plan=SLICES, parts={"gate": gate}))
    return row


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (threshold(bounds={"upper_bound": 2, "lower_bound": 0.5}), "at least 0.5 and at most 2"),
        (NO_WORSE, "at least the baseline's minus 0.01"),
        (
            threshold(change=True, bounds={"relative": 0.05}, direction=Direction.LOWER_IS_BETTER),
            "at most the baseline's plus 5%",
        ),
    ],
)
def test_a_condition_is_put_into_words(limit, words):
    assert row_of(limit).condition == words


def test_a_threshold_applies_to_every_slice_unless_it_names_some():
    assert row_of(threshold()).slices == ("overall", "each island")
    assert row_of(threshold(slices=(slicing(island="Dream"),))).slices == ("island=Dream",)


@pytest.mark.parametrize(
    ("limit", "constant", "expected"),
    [
        (threshold(), 0.6, (0.6, True)),
        (threshold(), 0.4, (0.4, False)),
        (threshold(), math.nan, (None, None)),
        (NO_WORSE, 0.6, (0.6, None)),
        (threshold(slices=(slicing("island"),)), 0.6, (0.6, None)),
    ],
    ids=["passes", "fails", "no number", "it takes a baseline", "it takes the slices"],
)
def test_the_constant_model_is_judged_only_where_its_overall_score_decides(limit, constant, expected):
    row = row_of(limit, constant)
    assert (row.constant_score, row.constant_passes) == expected


def test_a_change_threshold_with_no_baseline_is_shown_as_skipped():
    (row,) = list_thresholds(evidence(plan={"dormant_thresholds": (NO_WORSE,)}))
    assert row.condition.endswith("skipped until there is a baseline")
