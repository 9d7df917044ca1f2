"""What the report says that a check could not look at."""

import pytest

from tests.unit.builder import evidence
from tests.unit.builder.assemble import FILES
from tests.unit.builder.pieces import failure, slicing
from tests.unit.rules.case import STORED
from tfx_dtype_guard.engine.not_checked import not_checked, rules_not_run
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.rules.core.rule_set import RuleSet

MADE_UP = RuleSet(
    [
        rule("reads-plan")(lambda plan: []),
        rule("reads-replay")(lambda replay: []),
        rule("reads-both")(lambda replay, full_scan: []),
    ]
)


def lines(keywords, passed=False, **options):
    request = CheckRequest(examples="examples", files=FILES, config=b"", **options)
    return list(not_checked(request, evidence(**keywords), passed=passed))


def test_no_rule_is_listed_where_every_part_came():
    assert list(rules_not_run(evidence(), MADE_UP)) == []


def test_one_rule_is_listed_with_the_part_that_it_lacked():
    assert list(rules_not_run(evidence(complete=False), MADE_UP)) == [
        "`reads-both`: this rule needs a scan of every example"
    ]


def test_several_rules_share_a_line():
    assert list(rules_not_run(evidence(config_only=True), MADE_UP)) == [
        "`reads-both` and `reads-replay`: these rules need a scan of every example, a run of the metrics"
    ]


@pytest.mark.parametrize(
    "keywords", [{}, STORED, {"baseline": {}}], ids=["a model", "stored predictions", "a baseline"]
)
def test_a_healthy_complete_check_leaves_nothing_out(keywords):
    """It needs no TransformGraph, and never searches for other labels."""
    assert lines(keywords | {"parts": {"transform_graph": None, "label_candidates": None}}, passed=True) == []


def test_a_pass_names_the_rules_that_did_not_run():
    assert "`metric-crashes`" in lines({"parts": {"replay": None}}, passed=True)[-1]


def test_a_block_does_not_since_the_user_has_its_error_to_mend_first():
    assert lines({"complete": False}) == ["the other examples: the sample already shows an error"]


@pytest.mark.parametrize(
    ("keywords", "line"),
    [
        ({"complete": False}, "the other examples: the sample already shows an error"),
        ({"config_only": True}, "the examples: an error was found first"),
        ({"scan": {"skipped": 1200}}, "1,200 examples in failing batches"),
        ({"failures": failure(FailureKind.UNREADABLE_FILE)}, "the rest of each damaged file"),
        ({"predictions": None}, "the metrics: the model gave no predictions"),
        ({"parts": {"replay": None}}, "the metrics: a fault keeps them from running"),
        (
            {"predictions": None, "model": {"type": ModelType.JS}},
            "the predictions of a tf_js model: TFMA would download a program to compute them",
        ),
        ({"metrics": ["Rouge", "Bleu", "AUC"]}, "`Bleu` and `Rouge`: checked for crashes only"),
        ({"plan": {"computed_slices": (slicing(sql=True),)}}, "the SQL in `slice_keys_sql`"),
        ({"export_run": {"not_checked": ("skew: no function to compare",)}}, "skew: no function to compare"),
    ],
)
def test_what_was_left_out_is_named(keywords, line):
    assert lines(keywords)[0] == line


def test_sql_that_tfx_drops_is_a_finding_instead():
    assert lines({"plan": {"computed_slices": (slicing(sql=True),), "sql_works": False}}) == []


@pytest.mark.parametrize(("model", "reason"), [("model", "the model did not run"), (None, "there is no model")])
def test_a_target_that_was_never_tried_is_named(model, reason):
    said = lines({"parts": {"targets": None}}, model=model, targets={"onnx": "predict"})
    assert said[0] == f"the onnx target: {reason}"
