"""The wheel of the package, and the script that unpacks it for a task."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tfx_dtype_guard import own_wheel
from tfx_dtype_guard.pipeline import shipping_start
from tfx_dtype_guard.pipeline.shipping_start import WHEEL_PROPERTY

PACKAGE = Path(own_wheel.__file__).parent
BARE_PYTHON = [sys.executable, "-S"]  # with no site-packages
PRINT_RELEASE = "from tfx_dtype_guard import own_wheel; print(own_wheel.release_version())"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    path = str(tmp_path_factory.mktemp("wheels") / own_wheel.file_name())
    own_wheel.write(path)
    return path


def start(inputs, folder, task=PRINT_RELEASE, **environment):
    command = [*BARE_PYTHON, "-c", task, "--json_serialized_invocation_args", json.dumps({"inputs": inputs})]
    script = Path(shipping_start.__file__).read_text()
    return subprocess.run(
        [*BARE_PYTHON, "-c", script, *command],
        cwd=folder,
        env={"TMPDIR": str(folder), **environment},
        capture_output=True,
        text=True,
    )


def in_schema_2_0(**parameters):
    kinds = {str: "stringValue", int: "intValue"}
    return {"parameters": {name: {kinds[type(value)]: str(value)} for name, value in parameters.items()}}


def in_schema_2_1(**parameters):
    return {"parameterValues": parameters}


def in_an_input(**metadata):
    return {"artifacts": {"none": {}, "result": {"artifacts": [{"uri": "a"}, {"uri": "b", "metadata": metadata}]}}}


def test_the_wheel_holds_every_file_that_runs_and_requires_nothing(wheel):
    own_files = {path for path in PACKAGE.rglob("*.*") if path.suffix not in (".pyc", ".typed")}
    with zipfile.ZipFile(wheel) as archive:
        assert {PACKAGE.parent / name for name in archive.namelist() if ".dist-info/" not in name} == own_files
        (metadata,) = [archive.read(name) for name in archive.namelist() if name.endswith("/METADATA")]
    assert b"Requires" not in metadata


@pytest.mark.parametrize(
    ("edited", "is_the_same"),
    [("rules/__init__.py", False), ("report/report.html.jinja", False), ("rules/new.py", False), (".#api.py", True)],
)
def test_the_release_follows_the_sources(edited, is_the_same, tmp_path):
    shutil.copytree(PACKAGE, tmp_path / PACKAGE.name, ignore=shutil.ignore_patterns("__pycache__"))
    with open(tmp_path / PACKAGE.name / edited, "a") as source:
        source.write("\n")
    release = subprocess.check_output([*BARE_PYTHON, "-c", PRINT_RELEASE], cwd=tmp_path, env={}, text=True).strip()
    assert (release == own_wheel.release_version()) == is_the_same


@pytest.mark.parametrize("describe", [in_schema_2_0, in_schema_2_1, in_an_input])
def test_a_task_runs_the_shipped_release_and_not_its_images(describe, wheel, tmp_path):
    installed = tmp_path / "installed"
    (installed / PACKAGE.name).mkdir(parents=True)
    (installed / PACKAGE.name / "__init__.py").write_text("raise SystemExit('an older release')")
    (installed / "users_module.py").touch()
    task = f"import users_module; {PRINT_RELEASE}"
    run = start(describe(**{WHEEL_PROPERTY: wheel}), tmp_path, task, PYTHONPATH=str(installed))
    assert run.stdout.strip() == own_wheel.release_version(), run.stderr


def test_another_components_task_is_left_as_it_is(tmp_path):
    task = "import os; assert 'PYTHONPATH' not in os.environ; raise SystemExit(7)"
    assert start(in_schema_2_1(enforce=0), tmp_path, task).returncode == 7


@pytest.mark.parametrize("describe", [in_schema_2_0, in_schema_2_1])
@pytest.mark.parametrize("enforce", [0, 1])
@pytest.mark.parametrize("trouble", ["no wheel", "a crash"])
def test_trouble_fails_a_task_only_if_it_enforces(trouble, enforce, describe, wheel, tmp_path):
    path, task = (str(tmp_path / "gone.whl"), "") if trouble == "no wheel" else (wheel, "raise SystemExit(3)")
    run = start(describe(enforce=enforce, **{WHEEL_PROPERTY: path}), tmp_path, task)
    assert bool(run.returncode) == bool(enforce)
    assert ("The run goes on" in run.stderr) != bool(enforce)
