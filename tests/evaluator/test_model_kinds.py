"""The kinds of model, and of model input, that an Evaluator can be given."""

import pytest
import tensorflow as tf
import tf_keras

from tests.support import models
from tests.support.configs import config
from tests.support.data import ROWS
from tests.support.evaluator import RELABEL, evaluate
from tests.support.exporting import echo, export, parsing
from tests.support.inputs import check_arguments, echoing, run_check
from tests.support.reports import codes
from tests.support.schemas import write_schema
from tfx_dtype_guard import check


def test_a_plain_saved_model_is_not_given_to_keras_to_load(monkeypatch):
    arguments, loads = check_arguments(), []
    monkeypatch.setattr(tf.keras.models, "load_model", loads.append)
    assert check(**arguments).passed
    assert loads == []


def test_a_dense_input_with_rows_of_many_lengths_is_healthy():
    body = tf.function(
        lambda p, words: {"outputs": p + 0 * tf.reduce_sum(words, 1, True)},
        input_signature=[tf.TensorSpec([None, 3], name="p"), tf.TensorSpec([None, None], name="words")],
    )
    arguments = check_arguments(
        model=lambda: export(serving_default=body), data={"words": [[1.0] * (1 + i % 7) for i in range(ROWS)]}
    )
    report = check(**arguments)
    assert codes(report) == []
    assert report.examples_checked == ROWS
    assert evaluate(**arguments).crash == ""


def test_a_sparse_input_needs_a_schema_that_makes_the_feature_sparse():
    tags = tf_keras.Input((None,), name="p", sparse=True)
    model = models.save_keras(tf_keras.Model(tags, tf_keras.layers.Lambda(tf.sparse.to_dense)(tags)))

    without_schema = check_arguments(model=model, schema=None)
    assert codes(check(**without_schema)) == ["input-mismatch"]
    assert "Fail to call signature func" in evaluate(**without_schema).crash

    with_schema = check_arguments(model=model, schema=write_schema(y="type: INT", p="type: FLOAT"))
    assert codes(check(**with_schema)) == []
    assert not evaluate(**with_schema).crash


def test_a_module_files_loader_and_extractors_are_used(tmp_path):
    (tmp_path / "relabel.py").write_text(RELABEL)
    (tmp_path / "loader.py").write_text(
        "import tensorflow_model_analysis as tfma\n\n\ndef custom_eval_shared_model(eval_saved_model_path, **more):\n"
        f"    return tfma.default_eval_shared_model({echo(3) + '/Format-Serving'!r}, **more)\n"
    )
    for arguments in (
        check_arguments(eval_config=config(label="name"), module_file=tmp_path / "relabel.py"),
        check_arguments(model=echoing(7), module_file=tmp_path / "loader.py"),
    ):
        assert codes(check(**arguments)) == []
        assert evaluate(**arguments).metrics["sparse_categorical_accuracy"] == 1
        assert not check(**arguments | {"module_file": None}).passed


def test_a_tf_js_model_is_not_run():
    report = run_check(eval_config=config(model_spec='model_type: "tf_js"'))
    assert report.passed
    assert "tf_js" in report.not_checked[0]
    assert codes(run_check(eval_config=config(label="name", model_spec='model_type: "tf_js"'))) == ["string-label"]


def test_the_baseline_is_named_and_held_only_to_what_the_evaluator_needs():
    (finding,) = run_check(baseline_model=lambda: models.returning("a", "b")).findings
    assert finding.code == "prediction-not-found"
    assert finding.model == "baseline"
    assert finding.headline.startswith("baseline model: ")
    logits = export(serving_default=parsing(lambda p: {"outputs": tf.math.log(p)}, p=models.P3))
    assert codes(run_check(eval_config=config("SparseCategoricalCrossentropy"), baseline_model=logits)) == []
    (finding,) = run_check(eval_config=config(label="name"), baseline_model=logits).findings
    assert finding.model == "candidate"
    assert "the baseline model has the same fault" in finding.notes


def test_a_serving_signature_that_only_post_processes_is_no_fault():
    keras = tf.keras.models.load_model(f"{models.keras()}/Format-Serving")
    top = parsing(lambda p: dict(zip(("scores", "ids"), tf.math.top_k(keras(p), 3), strict=True)), p=models.P3)
    assert codes(run_check(model=models.save_keras(keras, serving_default=top))) == []


@pytest.mark.parametrize(
    ("name", "holds"),
    [
        ("model.keras", "a Keras file"),
        ("model.h5", "a Keras file"),
        ("ckpt-1.index", "a checkpoint"),
        ("notes.txt", "no model"),
    ],
)
def test_a_model_folder_that_holds_something_else(tmp_path, name, holds):
    (tmp_path / name).touch()
    (finding,) = run_check(model=tmp_path).findings
    assert finding.headline == f"expected a SavedModel, but the folder holds {holds}"
