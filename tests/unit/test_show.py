"""`show` on several results and on pipeline roots."""

import json
import os
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from tfx_dtype_guard import Blocked, Finding, Report, cli, require_pass
from tfx_dtype_guard.report import folder


def store(path, *findings, **more):
    findings = [Finding(code=code, severity=severity, headline="seen") for severity, code in findings]
    passed = all(finding.severity == "warning" for finding in findings)
    folder.save(Report(passed=passed, examples_checked=9, scan_complete=True, findings=findings, **more), str(path))


def show(*words):
    return CliRunner().invoke(cli.main, ["show", *words])


@pytest.fixture(autouse=True)
def roots(tmp_path, monkeypatch):
    """One root as the local runners lay it out, and one as Vertex does."""
    monkeypatch.chdir(tmp_path)
    twice = [("error", "string-label"), ("error", "string-label")]
    store("local/DtypeGuard/validation_result/10", checked_at="2027-01-02T00:00:00Z")
    store("local/DtypeGuard/validation_result/9", *twice, checked_at="2027-01-01T00:00:00Z")
    store("vertex/123/run/DtypeGuard_-45/validation_result", ("warning", "label-order"), ("error", "string-label"))


def test_roots_give_a_line_for_each_result_and_the_counts_by_code():
    run = show("local", "vertex")
    assert run.exit_code == 1
    assert run.output.splitlines() == [
        "local/DtypeGuard/validation_result/9: blocked: 2 errors; checked all 9 examples; string-label",
        "local/DtypeGuard/validation_result/10: passed: no findings; checked all 9 examples",
        "vertex/123/run/DtypeGuard_-45/validation_result: blocked: 1 error, 1 warning; checked all 9 examples; "
        "label-order, string-label",
        "",
        "    2  error[string-label]",
        "    1  warning[label-order]",
        "",
        "3 results: 1 passed, 2 blocked",
    ]


def test_a_result_counts_once_however_it_is_reached():
    os.symlink("..", "local/loop")
    result = "local/DtypeGuard/validation_result/9"
    run = show(".", "local", f"{result}/", f"{result}/{folder.RESULT}")
    assert run.output.endswith("3 results: 1 passed, 2 blocked\n")


def test_passes_exit_0_and_a_rehearsals_is_named():
    store("rehearsed", rehearsal=True)
    run = show("local/DtypeGuard/validation_result/10", "rehearsed")
    assert run.exit_code == 0
    assert "rehearsed: rehearsal passed" in run.output


def test_a_rehearsals_pass_opens_only_the_gate_before_training():
    store("rehearsed", rehearsal=True)
    require_pass("rehearsed", before_training=True)
    with pytest.raises(Blocked, match="a rehearsal's result"):
        require_pass("rehearsed")


def test_what_cannot_be_read_exits_2_and_hides_no_other_result(tmp_path):
    (tmp_path / "local/DtypeGuard/validation_result/10" / folder.RESULT).write_text("{")
    run = show("local", "no\x1bwhere")
    assert run.exit_code == 2
    assert "validation_result/10: unreadable" in run.output
    assert "no\\x1bwhere: unreadable: there is no result" in run.output
    assert run.output.endswith("1 result: 0 passed, 1 blocked; 2 unreadable\n")


def test_json_and_junit_hold_every_result():
    shown = json.loads(show("local", "vertex", "nowhere", "--format=json").output)
    assert [Report(**result).passed for result in shown["results"].values()] == [False, True, False]
    assert shown["codes"][0] == {"code": "string-label", "severity": "error", "results": 2}
    assert list(shown["unreadable"]) == ["nowhere"]
    suites = ElementTree.fromstring(show("local", "nowhere", "--format=junit").output)
    assert [(suite.get("failures"), suite.get("errors")) for suite in suites] == [("2", "0"), ("0", "0"), ("0", "1")]
