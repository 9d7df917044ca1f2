"""The plain KFP components: on KFP's own executor, as compiled, and in a pipeline on `kfp.local`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from kfp import compiler, dsl
from kfp.components import load_component_from_file
from kfp.dsl.executor import Executor
from kfp.dsl.types import artifact_types

from component_specs import components
from component_specs.guard import add_guard
from pipelines import penguins as example
from tests.support.configs import config
from tests.support.data import COLUMNS, ROWS
from tests.support.examples import write_examples
from tests.support.folders import REPOSITORY
from tests.support.kfp_runs import needs_new_kfp, outputs
from tests.support.reports import codes
from tfx_dtype_guard import Blocked, UsageError, __version__, load_report

STORED = str(config(model_spec='prediction_key: "p"'))
STORED_BROKEN = str(config(label="name", model_spec='prediction_key: "p"'))
CHECK_OUTPUTS = ("validation_result", "html_report", "markdown_report")


def describe(uris):
    kind = {"schemaTitle": "system.Artifact"}
    return {name: {"artifacts": [{"name": name, "uri": str(uri), "type": kind}]} for name, uri in uris.items()}


def execute(component, folder, artifacts, parameters, output_names=()):
    """Runs a component as its container does, on the input that a back end would build. Returns its reply."""
    reply = folder / f"{component.name}.json"
    task = {
        "inputs": {"artifacts": describe(artifacts), "parameterValues": parameters},
        "outputs": {"artifacts": describe({name: folder / name for name in output_names}), "outputFile": str(reply)},
    }
    Executor(task, component.python_func).execute()
    return json.loads(reply.read_text())


def run_check(folder, artifacts, **parameters):
    """Returns the result's metadata."""
    reply = execute(components.dtype_check, folder, artifacts, parameters, CHECK_OUTPUTS)
    return reply["artifacts"]["validation_result"]["artifacts"][0]["metadata"]


def run_gate(folder, **parameters):
    reply = execute(components.dtype_gate, folder, {"validation_result": folder / "validation_result"}, parameters)
    return reply["parameterValues"]["Output"]


@pytest.fixture(scope="module")
def stored():
    return {"examples": write_examples(COLUMNS)}


def test_stored_predictions_need_no_model(stored, tmp_path):
    assert run_check(tmp_path, stored, eval_config=STORED) == {"passed": 1, "examples_checked": ROWS}
    assert run_gate(tmp_path) is True


def test_every_input_is_read_where_the_launcher_downloads_it(penguins, tmp_path, monkeypatch):
    """A default cluster's URIs start with minio://, which only KFP's launcher can read."""
    bucket = tmp_path / "minio/bucket"
    bucket.mkdir(parents=True)
    monkeypatch.setattr(artifact_types, "_MINIO_LOCAL_MOUNT_PREFIX", f"{bucket.parent}/")
    folders = {"model": penguins.model, "baseline_model": penguins.model, "examples": penguins.examples}
    for name, folder in (folders | {"transform_graph": penguins.graph, "schema": penguins.schema}).items():
        (bucket / name).symlink_to(folder)
    (bucket / "eval_config_file").write_text(str(example.MENDED))
    (bucket / "module_file").write_text(f"open({str(tmp_path / 'imported')!r}, 'w').close()")

    run_check(tmp_path, {path.name: f"minio://bucket/{path.name}" for path in bucket.iterdir()})

    report = load_report(tmp_path / "validation_result")
    assert report.passed, report.findings
    assert (tmp_path / "imported").exists()
    for path in bucket.iterdir():
        assert Path(report.inputs[path.name.replace("config_file", "config")]).is_relative_to(path)


def test_a_finding_fails_the_gate_only_if_it_is_enforced(stored, tmp_path, capsys):
    assert run_check(tmp_path, stored, eval_config=STORED_BROKEN)["passed"] == 0
    assert codes(load_report(tmp_path / "validation_result")) == ["string-label"]
    capsys.readouterr()
    assert run_gate(tmp_path, enforce=False) is False
    assert "error[string-label]" in capsys.readouterr().out
    with pytest.raises(Blocked, match="string-label"):
        run_gate(tmp_path)


@pytest.mark.parametrize(
    ("artifacts", "parameters", "saying"),
    [
        ({}, {"eval_config": "model_specz {}"}, "line 1"),
        ({}, {}, "give either eval_config"),
        ({"eval_config_file": __file__}, {"eval_config": STORED}, "give either eval_config"),
        ({"model": "no/such"}, {"eval_config": STORED}, "nothing at no/such"),
        ({}, {"eval_config": STORED, "max_predictions": -1}, "at least 1"),
    ],
    ids=["a damaged config", "no config", "two configs", "a lost artifact", "a wrong option"],
)
def test_a_check_that_cannot_run_fails_only_if_it_is_enforced(stored, tmp_path, artifacts, parameters, saying):
    with pytest.raises(UsageError, match=saying):
        run_check(tmp_path, stored | artifacts, **parameters)
    assert run_check(tmp_path, stored | artifacts, **parameters, enforce=False)["passed"] == 0
    report = load_report(tmp_path / "validation_result")
    assert codes(report) == ["check-failed"]
    assert saying in report.findings[0].message
    assert "check-failed" in (tmp_path / "html_report").read_text()
    assert run_gate(tmp_path, enforce=False) is False
    with pytest.raises(Blocked):
        run_gate(tmp_path)


