"""Which other columns a finding names as possible labels, and the edits that switch to them."""

import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import IDS, NAMES, SIGMOID
from tests.unit.builder.pieces import other_label
from tests.unit.rules.case import signatures
from tfx_dtype_guard.engine.judge import judge


def problem_with(*other_labels, **keywords):
    """What is said of one-based labels, where the search found these columns."""
    (verdict,) = judge(evidence(labels=IDS + 1, other_labels=other_labels, **keywords), {})
    return verdict.problem


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(other_label("class_id", IDS, correlation=0.81), id="a stranger that correlates strongly"),
        pytest.param(other_label("my_label_id", IDS, correlation=0), id="its name holds the label's"),
        pytest.param(other_label("lable", IDS, correlation=0), id="it is spelled like the label"),
        pytest.param(
            other_label("y", IDS, function="f", sources=["label"], correlation=0, is_input=True),
            id="it is made from the label",
        ),
    ],
)
def test_a_column_is_offered(column):
    assert len(problem_with(column).edits) == 1


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(other_label("class_id", IDS, correlation=0.8), id="a stranger that correlates less"),
        pytest.param(other_label("old_score", SIGMOID), id="a stranger that holds scores"),
        pytest.param(other_label("class_id", IDS, is_input=True), id="an input of the model"),
        pytest.param(other_label("label_name", NAMES), id="strings"),
        pytest.param(other_label("label", IDS + 1), id="the configured label"),
    ],
)
def test_a_column_is_not_offered(column):
    assert problem_with(column).edits == ()


def test_the_values_of_another_feature_stay_private():
    assert problem_with(other_label("class_id", IDS)).notes == ("the examples have `class_id` (int64 [batch, 1])",)


def test_the_values_of_a_column_that_mixes_the_label_with_another_feature_stay_private():
    column = other_label("y", IDS, function="f", sources=["label", "pin"])
    assert problem_with(column).notes == ("`f` returns `y` (int64 [batch, 1]), but the config never calls it",)


def test_the_values_of_the_raw_feature_behind_a_label_of_its_name_stay_private():
    column = other_label("label", IDS, sources=["label"])
    problem = problem_with(column, spec={"functions": ("f",)}, model={"transformed": {"label": "f"}})
    assert problem.notes == ("the examples have `label` (int64 [batch, 1])",)


def test_only_the_best_few_are_named_and_tried():
    problem = problem_with(*(other_label(f"label_{number}", IDS) for number in range(6)))
    assert len(problem.notes) == 2
    assert [edit.changes[0].value for edit in problem.edits] == ["label_0", "label_1", "label_2", "label_3"]


def test_a_function_that_is_already_called_needs_no_edit():
    column = other_label("label_xf", IDS, function="labels", sources=["label"])
    problem = problem_with(column, spec={"functions": ("labels",)}, model={"transformed": {"label_xf": "labels"}})
    assert problem.notes == ("`labels` returns `label_xf` (int64 [batch, 1], 0 to 2)",)
    assert [edit.says for edit in problem.edits] == ['set label_key="label_xf"']


def test_a_new_function_replaces_only_those_whose_outputs_it_returns():
    problem = problem_with(
        other_label("label_xf", IDS, function="everything", sources=["label"]),
        spec={"functions": ("features", "weights")},
        model={
            "transformed": {"island_xf": "features", "weight_xf": "weights"},
            "signatures": signatures(everything=("island_xf", "label_xf")),
        },
    )
    assert problem.edits[0].changes[-1].value == ["weights", "everything"]


def test_a_function_that_the_evaluator_calls_unasked_is_kept():
    column = other_label("label_xf", IDS, function="labels", sources=["label"])
    problem = problem_with(column, model={"transformed": {"island_xf": "transformed_features"}})
    assert problem.edits[0].changes[-1].value == ["transformed_features", "labels"]
