"""The phases of a check: when it stops early, what it asks for, and what passes."""

from dataclasses import dataclass, field, replace

import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import IDS, MISSING, NAMES, PRICES, starting_with
from tests.unit.builder.pieces import failure, metric, other_label
from tests.unit.engine.made_up import codes, config, fields_of, finding, verdict, verdicts_of
from tfx_dtype_guard.engine.run import follow_up, is_settled, passes
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.failure import FailureKind

RAISES = failure(FailureKind.RAISES)
ONE_BAD_ID = {"labels": starting_with([7], IDS)}


@dataclass(frozen=True)
class FakeInspection:
    """Hands out evidence that was built beforehand, and notes what it is asked for."""

    evidence: Evidence
    later: Evidence  # with the full scan and the label candidates
    asked: list = field(default_factory=list)

    def with_full_scan(self):
        self.asked.append("full scan")
        return replace(self, evidence=replace(self.evidence, scan=self.later.scan))

    def with_label_candidates(self):
        self.asked.append("label candidates")
        return replace(self, evidence=replace(self.evidence, label_candidates=self.later.label_candidates))

    def trial(self, other_config):
        self.asked.append("trial")
        return evidence(complete=False)


def inspecting(sample, all_rows=None):
    """Each argument holds keywords of the builder. By default the other rows are like the sample."""
    first_look = evidence(**sample, complete=False, parts={"label_candidates": None})
    return FakeInspection(first_look, later=evidence(**(all_rows or sample)))


@pytest.mark.parametrize(
    ("sample", "all_rows", "severities", "asked", "found"),
    [
        pytest.param({}, None, {}, ["full scan"], [], id="healthy"),
        pytest.param(
            {"labels": NAMES}, None, {}, ["label candidates"], ["string-label"], id="the sample proves an error"
        ),
        pytest.param(
            {"labels": NAMES},
            None,
            {"string-label": "ignore"},
            ["label candidates", "full scan"],
            ["string-label"],
            id="that error is waived",
        ),
        pytest.param(
            ONE_BAD_ID,
            None,
            {},
            ["label candidates", "full scan"],
            ["class-id-out-of-range"],
            id="an error whose rows are worth counting",
        ),
        pytest.param(
            {},
            ONE_BAD_ID,
            {},
            ["full scan", "label candidates"],
            ["class-id-out-of-range"],
            id="only a later row is bad",
        ),
    ],
)
def test_each_phase_is_asked_for_only_where_it_helps(sample, all_rows, severities, asked, found):
    inspection = inspecting(sample, all_rows)
    _, advice = follow_up(inspection, config(), severities)
    assert inspection.asked == asked
    assert codes(advice.verdicts) == found


def test_the_evidence_of_the_last_phase_is_returned():
    final, _ = follow_up(inspecting({}), config(), {})
    assert final.full_scan is not None


@pytest.mark.parametrize(
    ("days", "asked"),
    [(PRICES, ["full scan"]), (PRICES[::-1], ["label candidates", "full scan"])],
    ids=["both follow it", "one does not"],
)
def test_outputs_whose_labels_might_be_crossed_get_the_search_with_no_finding(days, asked):
    metrics = [metric("MeanSquaredError", output=output) for output in ("price", "days")]
    inspection = inspecting({"metrics": metrics, "labels": PRICES, "predictions": {"price": PRICES, "days": days}})
    follow_up(inspection, config(), {})
    assert inspection.asked == asked


def test_the_decision_to_stop_rests_on_the_code_that_the_candidates_give():
    """Without them the code would be label-not-found, which is not waived."""
    in_layer = other_label("y", IDS, function="tft_layer")
    inspection = inspecting(
        {"labels": MISSING, "label_key": "y", "model": {"layers": ("tft_layer",)}, "other_labels": [in_layer]}
    )
    _, advice = follow_up(inspection, config(), {"preprocessing-not-called": "ignore"})
    assert codes(advice.verdicts) == ["preprocessing-not-called"]
    assert inspection.asked == ["label candidates", "full scan"]


def test_an_edit_is_tried_on_the_inspection_and_then_suggested():
    inspection = inspecting({"labels": NAMES, "other_labels": [other_label("label_id", IDS)]})
    _, advice = follow_up(inspection, config(model_specs=[{"label_key": "label"}]), {})
    assert inspection.asked == ["label candidates", "trial"]
    assert fields_of(advice.config) == {"model_specs": [{"label_key": "label_id"}]}


@pytest.mark.parametrize(
    ("severities", "settled"), [({}, True), ({"fault": "warning"}, False), ({"fault": "ignore"}, False)]
)
def test_a_fault_that_the_sample_proves_settles_the_check_if_it_blocks(severities, settled):
    verdicts = verdicts_of(finding("fault", proved_by_sample=True), severities=severities)
    assert is_settled(evidence(), verdicts) == settled


@pytest.mark.parametrize(
    ("keywords", "settled"),
    [
        pytest.param({}, False, id="no row fails"),
        pytest.param({"failures": RAISES}, False, id="some fail"),
        pytest.param({"failures": RAISES, "predictions": None}, True, id="all fail"),
        pytest.param({"failures": RAISES, "scan": {"skipped": 1}}, True, id="too many to locate"),
        pytest.param({"predictions": None}, False, id="none fails, and none is scored"),
        pytest.param({"config_only": True}, False, id="no scan"),
    ],
)
def test_another_error_settles_it_only_where_rows_fail_wholesale(keywords, settled):
    assert is_settled(evidence(**keywords), [verdict()]) == settled


def test_failing_rows_settle_nothing_without_an_error():
    assert not is_settled(evidence(failures=RAISES, predictions=None), [verdict(asked="ignore")])


@pytest.mark.parametrize(("asked", "passed"), [(None, False), ("warning", True), ("ignore", True)])
def test_a_check_passes_unless_a_verdict_blocks(asked, passed):
    assert passes(evidence(), [verdict(severity="warning"), verdict(asked=asked)]) == passed


@pytest.mark.parametrize(
    ("keywords", "passed"),
    [({"config_only": True}, False), ({"scan": {"rows": 0}}, False), ({"scan": {"rows": 1}}, True)],
)
def test_a_pass_takes_at_least_one_row(keywords, passed):
    assert passes(evidence(**keywords), []) == passed


@pytest.mark.parametrize("keywords", [{"complete": False}, {"scan": {"skipped": 1}}], ids=["unread", "skipped"])
def test_a_check_that_left_rows_out_does_not_pass(keywords):
    assert not passes(evidence(**keywords), [])