def test_an_audit_survives_an_output_that_cannot_be_written(stored, tmp_path):
    (tmp_path / "validation_result").write_text("a file, in the folder's place")
    assert run_check(tmp_path, stored, eval_config=STORED, enforce=False)["passed"] == 0
    assert run_gate(tmp_path, enforce=False) is False


def test_an_audit_survives_a_module_that_exits(stored, tmp_path):
    (tmp_path / "module").write_text("raise SystemExit(3)")
    artifacts = stored | {"module_file": tmp_path / "module"}
    assert run_check(tmp_path, artifacts, eval_config=STORED, enforce=False)["passed"] == 0


def test_an_audit_survives_an_image_without_the_package(stored, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tfx_dtype_guard", None)
    assert run_check(tmp_path, stored, eval_config=STORED, enforce=False)["passed"] == 0
    assert run_gate(tmp_path, enforce=False) is False


@dsl.component(base_image="python:3.11")
def train(model: dsl.Output[dsl.Model], examples: dsl.Output[dsl.Dataset], other: dsl.Output[dsl.Artifact]):
    """Only compiled, for the types of its outputs."""


def wire_to_training():
    made = train().outputs
    others = dict.fromkeys(("transform_graph", "schema", "module_file", "eval_config_file"), made["other"])
    return {"model": made["model"], "baseline_model": made["model"], "examples": made["examples"], **others}


def compile_spec(function, folder):
    compiler.Compiler().compile(dsl.pipeline(function), str(folder / "spec.yaml"))
    return yaml.safe_load((folder / "spec.yaml").read_text())


def test_each_artifact_of_the_yaml_takes_an_upstream_output(tmp_path):
    dtype_check = load_component_from_file(str(REPOSITORY / "component_specs/dtype_check.yaml"))

    def wired():
        dtype_check(**wire_to_training())

    spec = compile_spec(wired, tmp_path)
    declared = spec["components"]["comp-dtype-check"]["inputDefinitions"]["artifacts"]
    given = spec["root"]["dag"]["tasks"]["dtype-check"]["inputs"]["artifacts"]
    producers = {name: source["taskOutputArtifact"]["producerTask"] for name, source in given.items()}
    assert producers == dict.fromkeys(declared, "train")
    assert [name for name, artifact in declared.items() if not artifact.get("isOptional")] == ["examples"]
    assert f"release {__version__}" in str(spec["deploymentSpec"]["executors"]["exec-dtype-check"])


@pytest.mark.parametrize(
    ("image", "cached"), [("guard:latest", False), ("guard:0.1.0", False), (f"guard@sha256:{'0' * 64}", True)]
)
def test_verdicts_are_cached_only_for_an_image_that_cannot_change(tmp_path, image, cached):
    def wired(enforce: bool):
        add_guard(image=image, enforce=enforce, **wire_to_training() | {"schema": None})

    spec = compile_spec(wired, tmp_path)
    for name in ("dtype-check", "dtype-gate"):
        task = spec["root"]["dag"]["tasks"][name]
        assert task["cachingOptions"].get("enableCache", False) == cached
        assert task["inputs"]["parameters"]["enforce"] == {"componentInputParameter": "enforce"}
        assert spec["deploymentSpec"]["executors"][f"exec-{name}"]["container"]["image"] == image


@needs_new_kfp
@pytest.mark.parametrize("passes", [False, True], ids=["broken", "mended"])
def test_the_example_pipeline_on_kfps_local_runner(penguins, tmp_path, passes):
    root = tmp_path / "root"
    (tmp_path / "config").write_text(str(example.MENDED if passes else example.BROKEN))
    words = [penguins.model, penguins.examples, tmp_path / "config", root]
    run = subprocess.run(
        [sys.executable, "-m", "pipelines.kubeflow_components", *words], capture_output=True, text=True, cwd=REPOSITORY
    )
    log = run.stdout + run.stderr
    assert (run.returncode == 0) == passes, log
    assert bool(outputs(root, "deploy", "deployed")) == passes, log
    assert ("error[string-label]" in log) != passes
    for name in ("html_report", "markdown_report"):
        (page,) = outputs(root, "dtype-check", name)
        assert f"guard: {'passed' if passes else 'blocked'}" in page.read_text()
