"""Every known way to get a bad model pushed, on real Evaluators and Pushers with imported artifacts."""

import json

import pytest
from google.protobuf import json_format
from tfx import v1 as tfx
from tfx.dsl.compiler import compiler
from tfx.orchestration.beam.beam_dag_runner import BeamDagRunner
from tfx.orchestration.portable import runtime_parameter_utils

from pipelines import common
from tests.support.configs import at_least, config, metric_settings
from tests.support.evaluator import RELABEL
from tests.support.exporting import echo
from tests.support.inputs import check_arguments
from tests.support.mlmd import Metadata
from tfx_dtype_guard import Blocked, DtypeGate, DtypeGuard, UsageError, guarded, load_report
from tfx_dtype_guard.pipeline import guard as guard_module

TYPES = tfx.types.standard_artifacts
GOOD, BAD = (config(label=label, metric_config=at_least(0.9)) for label in ("y", "name"))
# The Evaluator blesses this one, on a number that means nothing.
MEANINGLESS = config("CategoricalAccuracy", metric_config=at_least(0.3))


class Parts:
    def __init__(self, folder):
        self.folder, self.uris = folder, check_arguments()
        self.reset()

    def reset(self):
        self.nodes = []
        self.examples = self.imported(
            "examples", self.uris["examples"], TYPES.Examples, properties={"split_names": '["eval"]'}
        )
        self.model = self.imported("model", self.uris["model"], TYPES.Model, custom_properties={"one": 1})

    def add(self, node, name=None):
        self.nodes.append(node.with_id(name) if name else node)
        return node

    def imported(self, name, uri, kind, **more):
        return self.add(tfx.dsl.Importer(uri, kind, **more), name).outputs["result"]

    def latest(self, kind, name="latest"):
        resolver = tfx.dsl.Resolver(
            strategy_class=tfx.dsl.experimental.LatestArtifactStrategy, found=tfx.dsl.Channel(type=kind)
        )
        return self.add(resolver, name).outputs["found"]

    def when(self, true):
        return tfx.dsl.Cond(self.model.future()[0].custom_property("one") == int(true))

    def evaluator(self, config, name=None, **more):
        return self.add(
            tfx.components.Evaluator(**{"examples": self.examples, "model": self.model, "eval_config": config} | more),
            name,
        )

    def pusher(self, evaluator=None, name=None, **more):
        destination = tfx.proto.PushDestination(
            filesystem={"base_directory": str(self.folder / "serving" / (name or "model"))}
        )
        inputs = {"model": self.model, "model_blessing": evaluator and evaluator.outputs["blessing"]} | more
        return self.add(tfx.components.Pusher(push_destination=destination, **inputs), name)

    def pipeline(self, nodes=None, cache=False, **options):
        pipeline = common.local_pipeline("parts", self.folder, nodes or guarded(self.nodes, **options))
        pipeline.enable_cache = cache
        return pipeline

    def run(self, *values, **named):
        tfx.orchestration.LocalDagRunner().run(self.pipeline(*values, **named))

    def blocked(self, *values, saying="dtype guard blocked", **named):
        before = self.pushed
        with pytest.raises(Blocked, match=saying):
            self.run(*values, **named)
        assert self.pushed == before

    @property
    def pushed(self):
        return sorted(path.parts[-2] for path in self.folder.glob("serving/*/*"))

    def states(self, node):
        return Metadata(self.folder).states(node)


@pytest.fixture
def parts(tmp_path):
    return Parts(tmp_path)


def gates(node):
    return sorted(each.id for each in node.upstream_nodes if isinstance(each, DtypeGate))


def test_a_meaningless_number_is_pushed_without_the_guard_and_not_with_it(parts):
    parts.pusher(parts.evaluator(MEANINGLESS))
    parts.blocked(saying="class-ids-for-one-hot")
    parts.reset()
    parts.pusher(parts.evaluator(MEANINGLESS))
    parts.run(parts.nodes)
    assert parts.pushed == ["model"]


def test_a_pusher_without_a_blessing_waits_too(parts):
    parts.pusher(name="AFirstPusher")
    parts.evaluator(BAD)
    parts.blocked()


def test_the_same_by_hand(parts):
    evaluator = parts.evaluator(BAD)
    guard = parts.add(DtypeGuard(examples=parts.examples, model=parts.model, eval_config=BAD))
    parts.add(DtypeGate(guard.outputs["validation_result"], blocks=[evaluator, parts.pusher(evaluator)]))
    parts.blocked(parts.nodes)


