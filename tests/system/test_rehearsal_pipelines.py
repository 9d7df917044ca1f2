"""guarded(rehearse=True): where its nodes stand, and what they do in real runs."""

import json
import shutil
from pathlib import Path

import pytest
from tfx import v1 as tfx
from tfx.dsl.compiler import compiler
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec

from pipelines import tags
from tests.support.data import COLUMNS
from tests.support.examples import write_examples
from tests.support.mlmd import Metadata
from tests.support.parts import BAD, GOOD, TYPES
from tests.support.reports import codes
from tfx_dtype_guard import Blocked, guarded, kubeflow_config, load_report
from tfx_dtype_guard.pipeline import gate

MODULE = str(Path(__file__).with_name("rehearsed") / "toy_trainer.py")
VertexTrainer = tfx.extensions.google_cloud_ai_platform.Trainer


def train_examples(parts):
    if not hasattr(parts, "train_examples"):
        folder = write_examples(COLUMNS, split="train")
        shutil.copytree(f"{folder}/Split-train", f"{folder}/Split-eval")
        splits = {"split_names": '["train", "eval"]'}
        parts.train_examples = parts.imported("train_examples", folder, TYPES.Examples, properties=splits)
    return parts.train_examples


def add_trainer(parts, name=None, kind=tfx.components.Trainer, config=None, **more):
    arguments = {
        "examples": train_examples(parts),
        "module_file": MODULE,
        "train_args": tfx.proto.TrainArgs(num_steps=60),
        "custom_config": {"notes": str(parts.folder / "notes"), **(config or {})},
    }
    return parts.add(kind(**arguments | more), name)


def add_evaluated_trainer(parts, eval_config=GOOD, **more):
    trainer = add_trainer(parts, **more)
    evaluator = parts.evaluator(eval_config, model=trainer.outputs["model"])
    parts.pusher(evaluator, model=trainer.outputs["model"])
    return trainer


def read_notes(parts):
    return [json.loads(line) for line in (parts.folder / "notes").read_text().splitlines()]


def read_reports(folder):
    return [load_report(result.uri) for result in Metadata(folder).results()]


def rehearsals(nodes):
    return {node.id: node for node in nodes if node.id.startswith("DtypeRehearsal")}


def upstream_ids(node):
    return {upstream.id for upstream in node.upstream_nodes}


def test_a_healthy_pipeline_rehearses_once_and_pushes(parts):
    (parts.folder / "tuned").mkdir()
    (parts.folder / "tuned" / "best_hyperparameters.txt").write_text('{"values": {"units": 4}}')
    tuned = parts.imported("tuned", str(parts.folder / "tuned"), TYPES.HyperParameters)
    shutil.copytree(parts.uris["model"], parts.folder / "base" / "Format-Serving")
    base = parts.imported("base", str(parts.folder / "base"), TYPES.Model)
    steps = tfx.proto.TrainArgs(num_steps=60, splits=["eval"])
    add_evaluated_trainer(parts, hyperparameters=tuned, base_model=base, train_args=steps)
    parts.run(rehearse=True, cache=True)

    assert parts.pushed == ["model"]
    rehearsal, training = read_notes(parts)
    assert (rehearsal.pop("rehearsing"), rehearsal.pop("steps")) == (True, [1, 1, 1])
    assert (training.pop("rehearsing"), training.pop("steps")) == (False, [60, None, 60])
    assert not Path(rehearsal.pop("export")).parent.parent.exists()
    export = training.pop("export")
    assert rehearsal == training
    assert rehearsal["hyperparameters"] and rehearsal["base_model"]

    models = Metadata(parts.folder).store.get_artifacts_by_type("Model")
    assert {model.uri for model in models} == {
        parts.uris["model"],
        str(parts.folder / "base"),
        str(Path(export).parent),
    }
    assert [(report.rehearsal, report.passed, codes(report)) for report in read_reports(parts.folder)] == [
        (True, True, []),
        (False, True, []),
    ]


def test_it_is_off_by_default(parts):
    add_evaluated_trainer(parts)
    assert rehearsals(guarded(parts.nodes)) == {}


