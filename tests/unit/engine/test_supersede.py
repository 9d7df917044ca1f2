"""A cause hides the findings that are its mere effects."""

import pytest

from tests.unit.builder.pieces import compiled
from tests.unit.engine.made_up import codes, faulting_metrics, finding, problem, verdicts_of
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule import metric_rule

METRIC_CRASHES = RULES["metric-crashes"]


def cause(severity="error", **fields):
    return finding("cause", problem(explains=("effect",), **fields), severity=severity)


def faulting_only(class_name):
    def check(inputs):
        return problem() if inputs.name == class_name and inputs.model_plan.role == "candidate" else None

    return metric_rule("cause")(check)


def test_a_cause_hides_its_effect_and_nothing_else():
    assert codes(verdicts_of(finding("effect"), cause(), finding("other"))) == ["cause", "other"]


@pytest.mark.parametrize(
    ("cause_model", "effect_model", "left"),
    [
        ("candidate", "candidate", ["cause"]),
        ("candidate", None, ["cause"]),
        ("candidate", "baseline", ["cause", "effect"]),
        ("baseline", "candidate", ["cause", "effect"]),
        (None, "candidate", ["cause", "effect"]),
    ],
)
def test_a_cause_hides_no_finding_on_another_model(cause_model, effect_model, left):
    verdicts = verdicts_of(cause(model=cause_model), finding("effect", problem(model=effect_model)))
    assert sorted(codes(verdicts)) == left


@pytest.mark.parametrize("severity", ["error", "warning"])
def test_a_waived_cause_hides_nothing(severity):
    assert "effect" in codes(verdicts_of(cause(), finding("effect", severity=severity), severities={"cause": "ignore"}))


def test_a_warning_hides_a_warning():
    assert codes(verdicts_of(cause("warning"), finding("effect", severity="warning"))) == ["cause"]


def test_a_warning_does_not_hide_an_error():
    assert codes(verdicts_of(cause("warning"), finding("effect"))) == ["effect", "cause"]


def test_nor_does_a_cause_that_the_user_lowered():
    assert codes(verdicts_of(cause(), finding("effect"), severities={"cause": "warning"})) == ["effect", "cause"]


def test_a_metric_rules_error_explains_its_metrics_crash():
    assert codes(verdicts_of(faulting_metrics("cause"), METRIC_CRASHES, crash="boom")) == ["cause"]


@pytest.mark.parametrize("options", [{"severity": "warning"}, {"never_crashes": True}], ids=str)
def test_a_fault_that_is_no_crash_explains_none(options):
    assert "metric-crashes" in codes(verdicts_of(faulting_metrics("cause", **options), METRIC_CRASHES, crash="boom"))


def test_waiving_the_cause_waives_its_crash():
    verdicts = verdicts_of(faulting_metrics("cause"), METRIC_CRASHES, crash="boom", severities={"cause": "ignore"})
    assert codes(verdicts) == ["cause"]


def test_the_crash_of_another_metric_stays():
    _, crash = verdicts_of(faulting_only("AUC"), METRIC_CRASHES, metrics=["AUC", "Recall"], crash="boom")
    assert crash.inputs.name == "Recall"


def test_what_explains_one_compiled_metrics_crash_explains_them_all():
    metrics = [compiled("AUC"), compiled("Recall")]
    assert codes(verdicts_of(faulting_only("AUC"), METRIC_CRASHES, metrics=metrics, crash="boom")) == ["cause"]


def test_but_not_the_crash_of_a_metric_of_the_config():
    _, crash = verdicts_of(faulting_only("AUC"), METRIC_CRASHES, metrics=[compiled("AUC"), "Recall"], crash="boom")
    assert crash.inputs.name == "Recall"


def test_nor_that_of_the_other_models_compiled_metrics():
    _, crash = verdicts_of(faulting_only("AUC"), METRIC_CRASHES, metrics=[compiled("AUC")], crash="boom", baseline={})
    assert crash.problem.model == "baseline"


def test_a_warning_does_not_hide_a_warning_that_the_user_raised():
    verdicts = verdicts_of(cause("warning"), finding("effect", severity="warning"), severities={"effect": "error"})
    assert codes(verdicts) == ["effect", "cause"]


@pytest.mark.parametrize(
    ("cause_output", "effect_output", "left"),
    [("price", "price", ["cause"]), (None, "price", ["cause"]), ("price", "days", ["cause", "effect"])],
)
def test_a_cause_hides_no_finding_on_another_output(cause_output, effect_output, left):
    verdicts = verdicts_of(cause(output=cause_output), finding("effect", problem(output=effect_output)))
    assert sorted(codes(verdicts)) == left


@pytest.mark.parametrize(
    ("asked", "left"),
    [("error", ["fault"]), ("warning", ["rows-not-checked", "fault"]), ("ignore", ["rows-not-checked", "fault"])],
)
def test_skipped_rows_block_where_nothing_else_does(asked, left):
    rules = finding("fault"), RULES["rows-not-checked"]
    assert codes(verdicts_of(*rules, scan={"skipped": 5}, severities={"fault": asked})) == left
