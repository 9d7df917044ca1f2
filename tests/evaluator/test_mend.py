"""mend(), and the advice to add SignatureGen. The real Evaluator scores each pair that is written."""

import os
import shutil

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras

from benchmarks import building
from tests.support import models
from tests.support.commands import check_command, run_cli
from tests.support.configs import CALLS_TRANSFORM, at_least, config, parse_config
from tests.support.data import IDS
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.inputs import EXPORTS_LABEL, check_arguments
from tests.support.reports import codes, only_message
from tests.support.transformed import RAW_COLUMNS, transform_graph
from tests.support.unsigned import RAW_LABEL, SERVES, raw_examples, unsigned
from tfx_dtype_guard import UsageError, check, mend
from tfx_dtype_guard.prepare import locate_model

SLOW = pytest.mark.slow
NO_DROP = "change_threshold { direction: HIGHER_IS_BETTER absolute { value: -0.01 } }"
COMPARED = f"threshold {{ value_threshold {{ lower_bound {{ value: 0.9 }} }} {NO_DROP} }}"


def transformed_label(model_spec=""):
    return config(label="name_xf", model_spec=f"{SERVES} {model_spec}", metric_config=at_least(0.9))


def inputs(kind="keras 3", **changes):
    given = {"model": unsigned(kind), "examples": raw_examples(), "transform_graph": transform_graph()}
    return given | {"eval_config": RAW_LABEL} | changes


def evaluate_written(folder, **arguments):
    arguments.pop("transform_graph", None)
    arguments["eval_config"] = parse_config((folder / "eval_config.pbtxt").read_text())
    if (folder / "model").exists():
        arguments["model"] = str(folder / "model")
    return evaluate(**arguments)


def baseline(centres):
    """It has no preprocessing function, and predicts the class whose centre is nearest."""

    def scores(size):
        return {"outputs": tf.nn.softmax(-tf.abs(size - centres) / 10)}

    return export(serving_default=parsing(scores, size=((1,), tf.float32)))


@pytest.mark.parametrize(
    ("kind", "eval_config", "code"),
    [
        ("keras 3", RAW_LABEL, "string-label"),
        pytest.param("keras 2", RAW_LABEL, "string-label", marks=SLOW),
        pytest.param("keras 2", transformed_label(), "label-not-exported", marks=SLOW),
        pytest.param("keras 2, lost label", transformed_label(CALLS_TRANSFORM), "label-not-exported", marks=SLOW),
        pytest.param("keras 3 archive", transformed_label(CALLS_TRANSFORM), "function-not-found", marks=SLOW),
        pytest.param(
            "keras 3", transformed_label('preprocessing_function_names: "tft_layer"'), "function-not-found", marks=SLOW
        ),
    ],
)
def test_an_export_is_mended_as_its_finding_says(kind, eval_config, code, tmp_path):
    arguments = inputs(kind, eval_config=eval_config)
    blocked = check(**arguments)
    assert "mended = SignatureGen(" in only_message(blocked, code)
    assert blocked.findings[0].help.endswith("(checked on 120 examples)")
    assert blocked.suggested_eval_config is None  # it would not work with this model

    report = mend(**arguments, output=tmp_path)
    assert (report.passed, codes(report)) == (True, [])
    assert report.inputs["model"] == str(tmp_path / "model/Format-Serving")
    assert sorted(os.listdir(tmp_path)) == ["eval_config.pbtxt", "model"]
    outcome = evaluate_written(tmp_path, **arguments)
    assert (outcome.blessed, outcome.metrics["sparse_categorical_accuracy"]) == (True, 1)


def test_no_model_is_written_where_a_config_will_do(tmp_path):
    arguments = check_arguments(**EXPORTS_LABEL | {"eval_config": config(label="name", metric_config=at_least(0.9))})
    (tmp_path / "notes.txt").write_text("mine")
    report = mend(**arguments, output=tmp_path)
    assert report.passed
    assert 'with `label_key: "name_xf"' in report.verified[0]
    assert sorted(os.listdir(tmp_path)) == ["eval_config.pbtxt", "notes.txt"]
    assert evaluate_written(tmp_path, **arguments).blessed


