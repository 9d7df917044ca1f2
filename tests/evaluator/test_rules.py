"""Each case, through the guard and through the real Evaluator."""

import pytest

from tests.evaluator.cases import CASES
from tests.evaluator.cases.case import Evaluator
from tests.support.configs import config, parse_config
from tests.support.data import ROWS, SCORES
from tests.support.evaluator import evaluate
from tests.support.inputs import check_arguments, run_check
from tests.support.reports import claims_a_crash, codes, only_message
from tfx_dtype_guard import check

FIRST_CASE_OF_CODE = {case.code: case for case in reversed(CASES)}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_one_cause_gives_one_finding(case):
    assert_the_finding_is_as_described(case, run_check(**case.bad))


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(case, marks=() if case is FIRST_CASE_OF_CODE[case.code] else pytest.mark.slow)
        for case in CASES
        if case.suggests_config or case.evaluator is not Evaluator.NOT_RUN
    ],
    ids=str,
)
def test_the_evaluator_bears_the_finding_out(case):
    arguments = check_arguments(**case.bad)
    report = check(**arguments)
    if case.evaluator is not Evaluator.NOT_RUN:
        assert_the_evaluator_agrees(case, report, evaluate(**arguments))
    if case.suggests_config:
        assert_the_suggestion_works(report.suggested_eval_config, arguments)


@pytest.mark.parametrize("case", [case for case in CASES if case.near_miss], ids=str)
def test_the_near_miss_is_clean(case):
    report = run_check(**case.bad | case.near_miss)
    assert not report.findings, report.findings[0].message
    assert report.passed
    assert report.scan_complete
    assert report.examples_checked == ROWS


def test_soft_labels_that_were_rounded_are_no_fault():
    assert codes(run_check(eval_config=config("CategoricalCrossentropy"), data={"y": SCORES.round(2)})) == []


def test_a_warning_can_be_raised_to_an_error():
    assert not run_check(eval_config=config("AUC"), severities={"classes-for-binary": "error"}).passed


def assert_the_finding_is_as_described(case, report):
    message = only_message(report, case.code, case.severity)
    (finding,) = report.findings
    assert report.passed == (case.severity == "warning")
    assert finding.help
    for words in case.says:
        assert words in message
    if case.rows is not None:
        assert finding.rows == case.rows
    assert (report.suggested_eval_config is not None) == case.suggests_config, message


def assert_the_evaluator_agrees(case, report, outcome):
    if case.evaluator is Evaluator.CRASHES:
        assert case.crash_says in outcome.crash
        return
    assert not outcome.crash
    assert not claims_a_crash(report)
    if case.evaluator is not Evaluator.FINISHES:
        assert outcome.blessed == (case.evaluator is Evaluator.BLESSES)


def assert_the_suggestion_works(suggestion, arguments):
    mended = arguments | {"eval_config": parse_config(suggestion)}
    outcome = evaluate(**mended)
    assert not outcome.crash
    assert outcome.blessed == ("threshold {" in suggestion)
    for name, value in outcome.metrics.items():
        if name.endswith(("accuracy", "auc")):
            assert value > 0.9, name
    assert not check(**mended).findings
