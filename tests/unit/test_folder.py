"""A result's folder: only a whole, readable, passing result opens a gate."""

import pytest

from tfx_dtype_guard import Blocked, Finding, Report, UsageError, load_report, require_pass
from tfx_dtype_guard.report import folder

PASSED = Report(passed=True, examples_checked=3, scan_complete=True)
FINDING = Finding(code="string-label", severity="error", headline="`y` holds strings")
BLOCKED = Report(passed=False, examples_checked=3, scan_complete=True, findings=(FINDING,))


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


def test_clearing_refuses_a_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match="cannot write to the output folder"):
        folder.clear(str(tmp_path / "file" / "result"))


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
