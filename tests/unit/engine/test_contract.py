"""What a rule declares, and what the engine does about it."""

import dataclasses
from types import SimpleNamespace

import pytest

from tests.unit.builder import evidence
from tests.unit.builder.pieces import metric
from tests.unit.engine.made_up import codes, faulting_metrics, finding, problem, verdicts_of
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule import metric_rule, rule
from tfx_dtype_guard.rules.core.rule_set import RuleSet


@rule("counts-rows")
def counts_rows(plan: Plan, scan: Scan, replay: Replay | None):
    """It counts the rows.

    Bad: none.
    Good: some.
    """
    yield problem(f"{len(plan.metrics)} metric, {scan.rows} rows, {'a' if replay else 'no'} replay")


def test_a_rule_gets_the_parts_that_its_parameters_name():
    (verdict,) = verdicts_of(counts_rows)
    assert verdict.problem.headline == "1 metric, 200 rows, a replay"


def test_a_rule_runs_without_an_optional_part():
    (verdict,) = verdicts_of(counts_rows, parts={"replay": None})
    assert verdict.problem.headline == "1 metric, 200 rows, no replay"


def test_a_rule_does_not_run_without_a_required_part():
    assert verdicts_of(counts_rows, parts={"scan": None}) == []


def test_an_empty_part_is_still_there():
    assert codes(verdicts_of(rule("reads-targets")(lambda targets: [problem()]), parts={"targets": ()})) == [
        "reads-targets"
    ]


def test_the_docstring_is_the_manual():
    assert counts_rows.summary == "It counts the rows."
    assert counts_rows.explanation == "Bad: none.\nGood: some."


@pytest.mark.parametrize("part", Part)
def test_every_part_can_be_read(part):
    assert evidence(graph_outputs=["label_xf"]).part(part) is not None


def test_a_parameter_that_is_no_part_raises():
    with pytest.raises(TypeError, match="`scann`, which is no part of Evidence"):
        rule("typo")(lambda scann: [])


def test_a_metric_rules_parameter_that_is_no_part_raises():
    with pytest.raises(TypeError, match="`scann`, which is no part of Evidence"):
        metric_rule("typo")(lambda inputs, scann: None)


@pytest.mark.parametrize(
    ("reads", "keywords", "runs"),
    [
        (Part.PLAN, {"config_only": True}, True),
        (Part.SCAN, {"config_only": True}, False),
        (Part.SCAN, {"complete": False}, True),
        (Part.FULL_SCAN, {"complete": False}, False),
        (Part.FULL_SCAN, {"scan": {"skipped": 1}}, False),
        (Part.FULL_SCAN, {}, True),
    ],
)
def test_a_metric_rule_runs_only_with_what_it_reads(reads, keywords, runs):
    assert bool(verdicts_of(faulting_metrics("fault", reads=reads), **keywords)) == runs


def test_a_metric_rule_gets_further_parts_after_its_inputs():
    reads_replay = metric_rule("fault")(lambda inputs, replay: problem(f"{inputs.name}: {len(replay.crashes)} crash"))
    (verdict,) = verdicts_of(reads_replay, metrics=["AUC"], crash="boom")
    assert verdict.problem.headline == "AUC: 1 crash"
    assert verdicts_of(reads_replay, parts={"replay": None}) == []


def test_the_engine_says_where_a_metric_rules_problem_is():
    own_fact = metric_rule("fault")(lambda inputs: problem(facts={"seen": "this"}))
    (verdict,) = verdicts_of(own_fact, metrics=[metric("AUC", output="sold")])
    assert verdict.problem.model == "candidate"
    assert verdict.problem.output == "sold"
    assert list(verdict.problem.facts) == ["config", "label", "prediction", "seen"]


@pytest.mark.parametrize(
    ("crash", "never_crashes", "models"), [("", False, []), ("boom", False, ["baseline"]), ("boom", True, [])]
)
def test_the_baseline_is_judged_only_for_what_could_explain_its_crash(crash, never_crashes, models):
    only_auc = metric_rule("fault", never_crashes=never_crashes)(
        lambda inputs: problem() if inputs.name == "AUC" else None
    )
    verdicts = verdicts_of(only_auc, baseline={"metrics": ["AUC"], "crash": crash})
    assert [verdict.problem.model for verdict in verdicts] == models


def test_two_rules_with_one_code_raise():
    with pytest.raises(ValueError, match="two rules have the code `twice`"):
        RuleSet([finding("twice"), finding("twice")])


def test_a_set_takes_the_rules_of_its_modules_in_order():
    modules = [SimpleNamespace(second=finding("b"), helper=len), SimpleNamespace(first=finding("a"))]
    assert list(RuleSet.of_modules(modules)) == ["b", "a"]


def test_the_set_takes_no_new_rule():
    with pytest.raises(TypeError):
        RULES["new"] = finding("new")


def test_the_set_loses_no_rule():
    with pytest.raises(TypeError):
        del RULES["guard-bug"]


def test_a_rule_cannot_be_changed():
    with pytest.raises(dataclasses.FrozenInstanceError):
        counts_rows.severity = "warning"


def test_an_unknown_code_gets_the_nearest():
    with pytest.raises(UsageError, match="there is no rule `string-lable`; the nearest is `string-label`"):
        RULES.named("string-lable")


@rule("buggy", "warning")
def buggy(scan: Scan):
    yield problem()
    raise KeyError("a private value")


def test_an_exception_in_a_rule_becomes_guard_bug_and_the_other_rules_still_run():
    assert codes(verdicts_of(buggy, finding("later"), RULES["guard-bug"])) == ["guard-bug", "later"]


def test_guard_bug_gives_the_exceptions_place_but_not_its_text():
    (verdict,) = verdicts_of(buggy, RULES["guard-bug"])
    assert "the rule `buggy` raised KeyError at test_contract.py:" in verdict.problem.headline
    assert "private" not in str(verdict.finding())


def test_guard_bug_blocks_whatever_the_severities():
    (verdict,) = verdicts_of(buggy, RULES["guard-bug"], severities={"buggy": "ignore", "guard-bug": "ignore"})
    assert verdict.blocks


def test_guard_bug_runs_last_so_that_it_sees_every_exception():
    assert list(RULES)[-1] == "guard-bug"
