"""There is no cluster here: these run what a cluster would start, as local processes."""

import json
import subprocess
import sys
from pathlib import Path

import kfp
import pytest

from pipelines import kubeflow_tfx
from pipelines import penguins as example
from scripts import generate

needs_new_kfp = pytest.mark.skipif(kfp.__version__.startswith("2.5."), reason="needs the kfp of the TFX 1.21 stack")


def compiled(folder, config):
    kubeflow_tfx.compile_to(folder / "spec.json", "image", str(folder), config)
    return json.loads((folder / "spec.json").read_text())["pipelineSpec"]


def output_artifacts(component, folder, first_id):
    declared = component.get("outputDefinitions", {}).get("artifacts", {})
    artifacts = {}
    for number, (key, definition) in enumerate(declared.items(), first_id):
        artifact = {"name": f"artifacts/{number}", "type": definition["artifactType"], "uri": str(folder / key)}
        artifacts[key] = {"artifacts": [artifact]}
    return artifacts


def task_inputs(task, outputs):
    inputs = task.get("inputs", {})
    artifacts = {}
    for key, artifact in inputs.get("artifacts", {}).items():
        source = artifact["taskOutputArtifact"]
        artifacts[key] = outputs[source["producerTask"]][source["outputArtifactKey"]]
    parameters = {key: value["runtimeValue"]["constantValue"] for key, value in inputs.get("parameters", {}).items()}
    return {"artifacts": artifacts, "parameters": parameters}


def run_task(spec, name, folder, outputs):
    """Runs a task's own container command on the executor input that a backend would build."""
    task = spec["root"]["dag"]["tasks"][name]
    component = spec["components"][task["componentRef"]["name"]]
    container = spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]
    reply = folder / "pipeline" / name / "executor_output.json"
    artifacts = output_artifacts(component, reply.parent, first_id=len(outputs) * 10 + 1)
    executor_input = {
        "inputs": task_inputs(task, outputs),
        "outputs": {"artifacts": artifacts, "outputFile": str(reply)},
    }
    template = container["command"][1:] + container["args"]
    words = [json.dumps(executor_input) if word == "{{$}}" else word for word in template]
    run = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    if not run.returncode:
        for key, written in json.loads(reply.read_text()).get("artifacts", {}).items():
            artifacts[key]["artifacts"][0]["metadata"] = written["artifacts"][0].get("metadata", {})
        outputs[name] = artifacts
    return run


def next_task(tasks, succeeded, failed):
    for name, task in tasks.items():
        if name in succeeded or name in failed:
            continue
        if all(upstream in succeeded for upstream in task.get("dependentTasks", ())):
            return name
    return None


def run_tasks(spec, folder, outputs):
    """Starts each task once all that it depends on have succeeded. Returns the failures."""
    failed = {}
    while name := next_task(spec["root"]["dag"]["tasks"], outputs, failed):
        run = run_task(spec, name, folder, outputs)
        if run.returncode:
            failed[name] = run.stderr
    return failed


def test_the_compiled_tasks_block_a_bad_model_and_push_a_good_one(tmp_path):
    example.write_data(tmp_path)
    spec, outputs = compiled(tmp_path, example.BROKEN), {}
    assert all("DtypeGate" in spec["root"]["dag"]["tasks"][name]["dependentTasks"] for name in ("Evaluator", "Pusher"))
    failed = run_tasks(spec, tmp_path, outputs)
    assert list(failed) == ["DtypeGate"], failed
    assert "error[string-label]" in failed["DtypeGate"], failed
    assert "Evaluator" not in outputs
    assert not (tmp_path / "serving").exists()

    del outputs["DtypeGuard"]  # the tasks before it are the same for both configs
    assert run_tasks(compiled(tmp_path, example.MENDED), tmp_path, outputs) == {}
    assert len(list(tmp_path.glob("serving/*/saved_model.pb"))) == 1


@needs_new_kfp
@pytest.mark.parametrize("passes", [False, True], ids=["broken", "mended"])
def test_the_yaml_components_on_kfps_local_runner(penguins, tmp_path, passes):
    (tmp_path / "config").write_text(str(example.MENDED if passes else example.BROKEN))
    words = [penguins.model, penguins.examples, tmp_path / "config", tmp_path / "root"]
    run = subprocess.run(
        [sys.executable, "-m", "pipelines.kubeflow_components", *words],
        capture_output=True,
        text=True,
        cwd=generate.ROOT,
    )
    log = run.stdout + run.stderr
    assert (run.returncode == 0) == passes, log
    assert any(tmp_path.glob("root/*/deploy/deployed")) == passes, log
    if not passes:
        assert "error[string-label]" in log
    for output in ("html_report", "markdown_report"):
        assert ("passed" if passes else "blocked") in next(tmp_path.glob(f"root/*/dtype-check/{output}")).read_text()


@pytest.mark.parametrize(
    "path", [pytest.param(path, marks=[needs_new_kfp] if path.endswith(".yaml") else []) for path in generate.FILES]
)
def test_generated_files_are_current(path):
    assert Path(generate.ROOT, path).read_text() == generate.FILES[path](), "run `make generate`"
