"""The command line: exit codes, output, start-up and limits."""

import json
import os
import pty
import resource
import sys
from xml.etree import ElementTree

import pytest

from benchmarks.building import records
from pipelines.penguins import BROKEN, MENDED
from tests.support import models
from tests.support.commands import COMMAND, check_command, run_cli
from tests.support.configs import config
from tests.support.data import COLUMNS, RECORDS
from tests.support.examples import write_examples
from tests.support.exporting import echo
from tests.support.folders import STORED_V1
from tfx_dtype_guard import load_report
from tfx_dtype_guard.rules import RULES


def test_a_block_exits_1_with_no_noise_and_show_repeats_it(penguins, tmp_path):
    run = run_cli(
        *check_command(
            tmp_path,
            BROKEN,
            model=penguins.model,
            examples=penguins.examples,
            transform_graph=penguins.graph,
            output=tmp_path / "out",
        )
    )
    assert run.returncode == 1
    assert run.stderr == ""
    assert run.stdout.startswith("error[string-label]: `species` holds strings")
    assert load_report(tmp_path / "out").models[0].type == "tf_generic"
    shown = run_cli("show", tmp_path / "out")
    assert shown.returncode == 1
    assert shown.stdout == run.stdout
    suite = ElementTree.fromstring(run_cli("show", tmp_path / "out", "--format=junit").stdout)
    assert suite.get("failures") == "1"
    assert suite.find("testcase").get("name") == "string-label"


def test_a_pass_exits_0_with_json_on_stdout_and_progress_on_a_terminal(penguins, tmp_path):
    screen, terminal = pty.openpty()
    run = run_cli(
        *check_command(tmp_path, MENDED, model=penguins.model, examples=penguins.examples, format="json"),
        stderr=terminal,
    )
    result = json.loads(run.stdout)
    assert run.returncode == 0
    assert result["passed"] is True
    assert f"{result['examples_checked']} rows" in os.read(screen, 9999).decode()


@pytest.mark.parametrize(
    "words",
    [
        pytest.param(["check", "--model=/no/such\x1b[0m", "--examples=.", "--eval-config=x"], id="no such model"),
        pytest.param(["check", "--examples=.", "--eval-config=x", "--target=tflite"], id="target without a signature"),
        pytest.param(["show", "docs"], id="no result to show"),
        pytest.param(["explain", "string-lable"], id="no such rule"),
    ],
)
def test_where_it_cannot_run_it_exits_2_with_one_message(words):
    run = run_cli(*words)
    assert run.returncode == 2
    assert run.stdout == ""
    assert run.stderr.count("Error: ") == 1
    assert "\x1b" not in run.stderr


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        pytest.param(["--help"], "explain", id="help"),
        pytest.param(["rules"], max(RULES), id="rules"),
        pytest.param(["explain", "string-label"], "Good:", id="explain"),
        pytest.param(["show", STORED_V1], "blocked", id="show"),
        pytest.param(["show", STORED_V1.parent], "1 blocked", id="show a root"),
    ],
)
def test_the_quick_commands_import_no_framework(words, saying):
    run = run_cli(*words, command=[sys.executable, "-X", "importtime", *COMMAND[1:]])
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert saying in run.stdout
    assert "click" in imported
    assert not imported & {"tensorflow", "tfx", "apache_beam"}


def test_past_the_limits_it_refuses_under_a_cap_on_memory_and_time(tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
        resource.setrlimit(resource.RLIMIT_CPU, (90, 90))

    huge = write_examples([records({"s": [0.5], "photo": [b"x" * (257 << 20)]})[0], *records(COLUMNS)])
    run = run_cli(
        *check_command(tmp_path, config("ExampleCount"), model=models.wide(20_000_001), examples=huge, format="json"),
        preexec_fn=cap,
    )
    findings = json.loads(run.stdout)["findings"]
    assert run.returncode == 1
    assert {finding["code"] for finding in findings} == {"too-large"}


def test_a_record_that_is_no_example_is_in_no_log_of_tensorflow(tmp_path):
    """The other tests silence that log, and this process does not."""
    examples = write_examples([*RECORDS, b'{"patient": "Zoe Secret"}'])
    run = run_cli(*check_command(tmp_path, config(), model=echo(3), examples=examples), "--verbose")
    assert "error[not-an-example]" in run.stdout
    assert ".cc:" in run.stderr
    assert "Secret" not in run.stdout + run.stderr
