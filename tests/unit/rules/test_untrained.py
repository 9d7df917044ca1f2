"""What the rules make of a model whose predictions have their final form, and values that mean nothing."""

import numpy as np
import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import BITS, IDS, LOGITS, SCORES, SIGMOID, starting_with
from tests.unit.builder.pieces import metric, threshold
from tests.unit.rules.case import BINARY, CRASH, REGRESSION
from tests.unit.rules.cases import CASES
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.engine.not_checked import rules_not_run
from tfx_dtype_guard.evidence.export import SecondTransform, TransformedSign
from tfx_dtype_guard.evidence.sample import LabelOrigin
from tfx_dtype_guard.evidence.scales import Direction
from tfx_dtype_guard.rules import RULES

UNTRAINED = {"model": {"untrained": True}}
TOP_1 = {"metrics": [metric("Recall", top_k=(1,))]}
FROM_LOGITS = [metric("BinaryCrossentropy", settings={"from_logits": True})]
COMPARED = BINARY | {
    "thresholds": [threshold(change=True, bounds={"absolute": 0}, direction=Direction.HIGHER_IS_BETTER)]
}
BASELINE_OF_LOGITS = {"model": {}, "predictions": SIGMOID * 4 - 2}


def codes(**keywords):
    return [verdict.rule.code for verdict in judge(evidence(**keywords), severities={})]


def transformed_twice(sign):
    twice = SecondTransform(function="serving_default", features=("x",), sign=sign)
    return {"export_run": {"second_transform": twice}}


BY_LUCK = {
    "scores that fall as the label rises": BINARY | {"predictions": 1 - SIGMOID},
    "another scale": REGRESSION | {"predictions": SIGMOID * 2},
    "NaN in every row": BINARY | {"predictions": SIGMOID * np.nan, "crash": CRASH},
    "an overflow": REGRESSION | {"predictions": starting_with([np.inf], REGRESSION["predictions"])},
    "logits within 0 to 1": BINARY | {"metrics": FROM_LOGITS},
    "a linear output under a cut-off": BINARY | {"metrics": ["BinaryAccuracy"], "predictions": SIGMOID - 1},
    "negative top logits": TOP_1 | {"predictions": starting_with([[-1, -2, -3]], LOGITS)},
    "a saturated sigmoid": BINARY | {"metrics": ["BinaryCrossEntropy"], "predictions": BITS * 1.0, "gives_nan": True},
    "raw examples on a scaler's scale": transformed_twice(TransformedSign.SCALE),
    "an input of the label that moves no prediction": {
        "export_run": {"labels_needed_to_serve": ("fare",)},
        "sample": {"label_origins": {"label": LabelOrigin(sources=("fare", "tips"))}},
    },
}

BY_DESIGN = {
    "prediction-not-finite": BINARY | {"predictions": starting_with([np.nan], SIGMOID)},
    "logits-as-probabilities": BINARY | {"predictions": SIGMOID - 1},
    "probabilities-as-logits": {"metrics": [metric("SparseCategoricalCrossentropy", settings={"from_logits": True})]},
    "top-k-on-negative-scores": TOP_1 | {"predictions": np.log(SCORES)},
    "class-ids-as-scores": BINARY | {"predictions": BITS * 0},
    "transformed-twice": transformed_twice(TransformedSign.WIRING),
}


@pytest.mark.parametrize("setup", BY_LUCK.values(), ids=BY_LUCK)
def test_what_an_untrained_model_can_do_by_luck_counts_only_once_it_is_trained(setup):
    assert codes(**setup)
    assert codes(**setup | UNTRAINED) == []


@pytest.mark.parametrize(("code", "setup"), BY_DESIGN.items(), ids=BY_DESIGN)
def test_what_no_training_mends_is_found(code, setup):
    assert codes(**setup | UNTRAINED) == [code]


def test_an_untrained_regression_within_0_to_1_is_not_taken_for_a_classifier():
    counts = {"metrics": ["Accuracy"], "labels": IDS, "predictions": SIGMOID}
    (verdict,) = judge(evidence(**counts | UNTRAINED), severities={})
    assert not verdict.blocks


@pytest.mark.parametrize("case", [case for case in CASES if RULES[case.code].needs_training], ids=str)
def test_a_rule_that_needs_training_does_not_run(case):
    untrained = {"model": case.bad.get("model", {}) | {"untrained": True}}
    assert case.code not in [verdict.rule.code for verdict in case.verdicts(**untrained)]


def test_an_output_with_no_activation_holds_logits_whatever_their_range():
    linear = {"model": {"untrained": True, "linear_outputs": frozenset({""})}}
    assert codes(**BINARY | UNTRAINED) == []
    assert codes(**BINARY | linear) == ["logits-as-probabilities"]
    assert codes(**COMPARED | linear, baseline=BASELINE_OF_LOGITS) == ["logits-as-probabilities"]

    from_logits = [metric("SparseCategoricalCrossentropy", settings={"from_logits": True})]
    assert codes(metrics=from_logits, **linear) == []  # they sum to 1 by luck


def test_a_baseline_that_blocks_is_not_said_to_be_alone_at_fault():
    (verdict,) = judge(evidence(**COMPARED | UNTRAINED, baseline=BASELINE_OF_LOGITS), severities={})
    assert (verdict.rule.code, verdict.blocks) == ("meaningless-baseline", True)
    assert "if it is built like the baseline" in verdict.problem.notes[-1]


def test_a_warning_on_the_baseline_waits_for_the_trained_model():
    inverted = {"model": {}, "predictions": 1 - SIGMOID}
    assert codes(**COMPARED, baseline=inverted) == ["meaningless-baseline"]
    assert codes(**COMPARED | UNTRAINED, baseline=inverted) == []


def test_the_report_lists_the_rules_that_wait():
    (line,) = rules_not_run(evidence(**UNTRAINED))
    assert line.endswith("these rules need a trained model")
    assert all(f"`{code}`" in line for code, rule in RULES.items() if rule.needs_training)