@pytest.mark.parametrize(
    ("condition", "pusher_inside", "config", "outcome"),
    [
        (True, True, GOOD, "pushed"),
        (True, True, BAD, "blocked this model"),
        (False, True, BAD, "skipped"),
        (True, False, GOOD, "pushed"),
        (True, False, BAD, "blocked this model"),
        (False, False, GOOD, "unchecked"),
    ],
    ids=lambda value: "" if hasattr(value, "model_specs") else str(value),
)
def test_an_evaluator_inside_a_cond(parts, condition, pusher_inside, config, outcome):
    with parts.when(condition):
        evaluator = parts.evaluator(config)
        if pusher_inside:
            parts.pusher(evaluator)
    if not pusher_inside:
        parts.pusher(evaluator)
    if outcome in ("pushed", "skipped"):
        parts.run()
    else:
        parts.blocked(saying=outcome)
    assert parts.pushed == ["model"] * (outcome == "pushed")


def test_a_skipped_branch_does_not_block_the_branch_that_ran(parts):
    for taken, eval_config in ((True, GOOD), (False, BAD)):
        with parts.when(taken):
            parts.pusher(parts.evaluator(eval_config, f"Evaluator{taken}"), f"Pusher{taken}")
    parts.pusher(name="Outside")
    parts.run()
    assert parts.pushed == ["Outside", "PusherTrue"]


def test_another_evaluators_pass_does_not_stand_in_for_a_skipped_check_of_the_pushed_model(parts):
    parts.evaluator(config(model_spec='prediction_key: "p"'), "Stored", model=None)
    with parts.when(False):
        parts.pusher(parts.evaluator(GOOD), "Inside")
    parts.pusher()
    parts.blocked(saying="unchecked")


def test_an_earlier_runs_blessing_pushes_nothing(parts):
    parts.evaluator(GOOD)
    parts.run()
    parts.reset()
    with parts.when(False):
        parts.evaluator(BAD)
    parts.pusher(model_blessing=parts.latest(TYPES.ModelBlessing))
    parts.blocked(saying="unchecked")


def test_an_input_that_resolves_to_nothing_blocks(parts):
    parts.evaluator(GOOD, examples=parts.latest(TYPES.Examples, "none"))
    parts.nodes = [node for node in parts.nodes if node.id != "examples"]
    parts.pusher()
    parts.blocked(saying="no-examples")


def test_a_first_run_has_no_baseline_and_passes(parts):
    blessed = tfx.dsl.Resolver(
        strategy_class=tfx.dsl.experimental.LatestBlessedModelStrategy,
        model=tfx.dsl.Channel(type=TYPES.Model),
        model_blessing=tfx.dsl.Channel(type=TYPES.ModelBlessing),
    )
    parts.pusher(parts.evaluator(GOOD, baseline_model=parts.add(blessed).outputs["model"]))
    parts.run()
    assert parts.pushed == ["model"]


def test_a_cached_block_still_blocks_and_a_new_release_checks_again(parts, monkeypatch):
    for release in ("old", "old", "new"):
        monkeypatch.setattr(guard_module, "release", lambda release=release: release)
        parts.reset()
        parts.pusher(parts.evaluator(BAD))
        parts.blocked(cache=True)
    assert parts.states("DtypeGuard") == ["COMPLETE", "CACHED", "COMPLETE"]


def test_the_legacy_beam_runner_which_ignores_cond_is_blocked(parts):
    parts.pusher(parts.evaluator(MEANINGLESS))
    with pytest.raises(RuntimeError, match="dtype guard blocked"):
        BeamDagRunner(beam_orchestrator_args=common.BEAM_ARGS[:1]).run(parts.pipeline())
    assert parts.pushed == []


def test_one_bad_evaluator_of_several_blocks_the_pusher(parts):
    parts.pusher(parts.evaluator(GOOD, "First"))
    parts.evaluator(BAD, "Second")
    parts.blocked()
    assert parts.states("DtypeGate_Second") == ["FAILED"]


def test_which_nodes_wait(parts):
    other = parts.imported("other", echo(1), TYPES.Model)
    infra = parts.add(tfx.components.InfraValidator(model=parts.model, serving_spec=tfx.proto.ServingSpec()))
    inferrer = parts.add(tfx.components.BulkInferrer(examples=parts.examples, model=parts.model))
    waiting = [
        parts.evaluator(GOOD),
        parts.pusher(name="resolved", model=parts.latest(TYPES.Model)),
        parts.pusher(name="validated", model=None, infra_blessing=infra.outputs["blessing"]),
        parts.pusher(name="twice", model=parts.imported("again", parts.uris["model"], TYPES.Model)),
        inferrer,
    ]
    free = parts.pusher(name="free", model=other)
    guarded(parts.nodes, blocks=[inferrer])
    assert [gates(node) for node in (*waiting, free, infra)] == [["DtypeGate"]] * 5 + [[], []]