def test_each_trainer_waits_for_its_own_rehearsal_and_no_training(parts):
    first, second = (add_trainer(parts, name).outputs["model"] for name in ("first", "second"))
    parts.evaluator(GOOD, "of_first", model=first, baseline_model=second)
    parts.evaluator(GOOD, "of_second", model=second, baseline_model=parts.model)
    nodes = {node.id: node for node in parts.pipeline(rehearse=True).components}

    for name in ("first", "second"):
        assert upstream_ids(nodes[name]) == {"train_examples", f"RehearsalGate_{name}"}
    assert upstream_ids(nodes["DtypeRehearsal_first"]) == {"train_examples", "examples"}
    assert upstream_ids(nodes["DtypeRehearsal_second"]) == {"train_examples", "examples", "model"}


def test_a_second_call_adds_nothing_and_changes_the_settings(parts):
    add_evaluated_trainer(parts)
    once = guarded(parts.nodes, rehearse=True)
    assert guarded(once, rehearse=True, rehearsal_seconds=7) == once
    nodes = {node.id: node for node in guarded(once, enforce=False, severities={"string-label": "warning"})}

    properties = nodes["DtypeRehearsal"].exec_properties
    assert (properties["rehearsal_seconds"], properties["severities"]) == (7, '{"string-label": "warning"}')
    assert (properties["enforce"], nodes["RehearsalGate"].exec_properties["enforce"]) == (0, 0)


def examples_after_training(parts):
    model = add_trainer(parts).outputs["model"]
    inferrer = tfx.components.BulkInferrer(parts.examples, model, output_example_spec={"output_columns_spec": [{}]})
    parts.evaluator(GOOD, model=model, examples=parts.add(inferrer).outputs["output_examples"])


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda parts: parts.evaluator(GOOD), "comes from no Trainer"),
        (lambda parts: add_evaluated_trainer(parts, module_file=None, run_fn="__main__.run_fn"), "cannot import"),
        (
            lambda parts: add_evaluated_trainer(parts, custom_executor_spec=ExecutorClassSpec(gate.Executor)),
            "an executor of its own",
        ),
        (examples_after_training, "`examples` may not exist before Trainer"),
    ],
)
def test_what_cannot_be_rehearsed_is_logged_and_still_guarded(parts, caplog, build, reason):
    build(parts)
    nodes = parts.pipeline(rehearse=True).components
    assert rehearsals(nodes) == {}
    assert "DtypeGate" in {node.id for node in nodes}
    assert reason in caplog.text


def test_a_trainer_that_a_cond_skips_is_not_rehearsed(parts):
    with parts.when(False):
        add_evaluated_trainer(parts, BAD, module_file=None, run_fn="absent.run_fn")
    parts.run(rehearse=True)
    assert parts.states("DtypeRehearsal") == parts.states("RehearsalGate") == []


def test_the_config_of_an_evaluator_that_a_cond_skips_stops_no_training(parts, monkeypatch):
    monkeypatch.syspath_prepend(Path(MODULE).parent)
    trainer = add_trainer(parts, module_file=None, run_fn="toy_trainer.run_fn")
    with parts.when(False):
        parts.evaluator(BAD, model=trainer.outputs["model"])
    parts.run(rehearse=True)
    assert [note["rehearsing"] for note in read_notes(parts)] == [False]


def with_runtime_parameters(parts):
    parameter = tfx.dsl.experimental.RuntimeParameter
    add_evaluated_trainer(
        parts,
        module_file=parameter("module", str, MODULE),
        train_args=parameter("steps", str, '{"num_steps": 60}'),
        custom_config=parameter("config", str, json.dumps({"notes": str(parts.folder / "notes")})),
    )


def test_it_compiles_for_kubeflow_with_runtime_parameters_and_the_trainers_image(parts):
    with_runtime_parameters(parts)
    images = {"default_image": "stock", "Trainer": "for-training"}
    runner = tfx.orchestration.experimental.KubeflowV2DagRunner(kubeflow_config(default_image=images))
    spec = runner.run(parts.pipeline(rehearse=True), write_out=False)["pipelineSpec"]

    tasks = spec["root"]["dag"]["tasks"]
    assert "RehearsalGate" in tasks["Trainer"]["dependentTasks"]
    assert tasks["RehearsalGate"]["dependentTasks"] == ["DtypeRehearsal"]
    rehearsed = tasks["DtypeRehearsal"]["inputs"]["parameters"]
    for name in ("module_file", "train_args", "custom_config"):
        assert rehearsed[name] == tasks["Trainer"]["inputs"]["parameters"][name]
    assert spec["deploymentSpec"]["executors"]["DtypeRehearsal_executor"]["container"]["image"] == "for-training"


