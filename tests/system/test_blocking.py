"""Every known way to get a bad model pushed, on real Evaluators and Pushers with imported artifacts."""

import json

import pytest
from google.protobuf import json_format
from tfx import v1 as tfx
from tfx.dsl.compiler import compiler
from tfx.orchestration.beam.beam_dag_runner import BeamDagRunner
from tfx.orchestration.portable import runtime_parameter_utils

from pipelines import common
from tests.support.configs import at_least, config
from tests.support.evaluator import RELABEL
from tests.support.mlmd import Metadata
from tests.support.parts import BAD, GOOD, TYPES
from tfx_dtype_guard import Blocked, DtypeGate, DtypeGuard, load_report
from tfx_dtype_guard.pipeline import shipping

# The Evaluator blesses this one, on a number that means nothing.
MEANINGLESS = config("CategoricalAccuracy", metric_config=at_least(0.3))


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
    ("condition", "pusher_inside", "eval_config", "outcome"),
    [
        pytest.param(True, True, GOOD, "pushed", id="both run, good"),
        pytest.param(True, True, BAD, "blocked this model", id="both run, bad"),
        pytest.param(False, True, BAD, "skipped", id="both are skipped"),
        pytest.param(True, False, GOOD, "pushed", id="Pusher outside, good"),
        pytest.param(True, False, BAD, "blocked this model", id="Pusher outside, bad"),
        pytest.param(False, False, GOOD, "unchecked", id="Pusher outside, Evaluator skipped"),
    ],
)
def test_an_evaluator_inside_a_cond(parts, condition, pusher_inside, eval_config, outcome):
    with parts.when(condition):
        evaluator = parts.evaluator(eval_config)
        if pusher_inside:
            parts.pusher(evaluator)
    if not pusher_inside:
        parts.pusher(evaluator)
    if outcome in ("pushed", "skipped"):
        parts.run()
    else:
        parts.blocked(saying=outcome)
    assert parts.pushed == (["model"] if outcome == "pushed" else [])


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


def test_a_schema_that_resolves_to_nothing_blocks(parts):
    parts.pusher(parts.evaluator(GOOD, schema=parts.latest(TYPES.Schema)))
    parts.blocked(saying="`schema`: its channel resolves to nothing")


def test_an_imported_bare_saved_model_blocks(parts):
    bare = parts.imported("bare", f"{parts.uris['model']}/Format-Serving", TYPES.Model)
    parts.evaluator(GOOD, model=bare)
    parts.blocked(saying="loads the model from `Format-Serving`")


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
        monkeypatch.setattr(shipping, "release", lambda release=release: release)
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


def test_a_runtime_parameter_is_checked_when_it_has_its_value(parts):
    parts.pusher(parts.evaluator(tfx.dsl.experimental.RuntimeParameter("config", str, json_format.MessageToJson(GOOD))))
    compiled = compiler.Compiler().compile(parts.pipeline())
    runtime_parameter_utils.substitute_runtime_parameter(compiled, {"config": json_format.MessageToJson(BAD)})
    with pytest.raises(Blocked, match="string-label"):
        tfx.orchestration.LocalDagRunner().run_with_ir(compiled)


def test_a_json_config_with_an_unknown_field_is_read_as_the_evaluator_reads_it(parts):
    parts.pusher(parts.evaluator(json.dumps(json_format.MessageToDict(GOOD) | {"fromALaterRelease": 1})))
    parts.run()
    assert parts.pushed == ["model"]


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