@pytest.mark.parametrize("given", ["", pytest.param("Format-Serving", marks=SLOW)], ids=["artifact", "SavedModel"])
def test_the_copy_has_the_other_files_of_an_artifact(given, tmp_path):
    artifact = tmp_path / "trained"
    shutil.copytree(locate_model(unsigned("keras 3"), "model"), artifact / "Format-Serving")
    (artifact / "card.md").write_text("mine")
    assert mend(**inputs(model=artifact / given), output=tmp_path / "out").passed
    assert set(os.listdir(tmp_path / "out/model")) == ({"Format-Serving"} if given else {"Format-Serving", "card.md"})


def test_a_graph_of_another_run_mends_nothing(tmp_path):
    report = mend(**inputs(transform_graph=transform_graph("statistics")), output=tmp_path)
    assert not report.passed
    assert "not trained with this TransformGraph" in report.findings[0].message
    assert "mended = SignatureGen(" not in report.findings[0].message
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize(
    "eval_config", [RAW_LABEL, transformed_label(), transformed_label(CALLS_TRANSFORM)], ids=["raw", "made", "function"]
)
def test_it_asks_for_the_graph_that_it_lacks(eval_config, tmp_path):
    report = mend(**inputs(eval_config=eval_config, transform_graph=None), output=tmp_path)
    assert "give its `transform_graph`" in report.findings[0].message


