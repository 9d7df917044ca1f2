"""A cause that shows in several metrics, outputs or models is one finding."""

from tests.unit.builder.pieces import FIRST_METRIC, compiled, metric, threshold
from tests.unit.engine.made_up import codes, faulting_metrics, finding, problem, verdicts_of
from tfx_dtype_guard.rules.core.rule import metric_rule

FAULT = faulting_metrics("fault")
BASELINE_NOTE = "the baseline model has the same fault"


@metric_rule("fault")
def mild_for_auc(inputs):
    return problem(f"{inputs.name} is wrong", severity="warning" if inputs.name == "AUC" else "error")


def headlines(verdicts):
    return [verdict.finding().headline for verdict in verdicts]


def test_the_metrics_of_one_output_share_a_finding_that_names_those_with_labels():
    (verdict,) = verdicts_of(FAULT, metrics=["AUC", "Recall", "AUC", "ExampleCount"])
    assert verdict.problem.headline == "AUC is wrong"
    assert verdict.problem.notes == ("this affects `AUC` and `Recall`",)


def test_the_metric_with_the_threshold_leads():
    metrics = ["AUC", "Recall", "Precision", "FallOut", "MissRate", "Specificity", "F1Score"]
    (verdict,) = verdicts_of(FAULT, metrics=metrics, thresholds=[threshold(path=(*FIRST_METRIC[:-1], 6))])
    assert verdict.problem.headline == "F1Score is wrong"
    assert verdict.problem.notes[0].startswith("this affects `F1Score`, `AUC`")


def test_one_metric_needs_no_note():
    (verdict,) = verdicts_of(FAULT)
    assert verdict.problem.notes == ()


def test_each_output_has_its_own_finding():
    verdicts = verdicts_of(FAULT, metrics=[metric("AUC", output="sold"), metric("Recall", output="returned")])
    assert headlines(verdicts) == ["AUC is wrong", "Recall is wrong"]


def test_each_rule_has_its_own_finding():
    assert codes(verdicts_of(FAULT, faulting_metrics("other"))) == ["fault", "other"]


def test_an_error_speaks_before_a_warning():
    assert headlines(verdicts_of(mild_for_auc, metrics=["AUC", compiled("Recall")])) == ["Recall is wrong"]


def test_the_users_metric_speaks_before_a_compiled_one_that_crashes():
    crashes = {compiled("Recall"): "boom"}
    (verdict,) = verdicts_of(FAULT, metrics=[compiled("Recall"), "AUC"], replay={"crashes": crashes})
    assert verdict.problem.headline == "AUC is wrong"
    assert verdict.problem.notes[0] == 'the Evaluator would fail with "boom"'


def test_a_metric_that_crashes_speaks_before_one_that_does_not():
    crashes = {compiled("Recall"): "boom"}
    assert headlines(
        verdicts_of(FAULT, metrics=[compiled("AUC"), compiled("Recall")], replay={"crashes": crashes})
    ) == ["Recall is wrong"]


def test_a_rule_that_never_crashes_quotes_no_crash():
    (verdict,) = verdicts_of(faulting_metrics("fault", never_crashes=True), crash="boom")
    assert verdict.problem.notes == ()


def test_a_compiled_metric_comes_with_the_way_to_switch_it_off():
    (verdict,) = verdicts_of(FAULT, metrics=[compiled("AUC")])
    assert "`options.include_default_metrics`" in verdict.problem.notes[0]


def test_a_headline_is_said_once():
    assert headlines(verdicts_of(finding("fault", problem("a"), problem("b"), problem("a")))) == ["a", "b"]


def test_of_two_repeats_the_one_that_blocks_stays():
    (verdict,) = verdicts_of(finding("fault", problem(severity="warning"), problem()))
    assert verdict.blocks


def test_a_fault_of_both_models_is_the_candidates_with_a_note():
    (verdict,) = verdicts_of(finding("fault", problem(model="baseline"), problem(model="candidate")))
    assert verdict.finding().headline == "it is wrong"
    assert verdict.problem.notes == (BASELINE_NOTE,)


def test_a_fault_of_the_baseline_alone_says_so_in_its_headline():
    (verdict,) = verdicts_of(finding("fault", problem(model="baseline"), problem(model="baseline")))
    assert verdict.finding().headline == "baseline model: it is wrong"
    assert BASELINE_NOTE not in verdict.problem.notes


def test_the_baselines_error_is_not_lost_in_the_candidates_warning():
    (verdict,) = verdicts_of(
        finding("fault", problem(model="candidate", severity="warning"), problem(model="baseline"))
    )
    assert verdict.blocks
    assert verdict.problem.model == "baseline"
