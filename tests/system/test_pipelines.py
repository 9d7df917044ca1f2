"""The example pipelines end to end, judged from ML Metadata and the serving folder."""

from pathlib import Path

import pytest
from tfx import v1 as tfx

from pipelines import common
from pipelines import penguins as example
from tests.support import trained
from tests.support.configs import CALLS_TRANSFORM, config, parse_config
from tests.support.evaluator import evaluate
from tests.support.mlmd import Metadata
from tests.support.reports import codes
from tfx_dtype_guard import Blocked, check, guarded, load_report

LocalDagRunner = tfx.orchestration.LocalDagRunner


def beam_runner():
    from tfx.orchestration.beam.beam_dag_runner import BeamDagRunner

    return BeamDagRunner()


@pytest.mark.parametrize("runner", [LocalDagRunner, beam_runner], ids=["local", "beam"])
def test_the_broken_pipeline_is_blocked_and_the_mended_one_pushes(tmp_path, runner):
    with pytest.raises(
        RuntimeError, match=r"(?s)error\[string-label\]: `species` holds strings.*species_xf.*report\.html"
    ):
        runner().run(example.pipeline(tmp_path, example.BROKEN))
    metadata = Metadata(tmp_path)
    assert metadata.states("DtypeGuard") == ["COMPLETE"]
    assert metadata.states("DtypeGate") == ["FAILED"]
    assert metadata.states("Evaluator") == []
    assert metadata.states("Pusher") == []
    assert not (tmp_path / "serving").exists()
    (result,) = metadata.results()
    report = load_report(result.uri)
    assert sorted(path.name for path in Path(result.uri).iterdir()) == [
        "report.html",
        "report.md",
        "validation_result.json",
    ]
    assert result.custom_properties["passed"].WhichOneof("value") == "int_value"
    assert result.custom_properties["passed"].int_value == 0
    assert result.custom_properties["codes"].string_value == "string-label"
    assert result.custom_properties["examples_checked"].int_value == report.examples_checked
    assert report.examples_checked > 100
    assert metadata.input_types("DtypeGuard") == {"Examples", "Model", "TransformGraph"}
    assert 'label_key: "species_xf"' in report.suggested_eval_config

    runner().run(example.pipeline(tmp_path, example.MENDED))
    assert metadata.states("Evaluator") == ["COMPLETE"]
    assert metadata.states("Pusher") == ["COMPLETE"]
    assert load_report(metadata.results()[-1].uri).findings == ()
    assert len(list(tmp_path.glob("serving/*/saved_model.pb"))) == 1


def test_without_the_guard_the_evaluator_crashes_on_the_same_artifacts(penguins):
    outcome = evaluate(model=penguins.model, examples=penguins.examples, eval_config=example.BROKEN)
    assert "Cast string to int64 is not supported" in outcome.crash


def check_trained(artifacts, model_spec, **changes):
    arguments = {
        "model": artifacts.model,
        "examples": artifacts.examples,
        "transform_graph": artifacts.graph,
        "eval_config": config(label="", model_spec=model_spec),
    }
    return check(**arguments | changes)


def test_a_layer_that_was_traced_for_serving_has_no_label(penguins):
    report = check_trained(penguins, 'label_key: "species_xf" preprocessing_function_names: "tft_layer"')
    assert codes(report) == ["label-not-exported"]
    assert "tft_layer" not in report.suggested_eval_config
    mended = parse_config(report.suggested_eval_config)
    outcome = evaluate(model=penguins.model, examples=penguins.examples, eval_config=mended)
    assert outcome.metrics["sparse_categorical_accuracy"] > 0.9


@pytest.mark.slow
def test_a_layer_that_was_traced_with_the_label_serves_as_preprocessing_function(tmp_path):
    order = '"serving_default": serve, "transform_features": transform_features'
    module = variant(tmp_path, order, '"all": transform_features.get_concrete_function(), "serving_default": serve')
    built = trained.train(tmp_path, example.write_data(tmp_path), module)
    report = check_trained(
        built, 'label_key: "species_xf" preprocessing_function_names: "tft_layer"', schema=built.schema
    )
    assert report.passed
    assert not report.findings


def test_transformed_examples_pass_where_the_keras_model_can_take_them(penguins):
    assert not check_trained(penguins, 'label_key: "species_xf"', examples=penguins.transformed).findings
    report = check_trained(
        penguins, 'label_key: "species_xf" signature_name: "serving_default"', examples=penguins.transformed
    )
    assert codes(report) == ["input-mismatch"]
    assert "Transform's output" in report.findings[0].help


def test_the_report_names_the_classes_and_the_labels_way(penguins):
    (output,) = check_trained(
        penguins, 'label_key: "species_xf" preprocessing_function_names: "transform_features"'
    ).outputs
    assert [(step.name, step.dtype) for step in output.label_path[:3]] == [
        ("species", "string"),
        ("transform_features", ""),
        ("species_xf", "int64"),
    ]
    assert [name for name, _ in output.labels] == ["Adelie", "Gentoo", "Chinstrap"]
    assert [name for name, _ in output.predictions] == ["Adelie", "Gentoo", "Chinstrap"]


def variant(folder, old, new):
    """The path of a copy of the penguins' module file, with one piece of text replaced."""
    source = Path(example.MODULE).read_text()
    assert old in source
    (folder / "code").mkdir()
    path = folder / "code" / f"variant_{folder.name.replace('-', '_')}.py"
    path.write_text(source.replace(old, new))
    return str(path)


@pytest.mark.parametrize(
    ("spec", "code"),
    [
        pytest.param('label_key: "species"', "string-label", id="raw"),
        pytest.param(f'label_key: "species_xf" {CALLS_TRANSFORM}', "label-not-exported", id="transformed"),
    ],
)
@pytest.mark.slow
def test_a_model_without_a_usable_label_is_shown_the_signature_to_export(one_layer, spec, code):
    report = check_trained(one_layer, spec)
    (finding,) = report.findings
    assert finding.code == code
    assert finding.help.startswith("add SignatureGen")
    assert "export a signature that returns `species_xf`" in finding.message
    assert "def transform_features(examples)" in finding.message
    assert report.suggested_eval_config is None


@pytest.fixture(scope="module")
def one_layer(tmp_path_factory):
    """The label is popped in `transform_features` too."""
    folder = tmp_path_factory.mktemp("popped")
    module = variant(
        folder,
        "tf.io.parse_example(examples, spec))",
        "tf.io.parse_example(examples, {name: spec[name] for name in MEASURES}))",
    )
    return trained.train(folder, example.write_data(folder), module)


@pytest.mark.slow
def test_a_py_function_in_transform_is_blocked_though_it_works_in_this_process(tmp_path):
    callback = (
        "tf.ensure_shape(tf.py_function(lambda x: x, [tf.cast(inputs[name], tf.float32)], tf.float32), [None, 1])"
    )
    module = variant(tmp_path, "tf.cast(inputs[name], tf.float32)", callback)
    nodes = common.components(example.write_data(tmp_path), module, example.MENDED, str(tmp_path / "serving"))
    with pytest.raises(Blocked, match=r"python-callback.*`serving_default`.*the TransformGraph"):
        LocalDagRunner().run(common.local_pipeline("callback", tmp_path, guarded(nodes)))
    assert Metadata(tmp_path).states("Pusher") == []
