"""There is no cluster here: these compile for Vertex, and run what it would start as local processes."""

import ast
import json
import os
import sys
from importlib import metadata
from pathlib import Path

import pytest
import tensorflow as tf
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from tfx import v1 as tfx

from pipelines import common, kubeflow_tfx
from pipelines import penguins as example
from tests.support.parts import GOOD
from tests.support.vertex_tasks import Backend, container_of
from tfx_dtype_guard import DtypeGate, DtypeGuard, SignatureGen, UsageError, guarded, kubeflow_config, own_wheel
from tfx_dtype_guard.pipeline import shipping_start

RUNNERS = tfx.orchestration.experimental
TFX_COMMAND = list(RUNNERS.KubeflowV2DagRunnerConfig().default_commands)
STOCK_IMAGE = RUNNERS.KubeflowV2DagRunnerConfig().default_image


def compile_nodes(nodes, root, config, beam_arguments=common.BEAM_ARGS):
    pipeline = tfx.dsl.Pipeline("compiled", str(root), components=nodes, beam_pipeline_args=beam_arguments)
    return RUNNERS.KubeflowV2DagRunner(config).run(pipeline, write_out=False)["pipelineSpec"]


def with_every_node_of_ours(folder):
    """The penguins with a rehearsal, a SignatureGen, and a Pusher whose condition reads the guard's result."""
    *upstream, transform, trainer = common.components(str(folder), example.MODULE, example.MENDED, "unused")[:5]
    for node in (transform, trainer):  # no wheel of the module has to be built, or installed
        node.exec_properties["module_file"] = None
    transform.exec_properties["preprocessing_fn"] = "penguins_module.preprocessing_fn"
    trainer.exec_properties["run_fn"] = "penguins_module.run_fn"

    mended = SignatureGen(model=trainer.outputs["model"], transform_graph=transform.outputs["transform_graph"])
    model, examples = mended.outputs["model"], upstream[0].outputs["examples"]
    evaluator = tfx.components.Evaluator(examples=examples, model=model, eval_config=example.MENDED)
    nodes = guarded([*upstream, transform, trainer, mended, evaluator], rehearse=True)
    (guard,) = [node for node in nodes if isinstance(node, DtypeGuard)]
    with tfx.dsl.Cond(guard.outputs["validation_result"].future()[0].custom_property("warnings") == 0):
        destination = tfx.proto.PushDestination(filesystem={"base_directory": str(folder / "serving")})
        blessing = evaluator.outputs["blessing"]
        pusher = tfx.components.Pusher(model=model, model_blessing=blessing, push_destination=destination)
    return guarded([*nodes, pusher])


@pytest.fixture
def own_module(monkeypatch):
    monkeypatch.syspath_prepend(common.MODULES)


def backend_after_training(spec, folder, penguins):
    backend = Backend(folder)
    backend.take_as_done(spec, "CsvExampleGen", examples=penguins.examples)
    backend.take_as_done(spec, "StatisticsGen")
    backend.take_as_done(spec, "SchemaGen", schema=penguins.schema)
    backend.take_as_done(spec, "Transform", transform_graph=penguins.graph, transformed_examples=penguins.transformed)
    backend.take_as_done(spec, "Trainer", model=penguins.model)
    return backend


def test_tasks_without_the_package_block_a_bad_model(penguins, tmp_path):
    kubeflow_tfx.compile_to(tmp_path / "spec.json", str(tmp_path), config=example.BROKEN)
    spec = json.loads((tmp_path / "spec.json").read_text())["pipelineSpec"]
    assert {container_of(spec, name)["image"] for name in spec["root"]["dag"]["tasks"]} == {STOCK_IMAGE}
    assert "--json_serialized_invocation_args" in container_of(spec, "CsvExampleGen")["args"]  # the script reads it

    backend = backend_after_training(spec, tmp_path, penguins)
    failed = backend.run(spec)
    assert list(failed) == ["DtypeGate"], failed
    assert "error[string-label]" in failed["DtypeGate"], failed
    assert not {"Evaluator", "Pusher"} & set(backend.outputs)


def test_tasks_without_the_package_rehearse_mend_and_push_a_good_model(penguins, own_module, tmp_path):
    entry_point = ["env", f"PYTHONPATH={common.MODULES}", *TFX_COMMAND]
    config = kubeflow_config(default_commands=entry_point, use_pipeline_spec_2_1=True)
    spec = compile_nodes(with_every_node_of_ours(tmp_path), tmp_path / "root", config)

    backend = backend_after_training(spec, tmp_path, penguins)
    assert backend.run(spec) == {}
    assert {"DtypeRehearsal", "SignatureGen", "DtypeGuard", "DtypeGate", "Evaluator"} < set(backend.outputs)
    assert len(list(tmp_path.glob("serving/*/saved_model.pb"))) == 1


def test_under_a_map_each_node_has_the_image_of_the_one_that_it_stands_for(own_module, tmp_path):
    images = {"Trainer": "training", "Evaluator": "evaluating", "DtypeGate": "small"}
    spec = compile_nodes(with_every_node_of_ours(tmp_path), tmp_path, kubeflow_config(default_image=images))
    expected = {
        "DtypeRehearsal": "training",
        "SignatureGen": "evaluating",
        "DtypeGuard": "evaluating",
        "DtypeGate": "small",
        "Pusher": STOCK_IMAGE,
    }
    assert {name: container_of(spec, name)["image"] for name in expected} == expected
    assert "DtypeGuard" not in images


def test_each_of_two_guards_has_its_own_evaluators_image(parts):
    parts.evaluator(GOOD, "First")
    parts.evaluator(GOOD, "Second")
    spec = compile_nodes(guarded(parts.nodes), parts.folder, kubeflow_config(default_image={"Second": "mine"}))
    images = [container_of(spec, f"DtypeGuard_{name}")["image"] for name in ("First", "Second")]
    assert images == [STOCK_IMAGE, "mine"]


