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


def run_task(spec, name, folder, outputs):
    """Runs a task's own container command on the executor input that a backend would build."""
    task = spec["root"]["dag"]["tasks"][name]
    component = spec["components"][task["componentRef"]["name"]]
    container = spec["deploymentSpec"]["executors"][component["executorLabel"]]["container"]
    given, reply = task.get("inputs", {}), folder / "pipeline" / name / "executor_output.json"
    sources = {key: each["taskOutputArtifact"] for key, each in given.get("artifacts", {}).items()}
    declared = component.get("outputDefinitions", {}).get("artifacts", {})
    made = {
        key: {
            "artifacts": [
                {
                    "name": f"artifacts/{len(outputs) * 10 + i + 1}",
                    "type": each["artifactType"],
                    "uri": str(reply.parent / key),
                }
            ]
        }
        for i, (key, each) in enumerate(declared.items())
    }
    executor_input = {
        "inputs": {
            "artifacts": {
                key: outputs[each["producerTask"]][each["outputArtifactKey"]] for key, each in sources.items()
            },
            "parameters": {
                key: each["runtimeValue"]["constantValue"] for key, each in given.get("parameters", {}).items()
            },
        },
        "outputs": {"artifacts": made, "outputFile": str(reply)},
    }
    words = [
        json.dumps(executor_input) if word == "{{$}}" else word for word in container["command"][1:] + container["args"]
    ]
    run = subprocess.run([sys.executable, *words], capture_output=True, text=True)
    if not run.returncode:
        for key, each in json.loads(reply.read_text()).get("artifacts", {}).items():
            made[key]["artifacts"][0]["metadata"] = each["artifacts"][0].get("metadata", {})
        outputs[name] = made
    return run


def run_tasks(spec, folder, outputs):
    """Starts each task once all that it depends on have succeeded. Returns the failures."""
    tasks, failed = spec["root"]["dag"]["tasks"], {}
    while ready := [
        n for n in tasks if n not in (*outputs, *failed) and set(tasks[n].get("dependentTasks", ())) <= set(outputs)
    ]:
        if (run := run_task(spec, ready[0], folder, outputs)).returncode:
            failed[ready[0]] = run.stderr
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
@pytest.mark.parametrize("passes", [False, True])
def test_the_yaml_components_on_kfps_local_runner(penguins, tmp_path, passes):
    (tmp_path / "config").write_text(str(example.MENDED if passes else example.BROKEN))
    words = [penguins.model, penguins.examples, tmp_path / "config", tmp_path / "root"]
    run = subprocess.run(
        [sys.executable, "-m", "pipelines.kubeflow_components", *words],
        capture_output=True,
        text=True,
        cwd=generate.ROOT,
    )
    assert (run.returncode == 0) == any(tmp_path.glob("root/*/deploy/deployed")), run.stdout + run.stderr
    assert passes == any(tmp_path.glob("root/*/deploy/deployed")), run.stdout + run.stderr
    assert passes or "error[string-label]" in run.stdout + run.stderr
    for output in ("html_report", "markdown_report"):
        assert ("passed" if passes else "blocked") in next(tmp_path.glob(f"root/*/dtype-check/{output}")).read_text()


@pytest.mark.parametrize(
    "path", [pytest.param(path, marks=[needs_new_kfp] * path.endswith(".yaml")) for path in generate.FILES]
)
def test_generated_files_are_current(path):
    assert Path(generate.ROOT, path).read_text() == generate.FILES[path](), "run `make generate`"
