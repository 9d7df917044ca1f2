"""What `guarded` adds to a pipeline, and what it refuses, before anything runs."""

import json
import re

import pytest
from tfx import v1 as tfx

from pipelines import common
from tests.support.configs import at_least, change_threshold, config, metric_settings
from tests.support.exporting import echo
from tests.support.parts import GOOD, TYPES
from tfx_dtype_guard import DtypeGate, DtypeGuard, UsageError, guarded
from tfx_dtype_guard.pipeline.signature_gen import SignatureGen


def gates(node):
    return sorted(upstream.id for upstream in node.upstream_nodes if isinstance(upstream, DtypeGate))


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
    for node in waiting:
        assert gates(node) == ["DtypeGate"], node.id
    assert gates(free) == []
    assert gates(infra) == []


def test_applying_it_twice_adds_nothing(parts):
    with parts.when(True):
        evaluator = parts.evaluator(GOOD)
    parts.pusher(evaluator)
    once = guarded(parts.nodes, severities={"label-order": "error"})
    assert guarded(once) == once
    assert guarded(parts.nodes) == once
    assert [node.id for node in once if node not in parts.nodes] == ["DtypeGuard", "DtypeGate", "DtypeGate_Pusher"]
    assert json.loads(once[2].exec_properties["severities"]) == {"label-order": "error"}


def test_the_guard_takes_the_evaluators_settings(parts):
    evaluator = parts.evaluator(GOOD, example_splits=["test"], module_path="my.module").with_beam_pipeline_args(
        ["--job_name=mine"]
    )
    parts.pusher(evaluator)
    guard = next(node for node in guarded(parts.nodes) if isinstance(node, DtypeGuard))
    assert guard.executor_spec.beam_pipeline_args == ["--job_name=mine"]
    assert guard.exec_properties["example_splits"] == '["test"]'
    assert guard.exec_properties["module_path"] == "my.module"
    assert guard.exec_properties["expects_blessing"] == 1


