"""`output` loses nothing of the user's, and keeps no pass after a wrong call. No call here loads a model."""

import contextlib
from pathlib import Path

import pytest
from click.testing import CliRunner

from tfx_dtype_guard import Report, UsageError, check, cli
from tfx_dtype_guard.options import Options
from tfx_dtype_guard.output_place import verify_output_place
from tfx_dtype_guard.report import folder

PASSED = Report(passed=True, examples_checked=3, scan_complete=True)
INPUTS = {
    "examples": "examples",
    "eval_config": "config",
    "model": "model",
    "baseline_model": "baseline",
    "transform_graph": "graph",
    "schema": "schema",
}
FILES = (
    "config",
    "examples/Split-eval/a.gz",
    "model/Format-Serving/saved_model.pb",
    "exports/7/saved_model.pb",
    "graph/transform_fn/saved_model.pb",
    "schema/schema.pbtxt",
    "loose/a.gz",
)


@pytest.fixture(autouse=True)
def among_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for path in map(Path, FILES):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("the user's")
    Path("baseline").mkdir()
    Path("baseline/Format-Serving").symlink_to(tmp_path / "exports/7")
    Path("to-model").symlink_to("model")
    Path("exports/to-loose").symlink_to(tmp_path / "loose")


def read_everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("output", "changes", "saying"),
    [
        ("", {}, "expected a folder's path"),
        (7, {}, "expected a folder's path"),
        ("examples", {}, "`examples`"),
        ("examples/Split-eval/", {}, "`examples`"),
        ("loose/../examples/new/result", {}, "`examples`"),
        ("loose", {"examples": ["examples", "loose"]}, "`examples`"),
        ("model/Format-Serving", {}, "`model`"),
        ("to-model/result", {}, "`model`"),
        ("model", {"model": "to-model"}, "`model`"),
        ("exports/7", {}, "`baseline_model`"),
        ("graph", {}, "`transform_graph`"),
        ("schema", {}, "`schema`"),
        ("schema", {"schema": "schema/schema.pbtxt"}, "folder of a schema"),
        ("examples/Split-eval", {"examples": "examples/Split-eval/a.gz"}, "folder of a split"),
        ("loose", {"examples": "loose/*"}, "match the pattern"),
        (".", {"examples": "*"}, "match the pattern"),
        ("loose2", {"examples": "loose*/*"}, "match the pattern"),
        ("loose", {"examples": "exports/to-*/*"}, "match the pattern"),
    ],
)
def test_a_place_that_is_refused_stays_as_it_was(output, changes, saying):
    Path("report.md").write_text("mine")
    before = read_everything()
    with pytest.raises(UsageError, match=f"output: .*{saying}"):
        check(**INPUTS | changes, output=output)
    assert read_everything() == before


@pytest.mark.parametrize(
    ("output", "examples"),
    [
        (".", "examples"),
        ("examples-result", "examples"),
        ("loose", "loose/*.gz"),
        ("loose", "loose/a.gz"),
        ("loose/result", "loose/*"),
    ],
)
def test_a_place_beside_the_inputs_is_taken(output, examples):
    assert verify_output_place(Options(**INPUTS | {"examples": examples}, output=output)) is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("report.md", "# Dtype guard: my notes"),
        ("report.md", "# Dtype guard: blocked runs of March\n"),
        ("report.html", '<!doctype html>\n<html lang="en">\n<p>mine'),
        ("validation_result.json", '{\n  "format_version": 1,\n  "passed": true\n}'),
        ("validation_result.json", "not JSON"),
    ],
)
@pytest.mark.parametrize(("model", "saying"), [("model", "would be overwritten"), ("absent", "there is nothing")])
def test_a_file_of_the_users_is_all_that_is_left_of_a_pass(name, content, model, saying):
    folder.save(PASSED, "result")
    Path("result", name).write_text(content)
    with pytest.raises(UsageError, match=saying):
        check(**INPUTS | {"model": model}, output="result")
    assert {path.name: path.read_text() for path in Path("result").iterdir()} == {name: content}


@pytest.mark.parametrize(
    "arguments",
    [INPUTS | {"modle": "model"}, INPUTS | {"severities": {"nothing": "ignore"}}, {"model": "model"}],
    ids=["unknown keyword", "bad option", "missing keyword"],
)
def test_no_pass_outlives_a_wrong_call(arguments):
    folder.save(PASSED, "result")
    with contextlib.suppress(TypeError, UsageError):
        check(**arguments, output="result")
    assert list(Path("result").iterdir()) == []


@pytest.mark.parametrize(
    ("command", "is_kept"),
    [
        ("check --modle model --output result", False),
        ("check --output=result", False),
        ("check --examples examples --eval-config config --target tflite --output result", False),
        ("check --examples examples --eval-config config --format yaml --output result", False),
        ("check --verbose=yes --output result --model", False),
        ("--verbose check --output result", False),
        ("check --output", True),
        ("check --output result --help", True),
        ("show result --output result", True),
    ],
)
def test_no_pass_outlives_a_mistyped_check(command, is_kept):
    folder.save(PASSED, "result")
    run = CliRunner().invoke(cli.main, command)
    assert run.exit_code == (0 if "--help" in command else 2)
    assert Path("result", folder.RESULT).exists() == is_kept
