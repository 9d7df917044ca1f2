"""Signatures that feed the model a raw feature in place of its transformed one, and those that are right to."""

import keras
import pytest
import tensorflow as tf
import tf_keras

from tests.support import incomes
from tests.support.evaluator import evaluate
from tests.support.exporting import export, parsing
from tests.support.incomes import arguments, filled, keeping_names, keras_model, predict, renaming, serve
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

NUMBER = ([1], tf.float32)


def skew_of(model, graph, **changes):
    return only_message(check(**arguments(model, **changes), transform_graph=graph), "serving-skew", "warning")


def codes_of(model, graph, **changes):
    return codes(check(**arguments(model, **changes), transform_graph=graph))


def test_a_keras_3_export_with_one_raw_feature_scores_worse_and_is_warned_of():
    model = keras_model(keras)
    skewed = serve(renaming(), lambda raw, done: model([done["age_xf"], raw["pay"]]), model)
    healthy = serve(renaming(), lambda raw, done: model([done["age_xf"], done["pay_xf"]]), model)
    assert evaluate(**arguments(skewed)).metrics["auc"] < 0.6 < 0.9 < evaluate(**arguments(healthy)).metrics["auc"]
    assert "the raw `pay` in place of Transform's `pay_xf`" in skew_of(skewed, renaming())
    assert codes_of(healthy, renaming()) == []


def test_the_models_own_signature_stands_in_for_a_missing_transform_graph():
    model = serve(renaming(), lambda raw, done: predict(filled(raw["age"]), done["pay_xf"]))
    assert "the raw `age` in place of Transform's `age_xf`" in skew_of(model, None)


def test_a_signature_that_never_calls_transform_has_each_feature_named():
    model = export(serving_default=parsing(predict, age=NUMBER, pay=NUMBER))
    assert "the raw `age` and `pay` in place of" in skew_of(model, keeping_names())


@pytest.mark.parametrize(
    ("feature", "label", "body"),
    [
        ("city", "in_town", lambda city: tf.gather([0.9, 0.1, 0.1], city)),
        ("job", "rich", lambda job: tf.where(job == "pilot", 0.8, 0.2)),
    ],
    ids=["an id for its index", "a text for its lower case"],
)
def test_ids_and_texts_count_too(feature, label, body):
    model = serve(renaming(), lambda raw, done: body(raw[feature]), reads=[feature])
    assert f"Transform's `{feature}_xf`" in skew_of(model, renaming(), label=label)


def test_serving_default_counts_where_the_evaluator_calls_another_signature():
    sound = parsing(lambda age, pay: predict((age - 40) / 10, tf.math.asinh(pay) - 8), age=NUMBER, pay=NUMBER)
    model = export(serving_default=parsing(predict, age=NUMBER, pay=NUMBER), sound=sound)
    assert "`serving_default` feeds" in skew_of(model, renaming(), model_spec='signature_name: "sound"')


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["Keras 3", "Keras 2"])
def test_a_model_with_its_own_preprocessing_wants_the_raw_feature(library):
    model = keras_model(library, normalizes_age=True)
    exported = serve(keeping_names(), lambda raw, done: model([raw["age"], done["pay"]]), model)
    assert codes_of(exported, keeping_names()) == []


def test_a_model_whose_weights_were_trained_on_the_raw_feature_wants_it():
    def body(raw, done):
        return tf.sigmoid(tf.concat([raw["age"], done["pay"]], axis=1) @ tf.constant([[0.3], [3.0]]) - 12)

    assert codes_of(serve(keeping_names(), body), keeping_names()) == []


def test_a_feature_that_transform_passes_through_may_go_round_it():
    graph = keeping_names(analyzes=False)
    assert codes_of(serve(graph, lambda raw, done: predict((raw["age"] - 40) / 10, done["pay"])), graph) == []


def test_a_model_may_take_transformed_examples():
    model = export(serving_default=parsing(predict, age=NUMBER, pay=NUMBER))
    examples = incomes.transformed_examples(keeping_names())
    assert codes_of(model, keeping_names(), examples=examples) == []


def test_where_the_labels_cannot_tell_a_raw_feature_that_meets_weights_counts():
    model = serve(renaming(), lambda raw, done: predict(done["age_xf"], raw["pay"]))
    assert "the raw `pay`" in skew_of(model, renaming(), label="in_town")
