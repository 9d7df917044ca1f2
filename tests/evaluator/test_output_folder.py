"""An output folder never holds a pass that the latest run did not give."""

from pathlib import Path

import pytest

from tests.support.inputs import run_check
from tfx_dtype_guard import Blocked, UsageError, files, require_pass


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "upgrade tfx-dtype-guard"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "[]", "damaged"),
    ],
    ids=["newer", "half-written", "foreign"],
)
def test_a_passing_result_that_cannot_be_read_is_no_pass(tmp_path, change, saying):
    run_check(output=tmp_path)
    require_pass(tmp_path)
    path = tmp_path / "validation_result.json"
    path.write_text(change(path.read_text()))
    with pytest.raises(Blocked, match=saying):
        require_pass(tmp_path)


@pytest.mark.parametrize("killed_at", ["report.html", "validation_result.json"])
def test_an_earlier_pass_does_not_survive_a_run_that_dies_while_writing(tmp_path, monkeypatch, killed_at):
    run_check(output=tmp_path)
    rename = files.os.replace

    def dying(source, target):
        if target.endswith(killed_at) and Path(source).stat().st_size:
            raise KeyboardInterrupt
        rename(source, target)

    monkeypatch.setattr(files.os, "replace", dying)
    with pytest.raises(KeyboardInterrupt):
        run_check(output=tmp_path)
    with pytest.raises(Blocked, match="no result"):
        require_pass(tmp_path)


def test_nor_does_it_survive_a_wrong_call(tmp_path):
    run_check(output=tmp_path)
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(UsageError):
        run_check(model="/no/such/model", output=tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