@pytest.mark.slow
def test_runtime_parameters_reach_the_rehearsal_and_its_pass_is_cached(parts, monkeypatch):
    monkeypatch.syspath_prepend(Path(MODULE).parent)  # TFX packs no neighbours of a module that it learns so late
    with_runtime_parameters(parts)
    compiled = compiler.Compiler().compile(parts.pipeline(rehearse=True, cache=True))
    for _ in range(2):
        tfx.orchestration.LocalDagRunner().run_with_ir(type(compiled).FromString(compiled.SerializeToString()))
    assert parts.states("DtypeRehearsal") == parts.states("Trainer") == ["COMPLETE", "CACHED"]
    assert [note["steps"][0] for note in read_notes(parts)] == [1, 60]


@pytest.mark.slow
def test_a_crash_blocks_and_is_not_cached(parts):
    add_evaluated_trainer(parts, config={"needs": str(parts.folder / "embeddings")})
    pipeline = parts.pipeline(rehearse=True, cache=True)
    with pytest.raises(Blocked, match=r'(?s)trainer-crashes.*FileNotFoundError.*open\(config\["needs"\]\)'):
        tfx.orchestration.LocalDagRunner().run(pipeline)
    assert parts.states("Trainer") == []

    (parts.folder / "embeddings").touch()
    tfx.orchestration.LocalDagRunner().run(pipeline)
    assert parts.pushed == ["model"]


@pytest.mark.slow
def test_after_a_timeout_the_trained_model_is_still_checked(parts):
    add_evaluated_trainer(parts, BAD, config={"sleeps": 600})
    parts.blocked(rehearse=True, rehearsal_seconds=1)
    assert [codes(report) for report in read_reports(parts.folder)] == [["rehearsal-timeout"], ["string-label"]]


@pytest.mark.slow
def test_in_audit_mode_a_block_is_recorded_and_the_training_goes_on(parts):
    trainer = add_trainer(parts)
    with tfx.dsl.Cond(trainer.outputs["model"].future()[0].uri == "never"):  # so that it doesn't crash the run
        parts.evaluator(BAD, model=trainer.outputs["model"])
    parts.run(rehearse=True, enforce=False)
    (report,) = read_reports(parts.folder)
    assert (report.rehearsal, report.passed, parts.states("Trainer")) == (True, False, ["COMPLETE"])


@pytest.mark.slow
def test_vertexs_trainer_is_rehearsed_in_place(parts):
    add_evaluated_trainer(parts, BAD, kind=VertexTrainer)  # with no job to submit, its own executor would raise
    parts.blocked(rehearse=True, saying="string-label")
    assert parts.states("Trainer") == []
    assert [note["rehearsing"] for note in read_notes(parts)] == [True]


@pytest.mark.slow
def test_a_tuners_choice_reaches_the_rehearsal(parts):
    tuner = parts.add(tfx.components.Tuner(train_examples(parts), module_file=MODULE))
    add_evaluated_trainer(parts, BAD, hyperparameters=tuner.outputs["best_hyperparameters"], config={"keras": 3})
    parts.blocked(rehearse=True, saying="string-label")
    assert [note["hyperparameters"]["values"]["rate"] for note in read_notes(parts)] == [0.2]


@pytest.mark.slow
def test_the_rehearsals_model_is_mended_as_the_trained_one_will_be(tmp_path):
    with pytest.raises(Blocked, match="string-label") as blocked:
        tfx.orchestration.LocalDagRunner().run(tags.pipeline(tmp_path, mend=False, rehearse=True))
    print(blocked.value)
    assert Metadata(tmp_path).states("Trainer") == []

    tfx.orchestration.LocalDagRunner().run(tags.pipeline(tmp_path, mend=True, rehearse=True))
    assert [codes(report) for report in read_reports(tmp_path)] == [["string-label"], [], []]
    assert any(tmp_path.glob("serving/*/saved_model.pb"))
