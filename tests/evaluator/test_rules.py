import re

import pytest

from tests.support import cases
from tests.support.configs import parse_config
from tests.support.evaluator import evaluate
from tests.support.folders import REPOSITORY
from tests.support.reports import claims_a_crash
from tfx_dtype_guard import check
from tfx_dtype_guard.rules import RULES

each_case = pytest.mark.parametrize("case", cases.CASES, ids=lambda case: case.code)


@each_case
def test_one_cause_gives_one_finding_that_the_evaluator_bears_out(case):
    arguments = cases.arguments(**case.bad)
    report = check(**arguments)
    assert [(each.code, each.severity) for each in report.findings] == [(case.code, case.severity)], report.findings
    (finding,) = report.findings
    assert report.passed == (case.severity == "warning")
    assert finding.help and all(words in finding.message for words in case.says), finding.message
    assert case.rows in (None, finding.rows)
    assert (report.suggested_eval_config is not None) == case.fix, finding.message

    if case.evaluator:
        outcome = evaluate(**arguments)
        assert bool(outcome.crash) == (case.evaluator == "crashes"), outcome.crash
        assert case.evaluator in ("crashes", "finishes") or outcome.blessed == (case.evaluator == "blesses")
        assert outcome.crash or not claims_a_crash(report)
    if case.fix:
        mended = arguments | {"eval_config": parse_config(report.suggested_eval_config)}
        outcome = evaluate(**mended)
        assert not outcome.crash
        assert outcome.blessed == ("threshold {" in report.suggested_eval_config)
        assert all(value > 0.9 for name, value in outcome.metrics.items() if name.endswith(("accuracy", "auc")))
        assert not check(**mended).findings


@pytest.mark.parametrize("case", [case for case in cases.CASES if case.near], ids=lambda case: case.code)
def test_the_near_miss_is_clean(case):
    report = check(**cases.arguments(**case.bad | case.near))
    assert not report.findings, report.findings[0].message
    assert report.passed and report.scan_complete and report.examples_checked == cases.N


def test_every_rule_is_fired_by_some_test():
    tests = "".join(path.read_text() for path in REPOSITORY.glob("tests/*/*.py"))
    assert [code for code in RULES if f'"{code}"' not in tests] == []


def test_every_rule_documents_a_bad_and_a_good_example():
    assert [code for code, rule in RULES.items() if not re.search(r"\n\nBad: .*\nGood: ", rule.explanation, re.S)] == []