def test_a_fault_behind_the_missing_signature_is_named(tmp_path):
    unknown_class = RAW_COLUMNS | {"name": np.where(np.arange(120) % 10, RAW_COLUMNS["name"], "d")}
    report = mend(**inputs(examples=write_examples(unknown_class)), output=tmp_path)
    assert "would leave `unknown-label`" in only_message(report, "string-label")
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("name", ["eval_config.pbtxt", "model"])
def test_nothing_is_overwritten(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(UsageError, match="overwrites nothing"):
        mend(**check_arguments(), output=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("output", ["notes", "notes/mended"])
def test_a_file_in_the_outputs_way_is_named(output, tmp_path):
    (tmp_path / "notes").touch()
    with pytest.raises(UsageError, match="notes is a file"):
        mend(**check_arguments(), output=tmp_path / output)


def test_the_output_stays_out_of_the_inputs():
    arguments = check_arguments()
    with pytest.raises(UsageError, match="is part of the input `model`"):
        mend(**arguments, output=f"{arguments['model']}/mended")
    with pytest.raises(TypeError, match="output"):
        mend(**arguments)


@pytest.mark.parametrize("own_spec", [False, pytest.param(True, marks=SLOW)])
def test_a_baseline_that_lacks_the_function_borrows_the_labels(own_spec, tmp_path):
    eval_config = config(label="name", model_spec=SERVES, metric_config=COMPARED)
    if own_spec:
        eval_config.model_specs[0].name = "new"
        eval_config.model_specs.add(name="old", is_baseline=True, label_key="name", signature_name="serving_default")
    arguments = inputs(eval_config=eval_config, baseline_model=baseline([500.0, 600, 700]))
    report = mend(**arguments, output=tmp_path)
    assert (report.passed, codes(report)) == (True, [])
    assert evaluate_written(tmp_path, **arguments).blessed


@SLOW
def test_a_baseline_with_another_order_of_classes_borrows_none(tmp_path):
    eval_config = config(label="name", model_spec=SERVES, metric_config=COMPARED)
    report = mend(**inputs(eval_config=eval_config, baseline_model=baseline([500.0, 700, 600])), output=tmp_path)
    assert "in the baseline model" in only_message(report, "string-label")
    assert not os.listdir(tmp_path)


@SLOW
def test_the_command_keeps_a_keras_2_model_one_under_keras_3(tmp_path):
    arguments = inputs("keras 2")
    _, *flags = check_command(tmp_path, **arguments)
    result = run_cli("mend", *flags, f"--output={tmp_path}/mended")
    assert result.returncode == 0, result.stdout + result.stderr
    assert f"{tmp_path}/mended/model" in result.stdout
    assert evaluate_written(tmp_path / "mended", **arguments).metrics["accuracy"] == 1


@SLOW
@pytest.mark.parametrize("drafts", [False, True])
def test_a_layer_that_takes_sparse_features_is_passed_over_for_the_copy(drafts, tmp_path):
    def preprocessing_fn(raw):
        words = tft.compute_and_apply_vocabulary(raw["words"])
        return {"words_xf": words, "size_xf": raw["size"], "name_xf": tft.compute_and_apply_vocabulary(raw["name"])}

    columns = RAW_COLUMNS | {"name": np.array(["c", "b", "a"])[IDS], "words": [["x"], ["x", "y"]] * 60}
    spec = {
        "name": tf.io.FixedLenFeature([1], tf.string),
        "size": tf.io.FixedLenFeature([1], tf.float32),
        "words": tf.io.VarLenFeature(tf.string),
    }
    graph = building.analyze(tmp_path / "graph", preprocessing_fn, building.records(columns), spec)
    size = tf_keras.Input((1,), name="size_xf")
    keras = tf_keras.Model(size, tf.nn.softmax(-tf.abs(size - [500.0, 600, 700]) / 10))
    signatures = building.signatures(keras, graph, ["name"], lambda _, features: keras(features["size_xf"]))
    keras.tft_layer(tf.io.parse_example(building.records(columns), spec))  # as a Trainer that applies it itself
    arguments = {
        "model": models.save_keras(keras, serving_default=signatures["serving_default"]),
        "examples": write_examples(columns),
        "eval_config": None if drafts else RAW_LABEL,
        "transform_graph": str(tmp_path / "graph"),
    }
    report = mend(**arguments, output=tmp_path / "mended")
    assert 'preprocessing_function_names: "transform_features"' in report.eval_config
    assert evaluate_written(tmp_path / "mended", **arguments).blessed


def test_a_draft_whose_label_only_transform_makes_comes_with_the_copy(tmp_path):
    arguments = inputs(eval_config=None)
    report = mend(**arguments, output=tmp_path)
    assert report.passed, report.findings
    assert 'label_key: "name_xf"' in report.eval_config
    assert (tmp_path / "eval_config.pbtxt").read_text().startswith("#")
    assert evaluate_written(tmp_path, **arguments).metrics["sparse_categorical_accuracy"] == 1


@SLOW
def test_a_draft_lends_its_labels_to_a_baseline_that_lacks_the_function(tmp_path):
    arguments = inputs(eval_config=None, baseline_model=baseline([500.0, 600, 700]))
    report = mend(**arguments, output=tmp_path)
    assert report.passed, report.findings
    assert "# The baseline lacks the function" in (tmp_path / "eval_config.pbtxt").read_text()
    assert evaluate_written(tmp_path, **arguments).blessed


def test_a_draft_in_doubt_is_not_written_where_that_is_an_error(tmp_path):
    flags = np.arange(120) % 2
    examples = write_examples({"x": flags * 0.8 + 0.1, "bought": flags, "clicked": flags})
    model = export(serving_default=parsing(lambda x: {"outputs": x}, x=((1,), tf.float32)))
    report = mend(model=model, examples=examples, severities={"draft-in-doubt": "error"}, output=tmp_path)
    assert not report.passed
    assert "which was not written" in only_message(report, "draft-in-doubt")
    assert not os.listdir(tmp_path)


def test_a_label_on_another_scale_is_mended_though_it_only_warns(tmp_path):
    mean, spread = RAW_COLUMNS["size"][:6].mean(), RAW_COLUMNS["size"][:6].std()

    def scaled_size(x, user):
        return {"outputs": (x - mean) / spread + 0 * tf.cast(user, tf.float32)}

    model = export(serving_default=parsing(scaled_size, x=((1,), tf.float32), user=((1,), tf.int64)))
    arguments = {
        "model": model,
        "examples": write_examples(RAW_COLUMNS | {"x": RAW_COLUMNS["size"] + np.sin(np.arange(120))}),
        "eval_config": config(label="size", metric="MeanSquaredError", model_spec=SERVES),
        "transform_graph": transform_graph(),
    }
    report = mend(**arguments, output=tmp_path)
    assert (report.passed, codes(report)) == (True, [])
    assert evaluate_written(tmp_path, **arguments).metrics["mean_squared_error"] < 0.01


@SLOW
@pytest.mark.parametrize("stale", [None, "statistics"], ids=["no graph", "another graph"])
def test_no_draft_is_written_without_the_models_graph(stale, tmp_path):
    report = mend(**inputs(eval_config=None, transform_graph=stale and transform_graph(stale)), output=tmp_path)
    assert (report.passed, codes(report)) == (False, ["no-draft"])
    assert not os.listdir(tmp_path)
