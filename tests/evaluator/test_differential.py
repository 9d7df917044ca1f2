"""A part of the differential test. `make differential` runs more of it."""

import pytest

from tests.evaluator import differential, matrix, variations
from tests.evaluator.matrix import Cell
from tests.support.evaluator import evaluate
from tfx_dtype_guard import check

ODD_BUT_RIGHT = [
    Cell("ids", "softmax", "MeanSquaredError"),
    Cell("ids", "softmax", "SquaredPearsonCorrelation"),
    Cell("signs", "two-way softmax", "AUC of class 1"),
    Cell("binary", "a NaN", "MeanLabel"),
]
QUIETLY_WRONG = [
    Cell("signs", "sigmoid", "MeanSquaredError"),
    Cell("multi-hot", "softmax", "MultiClassConfusionMatrixPlot"),
]


@pytest.mark.parametrize("case", QUIETLY_WRONG + matrix.cases(20) + variations.cases(6), ids=" / ".join)
def test_the_guard_agrees_with_the_evaluator(case):
    assert differential.compare(case).faults == []


@pytest.mark.parametrize("case", ODD_BUT_RIGHT, ids=" / ".join)
def test_an_odd_case_with_the_right_number_gets_only_a_warning(case):
    assert differential.compare(case) == differential.Comparison(differential.RIGHT, differential.WARNED, faults=[])


@pytest.mark.parametrize(
    ("case", "severities", "fault"),
    [
        (Cell("ids", "softmax", "AUC"), {"classes-for-binary": "error"}, "blocked a right number"),
        (Cell("binary", "logit", "AUC"), {"logits-as-probabilities": "ignore"}, "missed a wrong number"),
    ],
)
def test_the_judge_faults_a_guard_that_is_set_up_wrongly(case, severities, fault):
    arguments = case.arguments()
    report = check(**arguments, severities=severities)
    (found,) = differential.judge(case, report, evaluate(**arguments)).faults
    assert found.startswith(fault)
