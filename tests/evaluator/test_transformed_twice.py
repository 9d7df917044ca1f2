"""Transform's output as the Evaluator's examples. No folder's name gives them away."""

import functools

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from tests.support.configs import CALLS_TRANSFORM, config
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.incomes import (
    RAW,
    arguments,
    keeping_names,
    keras_model,
    predict,
    renaming,
    serve,
    transformed_examples,
)
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

TRANSFORMED_PAY = {"pay": np.arcsinh(RAW["pay"]) - 8}


@functools.cache
def sound_model():
    return serve(keeping_names(), lambda raw, done: predict(done["age"], done["pay"]))


def numbers_only(graph):
    """With no `answer`, whose type would give them away."""
    return transformed_examples(graph, "age", "pay", "rich")


def message_of(model, examples, graph, **more):
    return only_message(check(**arguments(model, examples), transform_graph=graph, **more), "transformed-twice")


def test_the_evaluator_blesses_a_meaningless_number_on_examples_that_are_scaled_again():
    examples = numbers_only(keeping_names())
    outcome = evaluate(**arguments(sound_model(), examples))
    assert outcome.blessed
    assert outcome.metrics["auc"] == pytest.approx(0.5, abs=0.01)
    message = message_of(sound_model(), examples, keeping_names())
    assert "`serving_default` transforms `age` and `pay` again" in message
    assert "on the scale that Transform gives it" in message


def test_raw_examples_pass_even_in_a_folder_named_like_transformed_ones(tmp_path):
    examples = tmp_path / "transformed_examples"
    examples.symlink_to(write_examples(RAW))
    report = check(**arguments(sound_model(), str(examples)), transform_graph=keeping_names())
    assert (codes(report), report.not_checked) == ([], ())


def test_a_feature_that_only_transform_writes_is_a_sign():
    message = message_of(sound_model(), transformed_examples(keeping_names()), keeping_names())
    assert "only Transform writes" in message


def test_optional_raw_features_are_all_missing_under_new_names():
    model = serve(renaming(), lambda raw, done: tf.sigmoid(3 * done["age_xf"]), reads=["age"])
    assert "transforms `age_xf` again" in message_of(model, transformed_examples(renaming()), renaming())


def test_raw_features_that_are_kept_beside_the_transformed_ones_are_no_fault():
    model = serve(renaming(), lambda raw, done: predict(done["age_xf"], done["pay_xf"]))
    examples = write_examples(RAW | {"age_xf": (RAW["age"] - RAW["age"].mean()) / RAW["age"].std()})
    assert codes(check(**arguments(model, examples), transform_graph=renaming())) == []


def test_with_no_scaler_the_labels_tell():
    graph = keeping_names(analyzes=False)
    model = serve(graph, lambda raw, done: predict((done["age"] - 40) / 10, done["pay"]))
    examples = write_examples(RAW | TRANSFORMED_PAY)
    assert "only where Transform is left out" in message_of(model, examples, graph)
    assert codes(check(**arguments(model), transform_graph=graph)) == []
    assert "transforms `pay` again" in message_of(model, examples, None)  # its own signature stands in for the graph


def test_a_string_that_transform_numbers_in_place_shows_raw_examples():
    model = serve(keeping_names(), lambda raw, done: tf.cast(done["answer"], tf.float32), reads=["answer"])
    report = check(**arguments(model, label="in_town"), transform_graph=keeping_names())
    assert report.passed


@pytest.mark.parametrize(("model_spec", "is_twice"), [(CALLS_TRANSFORM, True), ("", False)])
def test_a_preprocessing_function_can_transform_the_label_again(model_spec, is_twice):
    graph = keeping_names(analyzes=False)
    report = check(
        model=serve(graph, lambda raw, done: (raw["age"] - 40) / 10, reads=["age"]),
        examples=write_examples(RAW | TRANSFORMED_PAY),
        eval_config=config("MeanSquaredError", label="pay", model_spec=model_spec),
        transform_graph=graph,
        examples_stage="transformed",
    )
    assert codes(report) == ["transformed-twice"] * is_twice


def test_the_wiring_has_the_last_word():
    examples = numbers_only(keeping_names())
    assert "wiring" in message_of(sound_model(), examples, keeping_names(), examples_stage="transformed")
    report = check(**arguments(sound_model(), examples), transform_graph=keeping_names(), examples_stage="raw")
    assert "transformed-twice" not in codes(report)


def test_a_keras_model_that_is_called_directly_takes_transformed_examples():
    model = keras_model(tf_keras)
    exported = serve(keeping_names(), lambda raw, done: model([done["age"], done["pay"]]), model)
    given = arguments(exported, transformed_examples(keeping_names()), model_spec="")
    assert codes(check(**given, transform_graph=keeping_names(), examples_stage="transformed")) == []
