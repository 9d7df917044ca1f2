"""A result's folder: only a whole, readable, passing result opens a gate."""

import json

import pytest

from tfx_dtype_guard import Blocked, Finding, Report, UsageError, load_report, require_pass
from tfx_dtype_guard.report import folder

PASSED = Report(passed=True, examples_checked=3, scan_complete=True)
FINDING = Finding(code="string-label", severity="error", headline="`y` holds strings")
BLOCKED = Report(passed=False, examples_checked=3, scan_complete=True, findings=(FINDING,))
WARNED = PASSED.model_copy(update={"findings": (FINDING.model_copy(update={"severity": "warning"}),)})


def list_names(path):
    return sorted(child.name for child in path.iterdir())


def test_saving_makes_the_folder_and_three_files(tmp_path):
    folder.save(PASSED, str(tmp_path / "new"))
    assert list_names(tmp_path / "new") == ["report.html", "report.md", "validation_result.json"]


@pytest.mark.parametrize("name", ["", folder.RESULT], ids=["folder", "file"])
def test_a_saved_report_loads_as_it_was(tmp_path, name):
    folder.save(BLOCKED, str(tmp_path))
    assert load_report(tmp_path / name) == BLOCKED


def test_clearing_removes_a_result_and_nothing_else(tmp_path):
    folder.save(PASSED, str(tmp_path))
    (tmp_path / "mine.txt").touch()
    folder.clear(str(tmp_path))
    assert list_names(tmp_path) == ["mine.txt"]


@pytest.mark.parametrize("report", [PASSED, BLOCKED, WARNED], ids=["passed", "blocked", "warned"])
@pytest.mark.parametrize("kept_bytes", [0, 9, 200, None])
def test_a_result_that_was_cut_short_is_cleared(tmp_path, report, kept_bytes):
    folder.save(report, str(tmp_path))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:kept_bytes])
    (tmp_path / "report.html.0123abcd.partial").write_text("<!doc")
    folder.clear(str(tmp_path))
    assert list_names(tmp_path) == []


@pytest.mark.parametrize("version", [1, 2])
def test_a_result_in_another_layout_is_cleared(tmp_path, version):
    (tmp_path / folder.RESULT).write_text(json.dumps(PASSED.model_dump() | {"format_version": version}, sort_keys=True))
    folder.clear(str(tmp_path))
    assert list_names(tmp_path) == []


def test_saving_spares_a_file_that_came_during_the_check(tmp_path):
    (tmp_path / "report.md").write_text("mine")
    with pytest.raises(UsageError, match="would be overwritten"):
        folder.save(PASSED, str(tmp_path))
    assert (tmp_path / "report.md").read_text() == "mine"


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot write to the output folder"):
        folder.reserve(str(tmp_path / "file" / "result"))


def test_a_pass_opens_the_gate_until_a_block_replaces_it(tmp_path):
    folder.save(PASSED, str(tmp_path))
    require_pass(tmp_path)
    folder.save(BLOCKED, str(tmp_path))
    with pytest.raises(Blocked, match=r"(?s)error\[string-label\].*report: .*report\.html"):
        require_pass(tmp_path)


def test_no_result_is_no_pass(tmp_path):
    with pytest.raises(Blocked, match="unchecked: there is no result"):
        require_pass(tmp_path)


@pytest.mark.parametrize(
    ("content", "saying"),
    [
        ("", "damaged"),
        ("[]", "damaged"),
        ('{"passed": true}', "damaged"),
        ('{"format_version": 1, "passed": true}', "damaged"),
        ('{"format_version": 2, "passed": true}', "upgrade tfx-dtype-guard"),
    ],
)
def test_a_result_that_cannot_be_read_is_no_pass(tmp_path, content, saying):
    (tmp_path / folder.RESULT).write_text(content)
    with pytest.raises(Blocked, match=saying):
        require_pass(tmp_path)