def test_a_gate_before_a_pusher_alone_has_its_guards_image(parts):
    evaluator = parts.evaluator(GOOD)
    nodes = guarded(parts.nodes)
    (guard,) = [node for node in nodes if isinstance(node, DtypeGuard)]
    pusher = parts.pusher(evaluator)
    gate = DtypeGate(guard.outputs["validation_result"], blocks=[pusher]).with_id("Last")
    spec = compile_nodes([*nodes, gate, pusher], parts.folder, kubeflow_config(default_image={"Evaluator": "mine"}))
    assert container_of(spec, "Last")["image"] == "mine"


@pytest.mark.parametrize(
    ("commands", "before", "after"),
    [
        (None, ["python"], TFX_COMMAND),
        (["/entry.sh", "/venv/python3.10", "x.py"], ["/entry.sh", "/venv/python3.10"], ["/venv/python3.10", "x.py"]),
        (["sh", "-c", 'python x.py "$@"', "sh"], ["python"], ["sh", "-c", 'python x.py "$@"', "sh"]),
    ],
)
def test_the_script_goes_into_the_users_own_commands(commands, before, after):
    wrapped = kubeflow_config("name", "image", commands).default_commands
    script = wrapped[len(before) + 1]
    assert wrapped == [*before, "-c", script, *after]
    assert "$" not in script  # Kubernetes and Vertex fill in $(NAME) and {{$.name}}
    assert kubeflow_config(default_commands=wrapped).default_commands == wrapped


@pytest.mark.parametrize("commands", [[], "python x.py"])
def test_commands_that_cannot_be_started_are_refused(commands):
    with pytest.raises(UsageError, match="default_commands"):
        kubeflow_config(default_commands=commands)


def test_the_wheel_travels_through_a_root_that_is_a_url(parts, monkeypatch):
    parts.evaluator(GOOD)
    spec = compile_nodes(guarded(parts.nodes), "ram://root", kubeflow_config())
    wheel = f"ram://root/_wheels/{own_wheel.file_name()}"
    assert wheel in json.dumps(spec["root"]["dag"]["tasks"]["DtypeGate"])

    commands = []
    monkeypatch.setenv("PYTHONPATH", "")
    monkeypatch.setattr(os, "execvp", lambda _, command: commands.append(command))
    invocation = json.dumps({"inputs": {"parameterValues": {shipping_start.WHEEL_PROPERTY: wheel}}})
    command = [sys.executable, "--json_serialized_invocation_args", invocation]
    shipping_start.main(command)
    assert commands == [command]
    assert os.path.exists(f"{os.environ['PYTHONPATH']}/tfx_dtype_guard/api.py")
    tf.io.gfile.remove(wheel)


def test_with_tfxs_own_config_the_root_is_not_touched_and_the_log_warns(parts, caplog):
    parts.evaluator(GOOD)
    spec = compile_nodes(guarded(parts.nodes), "nowhere://root", RUNNERS.KubeflowV2DagRunnerConfig())
    assert container_of(spec, "DtypeGuard")["command"] == TFX_COMMAND
    assert "kubeflow_config()" in caplog.text


def test_a_root_that_cannot_be_written_stops_the_compiling(parts):
    parts.evaluator(GOOD)
    with pytest.raises(tf.errors.OpError, match="nowhere"):
        compile_nodes(guarded(parts.nodes), "nowhere://root", kubeflow_config())


def test_in_audit_mode_it_does_not(parts, caplog):
    parts.evaluator(GOOD)
    compile_nodes(guarded(parts.nodes, enforce=False), "nowhere://root", kubeflow_config())
    assert "goes on, since enforce=False" in caplog.text


def test_the_guard_can_have_a_runner_of_its_own(parts):
    parts.evaluator(GOOD).with_beam_pipeline_args(["--num_workers=50"])
    nodes = guarded(parts.nodes, beam_pipeline_args=["--runner=DirectRunner"])
    spec = compile_nodes(nodes, parts.folder, kubeflow_config(), ["--runner=DataflowRunner"])
    assert container_of(spec, "DtypeGuard")["args"][-2:] == ["--runner=DataflowRunner", "--runner=DirectRunner"]
    assert container_of(spec, "Evaluator")["args"][-2:] == ["--runner=DataflowRunner", "--num_workers=50"]


def list_requirements(name):
    """All that installing a distribution brings, by the installed ones' metadata."""
    seen, waiting = set(), [(name, "")]
    while waiting:
        name, extra = waiting.pop()
        seen.add((name, extra))
        for requirement in map(Requirement, metadata.requires(name) or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                waiting += {(canonicalize_name(requirement.name), more) for more in ("", *requirement.extras)} - seen
    return {name for name, _ in seen}


def test_the_package_imports_only_what_tfx_brings():
    of_extras = {"onnxruntime", "tf2onnx", "tflite", "tvm"}
    sources = "\n".join(path.read_text() for path in Path(own_wheel.__file__).parent.rglob("*.py"))
    statements = [node for node in ast.walk(ast.parse(sources)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {(getattr(node, "module", None) or node.names[0].name).partition(".")[0] for node in statements}
    modules -= {"tfx_dtype_guard", *sys.stdlib_module_names, *of_extras}

    # Only newer releases of google-auth bring cryptography, and TFX's images pin an older one.
    brought = list_requirements("tfx") - {"cryptography"}
    folders = {path.parts[0] for name in brought for path in metadata.files(name)}
    assert "pydantic" in modules
    assert modules - folders == set()