@pytest.mark.parametrize(
    ("eval_config", "saying"),
    [
        (None, "has no eval_config"),
        (config("AUCC", metric_config=at_least(0)), "did you mean `AUC`"),
        (config(), "no-threshold"),
        (config(metric_config=at_least(50)), "lower_bound=0.5"),
        (
            config(metric_config=at_least(0), top_level=f"slicing_specs {{ feature_keys: {list('region')} }}"),
            "6 letters",
        ),
        (config(label="", metric_config=at_least(0)), "label-key-unset"),
        (
            config("Precision", metric_config=metric_settings('"top_k": 1') + at_least(0)),
            "threshold-without-metric",
        ),
        (common.eval_config("AUC", 0, label_key="y", preprocessing_function_names="tft_layer"), "its 9 letters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_in_the_config_raises_before_any_training(parts, eval_config, saying):
    evaluator = parts.evaluator(eval_config)
    parts.pusher(evaluator)
    with pytest.raises(UsageError, match=saying):
        guarded(parts.nodes)
    assert gates(evaluator) == []


@pytest.mark.parametrize(
    ("threshold", "saying"), [(at_least(0.5), "threshold-without-model"), ("", "the Evaluator has no `model`")]
)
def test_a_blessing_without_a_model_is_refused(parts, threshold, saying):
    parts.pusher(parts.evaluator(config(model_spec='prediction_key: "p"', metric_config=threshold), model=None))
    with pytest.raises(UsageError, match=saying):
        guarded(parts.nodes)


def test_a_wrong_direction_raises_though_the_first_run_has_no_baseline(parts):
    rises = config("SparseCategoricalCrossentropy", metric_config=change_threshold("HIGHER_IS_BETTER", absolute=0))
    parts.evaluator(rises, baseline_model=parts.latest(TYPES.Model))
    with pytest.raises(UsageError, match="threshold-wrong-direction"):
        guarded(parts.nodes)


@pytest.mark.parametrize(
    ("eval_config", "more", "warned"),
    [
        (GOOD, {"fairness_indicator_thresholds": [0.25, 0.5]}, ["argument-ignored"]),
        (
            tfx.dsl.experimental.RuntimeParameter("config", ptype=str),
            {"fairness_indicator_thresholds": [0.5]},
            ["argument-ignored"],
        ),
        (config("MeanSquaredError", metric_config=at_least(0.1)), {}, ["threshold-wrong-side"]),
        (GOOD, {"fairness_indicator_thresholds": []}, []),
        (GOOD, {}, []),
    ],
)
def test_a_likely_fault_is_logged_before_any_training(parts, caplog, eval_config, more, warned):
    parts.evaluator(eval_config, **more)
    guarded(parts.nodes)
    assert re.findall(r"warning\[(.+?)\]", caplog.text) == warned


def test_a_pusher_in_a_cond_on_the_blessing_needs_a_threshold(parts):
    blessing = parts.evaluator(config()).outputs["blessing"]
    with parts.when(True):
        parts.pusher(name="unrelated")
    guarded(parts.nodes)
    with tfx.dsl.Cond(blessing.future()[0].custom_property("blessed") == 1):
        parts.pusher()
    with pytest.raises(UsageError, match="no-threshold"):
        guarded(parts.nodes)


def test_a_pusher_of_the_latest_blessed_model_needs_a_threshold(parts):
    resolver = tfx.dsl.Resolver(
        strategy_class=tfx.dsl.experimental.LatestBlessedModelStrategy,
        model=parts.model,
        model_blessing=parts.evaluator(config()).outputs["blessing"],
    )
    parts.pusher(model=parts.add(resolver).outputs["model"])
    with pytest.raises(UsageError, match="no-threshold"):
        guarded(parts.nodes)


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


def test_the_guard_learns_from_the_wiring_whether_its_examples_are_transformed(parts):
    schema = parts.latest(TYPES.Schema, "schema")

    def transform(examples):
        return tfx.components.Transform(examples=examples, schema=schema, preprocessing_fn="my.fn").outputs

    def resolved(examples):
        strategy = tfx.dsl.experimental.LatestArtifactStrategy
        return tfx.dsl.Resolver(strategy_class=strategy, found=examples).outputs["found"]

    first = transform(parts.examples)
    second = transform(first["transformed_examples"])

    def stage(examples, transformed):
        trainer = tfx.components.Trainer(
            examples=transformed["transformed_examples"], transform_graph=transformed["transform_graph"], run_fn="my.fn"
        )
        evaluator = tfx.components.Evaluator(examples=examples, model=trainer.outputs["model"], eval_config=GOOD)
        return guarded([evaluator])[0].exec_properties.get("examples_stage")

    assert stage(parts.examples, first) == "raw"
    assert stage(first["transformed_examples"], first) == "transformed"
    assert stage(resolved(first["transformed_examples"]), first) == "transformed"
    assert stage(first["transformed_examples"], second) == "raw"
    assert stage(parts.latest(TYPES.Examples), first) is None


def test_the_guard_can_have_beam_arguments_of_its_own(parts):
    evaluator = parts.evaluator(GOOD).with_beam_pipeline_args(["--runner=DataflowRunner"])
    nodes = guarded(parts.nodes, beam_pipeline_args=["--runner=DirectRunner"])
    guard = next(node for node in nodes if isinstance(node, DtypeGuard))
    assert guard.executor_spec.beam_pipeline_args == ["--runner=DirectRunner"]
    assert evaluator.executor_spec.beam_pipeline_args == ["--runner=DataflowRunner"]


@pytest.mark.parametrize("evaluates_the_copy", [True, False])
def test_a_model_and_its_copy_from_signature_gen_wait_for_one_gate(parts, evaluates_the_copy):
    graph = parts.imported("graph", "graph", TYPES.TransformGraph)
    mended = parts.add(SignatureGen(model=parts.model, transform_graph=graph))
    parts.evaluator(GOOD, model=mended.outputs["model"] if evaluates_the_copy else parts.model)
    pushers = [parts.pusher(name="original"), parts.pusher(name="copy", model=mended.outputs["model"])]
    guard = next(node for node in guarded(parts.nodes) if isinstance(node, DtypeGuard))
    assert [gates(node) for node in (*pushers, mended)] == [["DtypeGate"], ["DtypeGate"], []]
    assert guard.inputs.get("transform_graph") is (graph if evaluates_the_copy else None)


def test_blocks_may_be_a_generator_but_no_single_node(parts):
    parts.evaluator(GOOD)
    inferrer = parts.add(tfx.components.BulkInferrer(examples=parts.examples, model=parts.model))
    with pytest.raises(UsageError, match="expected a list of components, not BulkInferrer"):
        guarded(parts.nodes, blocks=inferrer)
    guarded(parts.nodes, blocks=(node for node in [inferrer]))
    assert gates(inferrer) == ["DtypeGate"]


def test_a_node_before_the_evaluator_cannot_be_blocked(parts):
    parts.evaluator(GOOD)
    with pytest.raises(UsageError, match="model runs before the Evaluator"):
        guarded(parts.nodes, blocks=[parts.model.producer_component])
