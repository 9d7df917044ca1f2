"""Each case through all the rules: what fires, what doesn't, and what it says."""

import pytest

from tests.unit.builder import evidence
from tests.unit.rules import snapshot
from tests.unit.rules.case import BINARY, REGRESSION, STORED
from tests.unit.rules.cases import CASES
from tfx_dtype_guard.engine.judge import judge

NEAR_MISSES = [
    pytest.param(case, changes, id=f"{case}, with other {' and '.join(changes)}")
    for case in CASES
    for changes in case.near_misses
]
CODES = sorted({case.code for case in CASES})


def headlines(verdicts):
    return [f"{verdict.rule.code}: {verdict.problem.headline}" for verdict in verdicts]


@pytest.mark.parametrize(
    "setup",
    [{}, BINARY, REGRESSION, STORED, {"baseline": {}}, {"complete": False}, {"config_only": True}],
    ids=["classes", "binary", "regression", "stored", "baseline", "sample", "config only"],
)
def test_healthy_evidence_gets_no_finding(setup):
    assert headlines(judge(evidence(**setup), {})) == []


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_case_gets_its_finding_and_no_other(case):
    findings = [(verdict.rule.code, verdict.severity) for verdict in case.verdicts()]
    assert sorted(findings) == sorted([(case.code, case.severity), *case.also.items()])


@pytest.mark.parametrize(("case", "changes"), NEAR_MISSES)
def test_a_near_miss_gets_no_finding(case, changes):
    verdicts = [verdict for verdict in case.verdicts(**changes) if verdict.rule.code not in case.near_also]
    assert headlines(verdicts) == []


@pytest.mark.parametrize("code", CODES)
def test_the_messages_match_their_snapshot(code):
    path = snapshot.path_of(code)
    assert path.exists(), "run `make snapshots`, and review the new file"
    assert snapshot.render(code) == path.read_text(encoding="utf-8"), "if this is meant, run `make snapshots`"


def test_no_snapshot_is_left_without_a_case():
    assert {path.stem for path in snapshot.FOLDER.iterdir()} - set(CODES) == set()
