"""What every rule must have: a place in RULES, a manual, a case, a near miss, a snapshot and a lasting code."""

import importlib
import pkgutil
from pathlib import Path

import pytest

from tests.unit.builder import evidence
from tests.unit.rules import snapshot
from tests.unit.rules.cases import CASES
from tfx_dtype_guard import rules
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule import Rule

RELEASED_CODES = Path(__file__).parent / "released_codes.txt"


def test_every_rule_has_a_case():
    assert set(RULES) - {case.code for case in CASES} == set()


def test_every_rule_has_a_near_miss_on_which_it_runs():
    tested = {
        case.code
        for case in CASES
        for changes in case.near_misses
        if not RULES[case.code].lacks(evidence(**case.bad | changes))
    }
    assert set(RULES) - tested == set()


def test_every_rule_has_a_snapshot():
    assert [code for code in RULES if not snapshot.path_of(code).exists()] == []


def test_every_rule_starts_its_manual_with_a_summary_on_one_line():
    assert [code for code, rule in RULES.items() if len(rule.summary.splitlines()) != 1] == []


@pytest.mark.parametrize("title", ["Bad: ", "Good: "])
def test_every_rule_shows_an_example(title):
    assert [code for code, rule in RULES.items() if f"\n{title}" not in f"\n{rule.explanation}"] == []


def test_every_rule_that_is_defined_is_in_the_set():
    names = [module.name for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}.")]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    assert {value for value in values if isinstance(value, Rule)} == set(RULES.values())


def test_every_code_that_a_finding_explains_is_a_rule():
    explained = {code for case in CASES for verdict in case.verdicts() for code in verdict.problem.explains}
    assert explained
    assert explained - set(RULES) == set()


def test_no_released_code_has_gone():
    lines = RELEASED_CODES.read_text(encoding="utf-8").splitlines()
    assert {line for line in lines if not line.startswith("#")} - set(RULES) == set()


def test_these_rules_alone_cannot_be_waived():
    """After any of them, some rows or rules are unchecked, and a pass would mean nothing."""
    assert sorted(code for code, rule in RULES.items() if not rule.waivable) == [
        "check-failed",
        "config-rejected",
        "guard-bug",
        "model-unloadable",
        "no-draft",
        "no-examples",
        "not-an-example",
        "rows-not-checked",
        "too-large",
        "unreadable-file",
        "unusable-input",
    ]
