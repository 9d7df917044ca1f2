"""The user's severities, and the order of the verdicts."""

import pytest

from tests.unit.engine.made_up import codes, finding, problem, verdict, verdicts_of
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.rules import verify_severities


@pytest.mark.parametrize(
    ("own", "asked", "severity", "blocks", "waived"),
    [
        ("error", None, "error", True, False),
        ("error", "error", "error", True, False),
        ("error", "warning", "warning", False, False),
        ("error", "ignore", "error", False, True),
        ("warning", None, "warning", False, False),
        ("warning", "error", "error", True, False),
        ("warning", "ignore", "warning", False, True),
    ],
)
def test_the_user_has_the_last_word(own, asked, severity, blocks, waived):
    weighed = verdict(severity=own, asked=asked)
    assert weighed.severity == severity
    assert weighed.blocks == blocks
    assert weighed.waived == waived
    assert weighed.own_severity == own


@pytest.mark.parametrize(("severities", "severity"), [({}, "warning"), ({"fault": "error"}, "error")])
def test_a_problems_severity_beats_its_rules_but_not_the_users(severities, severity):
    (weighed,) = verdicts_of(finding("fault", problem(severity="warning")), severities=severities)
    assert weighed.severity == severity


def test_a_severity_reaches_only_its_own_rule():
    verdicts = verdicts_of(finding("a"), finding("b"), severities={"a": "ignore"})
    assert codes(verdict for verdict in verdicts if verdict.blocks) == ["b"]


@pytest.mark.parametrize("asked", ["warning", "ignore"])
def test_an_unwaivable_rule_still_blocks_and_says_so(asked):
    (weighed,) = verdicts_of(finding("fault", waivable=False), severities={"fault": asked})
    assert weighed.blocks
    assert weighed.problem.notes == ("`severities` cannot lower this rule",)


def test_an_unwaivable_rule_takes_error_without_a_note():
    (weighed,) = verdicts_of(finding("fault", waivable=False), severities={"fault": "error"})
    assert weighed.problem.notes == ()


@pytest.mark.parametrize(
    ("severities", "says"),
    [
        ({"label-order": "error", "string-lable": "error"}, "there is no rule `string-lable`"),
        (
            {"label-order": "ignore", "label-scale": "warning", "string-label": "off"},
            "`string-label` must be .* not 'off'",
        ),
    ],
)
def test_an_unknown_code_or_severity_is_refused(severities, says):
    with pytest.raises(UsageError, match=says):
        verify_severities(severities)


def test_what_blocks_comes_first_then_what_the_sample_proves_then_the_sets_order():
    verdicts = verdicts_of(
        finding("warning", severity="warning"),
        finding("proved-warning", severity="warning", proved_by_sample=True),
        finding("error-z"),
        finding("error-a"),
        finding("proved-error", proved_by_sample=True),
    )
    assert codes(verdicts) == ["proved-error", "error-z", "error-a", "proved-warning", "warning"]


def test_the_order_follows_the_users_severities():
    verdicts = verdicts_of(
        finding("waived"), finding("raised", severity="warning"), severities={"waived": "ignore", "raised": "error"}
    )
    assert codes(verdicts) == ["raised", "waived"]