def test_applying_it_twice_adds_nothing(parts):
    with parts.when(True):
        evaluator = parts.evaluator(GOOD)
    parts.pusher(evaluator)
    once = guarded(parts.nodes, severities={"label-order": "error"})
    assert guarded(once) == guarded(parts.nodes)
    assert once == guarded(parts.nodes)
    assert [node.id for node in once if node not in parts.nodes] == ["DtypeGuard", "DtypeGate", "DtypeGate_Pusher"]
    assert json.loads(once[2].exec_properties["severities"]) == {"label-order": "error"}


def test_the_guard_takes_the_evaluators_settings(parts):
    evaluator = parts.evaluator(GOOD, example_splits=["test"], module_path="my.module").with_beam_pipeline_args(
        ["--job_name=mine"]
    )
    parts.pusher(evaluator)
    guard = next(node for node in guarded(parts.nodes) if isinstance(node, DtypeGuard))
    assert guard.executor_spec.beam_pipeline_args == ["--job_name=mine"]
    assert [guard.exec_properties[key] for key in ("example_splits", "module_path", "expects_blessing")] == [
        '["test"]',
        "my.module",
        1,
    ]


def test_a_runtime_parameter_is_checked_when_it_has_its_value(parts):
    parts.pusher(parts.evaluator(tfx.dsl.experimental.RuntimeParameter("config", str, json_format.MessageToJson(GOOD))))
    compiled = compiler.Compiler().compile(parts.pipeline())
    runtime_parameter_utils.substitute_runtime_parameter(compiled, {"config": json_format.MessageToJson(BAD)})
    with pytest.raises(Blocked, match="string-label"):
        tfx.orchestration.LocalDagRunner().run_with_ir(compiled)


def test_an_evaluator_without_a_model_is_checked_on_stored_predictions(parts):
    parts.evaluator(config("CategoricalAccuracy", model_spec='prediction_key: "p"'), model=None)
    parts.blocked(saying="class-ids-for-one-hot")


def test_the_evaluators_module_file_is_packaged_and_used(parts):
    (parts.folder / "code").mkdir()
    module = parts.folder / "code" / "relabel_module.py"
    module.write_text(RELABEL)
    parts.pusher(parts.evaluator(BAD, module_file=str(module)))
    parts.run()
    assert parts.pushed == ["model"]
    assert not load_report(Metadata(parts.folder).results()[0].uri).findings


@pytest.mark.parametrize(
    ("config", "saying"),
    [
        (None, "has no eval_config"),
        (config("AUCC", metric_config=at_least(0)), "did you mean `AUC`"),
        (config(), "no-threshold"),
        (config(label="", metric_config=at_least(0)), "label-key-unset"),
        (
            config("Precision", metric_config=metric_settings('"top_k": 1') + at_least(0)),
            "threshold-without-metric",
        ),
        (common.eval_config("AUC", 0, label_key="y", preprocessing_function_names="tft_layer"), "its 9 letters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_config_raises_before_any_training(parts, config, saying):
    evaluator = parts.evaluator(config)
    parts.pusher(evaluator)
    with pytest.raises(UsageError, match=saying):
        guarded(parts.nodes)
    assert gates(evaluator) == []


def test_severities_and_modules_that_exist_only_at_run_time_do_not_raise(parts):
    parts.pusher(parts.evaluator(config(), "A"), "PushA")
    parts.pusher(parts.evaluator(config("Mine", metric_config='module: "in_the_image" ' + at_least(0)), "B"), "PushB")
    assert len(guarded(parts.nodes, severities={"no-threshold": "warning"})) == len(parts.nodes) + 4


def test_wrong_calls_say_why(parts):
    with pytest.raises(UsageError, match="no Evaluator"):
        guarded(parts.nodes)
    parts.evaluator(GOOD)
    with pytest.raises(UsageError, match="the nearest is `string-label`"):
        guarded(parts.nodes, severities={"string-labels": "ignore"})
    parts.pipeline(parts.nodes)
    with pytest.raises(UsageError, match="already belongs to a Pipeline"):
        guarded(parts.nodes)
