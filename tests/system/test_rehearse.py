"""rehearse() and its command, on a real Trainer module in a real child process."""

import json
import os
from pathlib import Path

import pytest
from tensorflow_metadata.proto.v0.schema_pb2 import Schema

from tests.support.commands import run_cli
from tests.support.configs import config
from tests.support.data import COLUMNS
from tests.support.examples import write_examples
from tests.support.exporting import echo
from tests.support.reports import codes
from tfx_dtype_guard import Blocked, UsageError, load_report, rehearse, require_pass
from tfx_dtype_guard.report.text import text

MODULE = Path(__file__).with_name("rehearsed") / "toy_trainer.py"


@pytest.fixture
def arguments(tmp_path):
    return {
        "trainer_module": MODULE,
        "train_examples": write_examples(COLUMNS, split="train"),
        "custom_config": {"notes": str(tmp_path / "notes")},
        "examples": write_examples(COLUMNS),
        "eval_config": config(),
        "output": tmp_path / "result",
    }


def test_a_crash_in_the_export_blocks_with_its_own_traceback(arguments, tmp_path):
    arguments["custom_config"] |= {"crashes": True, "keras": 3}
    model = echo(3)
    report = rehearse(**arguments, hyperparameters={"values": {"units": 4}}, base_model=model, trainer_schema=Schema())

    (finding,) = report.findings
    assert (finding.code, finding.headline) == ("trainer-crashes", "the Trainer crashes: KeyError: 'q'")
    assert finding.snippet[-2].startswith(f'File "{MODULE}", line ')
    assert finding.snippet[-1].strip().startswith('return {"outputs": model(')
    assert not report.passed
    assert load_report(arguments["output"]) == report

    note = json.loads((tmp_path / "notes").read_text())
    assert (note["rehearsing"], note["steps"], note["has_schema"]) == (True, [1, 1, 1], True)
    assert note["hyperparameters"] == {"values": {"units": 4}}
    assert "saved_model.pb" in note["base_model"]
    assert not os.path.exists(os.path.dirname(note["export"]))


@pytest.mark.slow
def test_a_sound_trainer_passes_and_its_pass_opens_no_gate(arguments, monkeypatch):
    monkeypatch.syspath_prepend(MODULE.parent)
    report = rehearse(**arguments | {"trainer_module": None, "run_fn": "toy_trainer.run_fn"})
    assert (report.passed, report.findings, report.examples_checked) == (True, (), 120)
    with pytest.raises(Blocked, match="rehearsal"):
        require_pass(arguments["output"])


@pytest.mark.slow
def test_a_schedule_that_needs_many_steps_gets_them_and_still_runs_one(arguments, tmp_path):
    arguments["custom_config"] |= {"decays": True}
    report = rehearse(**arguments)
    assert (report.passed, report.findings) == (True, ())
    assert json.loads((tmp_path / "notes").read_text())["steps"] == [10_000, 10_000, 1]


def test_running_out_of_time_is_a_warning_unless_the_user_says_otherwise(arguments):
    arguments["custom_config"] |= {"sleeps": 600}
    report = rehearse(**arguments, rehearsal_seconds=1)
    assert (report.passed, codes(report), report.examples_checked) == (True, ["rehearsal-timeout"], 0)
    assert "this rehearsal checked nothing" in text(report)
    assert not rehearse(**arguments, rehearsal_seconds=1, severities={"rehearsal-timeout": "error"}).passed


@pytest.mark.parametrize(
    ("wrong", "saying"),
    [
        ({"trainer_module": None}, "either trainer_module or run_fn"),
        ({"run_fn": "a.run_fn"}, "either trainer_module or run_fn"),
        ({"trainer_module": "absent.py"}, "trainer_module: there is nothing at"),
        ({"trainer_module": None, "run_fn": "__main__.run_fn"}, "another process can import"),
        ({"train_examples": "absent"}, "train_examples: there is nothing at"),
        ({"examples": "absent"}, "^examples: there is nothing at"),
        ({"custom_config": "{"}, "custom_config: expected a dict that JSON can hold"),
        ({"custom_config": [1]}, "custom_config: expected a dict, not list"),
        ({"hyperparameters": "absent"}, "hyperparameters: there is nothing at"),
        ({"rehearsal_seconds": 0}, "rehearsal_seconds: expected a whole number"),
    ],
)
def test_a_wrong_call_is_refused_before_the_trainer_runs(arguments, tmp_path, wrong, saying):
    with pytest.raises(UsageError, match=saying):
        rehearse(**arguments | wrong)
    assert not (tmp_path / "notes").exists()


def test_it_takes_no_model(arguments):
    with pytest.raises(TypeError, match="model"):
        rehearse(**arguments, model="model")


@pytest.mark.slow
def test_the_command_finds_a_fault_of_the_config(arguments, tmp_path):
    (tmp_path / "config").write_text(str(config(label="name")))
    run = run_cli(
        "rehearse",
        f"--trainer-module={MODULE}",
        f"--train-examples={arguments['train_examples']}/Split-train/*.gz",
        f"--custom-config={json.dumps(arguments['custom_config'])}",
        f"--examples={arguments['examples']}",
        f"--eval-config={tmp_path}/config",
        "--format=json",
    )
    assert (run.returncode, run.stderr) == (1, "")
    assert [finding["code"] for finding in json.loads(run.stdout)["findings"]] == ["string-label"]
