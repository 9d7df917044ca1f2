"""The pipeline of tensorflow/tfx#2920 as first reported, from its rehearsal to the run after its push."""

import pytest
from tfx import v1 as tfx

from pipelines import common, demo, tags
from tests.support.mlmd import Metadata
from tests.support.parts import GOOD, TYPES, Parts
from tests.support.transformed import transform_graph
from tests.support.unsigned import unsigned
from tfx_dtype_guard import SignatureGen, UsageError, guarded, load_report

SCREEN_LINES = 40


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """The demo's folder, and what it said."""
    folder, said = tmp_path_factory.mktemp("demo"), []
    demo.demo(folder, said.append)
    return folder, "\n".join(said)


def test_it_is_stopped_before_training_or_mended_after_one_run(story):
    folder, said = story
    metadata = Metadata(folder)
    assert metadata.states("RehearsalGate") == ["FAILED"]
    assert metadata.states("Trainer") == ["COMPLETE", "CACHED"]  # and none in the rehearsed run
    assert metadata.states("DtypeGate") == ["FAILED", "COMPLETE"]
    assert metadata.states("Evaluator") == metadata.states("Pusher") == ["COMPLETE"]

    (copy,) = folder.glob("pipeline/SignatureGen/model/*/Format-Serving/saved_model.pb")
    (pushed,) = folder.glob("serving/*/saved_model.pb")
    assert pushed.read_bytes() == copy.read_bytes()

    assert "Cast string to float is not supported" in said
    assert "help: add SignatureGen" in said
    assert "Passed. Training runs: 1." in said
    assert len(said.splitlines()) <= SCREEN_LINES


@pytest.mark.slow
def test_the_copy_is_the_next_baseline(story, tmp_path):
    folder, _ = story
    config = type(tags.MENDED).FromString(tags.MENDED.SerializeToString())
    no_worse = config.metrics_specs[0].metrics[0].threshold.change_threshold
    no_worse.MergeFrom(type(no_worse)(direction="LOWER_IS_BETTER", absolute={"value": 0.01}))
    *nodes, mended, _, _ = common.components(tags.write_data(folder), tags.MODULE, config, str(tmp_path), mend=True)
    blessed = tfx.dsl.Resolver(
        strategy_class=tfx.dsl.experimental.LatestBlessedModelStrategy,
        model=tfx.dsl.Channel(type=TYPES.Model),
        model_blessing=tfx.dsl.Channel(type=TYPES.ModelBlessing),
    )
    evaluator = tfx.components.Evaluator(
        examples=nodes[0].outputs["examples"],
        model=mended.outputs["model"],
        baseline_model=blessed.outputs["model"],
        eval_config=config,
    )
    tfx.orchestration.LocalDagRunner().run(
        common.local_pipeline("tags", folder, guarded([*nodes, mended, blessed, evaluator]))
    )

    metadata = Metadata(folder)
    blessing = max(metadata.store.get_artifacts_by_type("ModelBlessing"), key=lambda artifact: artifact.id)
    assert "/SignatureGen/model/" in blessing.custom_properties["baseline_model"].string_value
    assert blessing.custom_properties["blessed"].int_value == 1
    assert load_report(metadata.results()[-1].uri).findings == ()
    assert metadata.states("Trainer").count("COMPLETE") == 1


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["not trained with this TransformGraph", "its channel gives 0"])
def test_a_refusal_stops_the_run_and_publishes_no_model(fault, tmp_path):
    parts = Parts(tmp_path)
    model = parts.imported("trained", unsigned("keras 3"), TYPES.Model)
    if "channel" in fault:
        graph = parts.latest(TYPES.TransformGraph)
    else:
        graph = parts.imported("graph", transform_graph("vocabulary"), TYPES.TransformGraph)
    copy = parts.add(SignatureGen(model=model, transform_graph=graph)).outputs["model"]
    parts.pusher(parts.evaluator(GOOD, model=copy), model=copy)
    with pytest.raises(UsageError, match=fault):
        parts.run()
    assert parts.states("SignatureGen") == ["FAILED"]
    assert not list(tmp_path.glob("pipeline/SignatureGen/model/*/*"))
    assert parts.pushed == []
