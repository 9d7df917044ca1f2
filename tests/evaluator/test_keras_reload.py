"""Keras models that do not come back as they were saved."""

import tensorflow as tf
import tf_keras

from tests.support import models
from tests.support.configs import config, threshold_by_name
from tests.support.exporting import parsing
from tests.support.inputs import run_check
from tests.support.reports import codes, only_message

ONE = tf.constant(1, tf.int64)

COUNT = config("ExampleCount")


def id_model(body, **compiling):
    ids = tf_keras.Input((1,), dtype="int64", name="query")
    model = tf_keras.Model(ids, body(ids))
    if compiling:
        model.compile("sgd", **compiling)
    return models.save_keras(
        model, serving_default=parsing(lambda query: {"outputs": model(query)}, query=([1], tf.int64))
    )


def test_an_int64_constant_that_comes_back_int32_is_reported_with_its_layer():
    broken = id_model(lambda ids: tf.cast(tf.maximum(ONE, ids), tf.float32))
    message = only_message(run_check(model=broken, eval_config=COUNT), "keras-reload", "warning")
    assert "`tf.math.maximum" in message
    assert "drops its compiled metrics" in message
    for needing_keras in (
        config("ExampleCount", model_spec='model_type: "tf_keras"'),
        config("ExampleCount", metrics_spec=threshold_by_name("loss", "upper_bound")),
    ):
        only_message(run_check(model=broken, eval_config=needing_keras), "keras-reload")


def test_its_argument_swapped_twin_is_clean():
    assert (
        codes(run_check(model=id_model(lambda ids: tf.cast(tf.maximum(ids, ONE), tf.float32)), eval_config=COUNT)) == []
    )


def test_an_output_that_reloads_with_another_dtype():
    report = run_check(model=id_model(lambda ids: tf.where(ids > 0, ONE, ONE + 1)), eval_config=COUNT)
    assert "saved as int64, reloads as int32" in only_message(report, "keras-reload", "warning")


def test_a_missing_custom_object_is_named():
    def my_loss(labels, scores):
        return tf.reduce_mean(scores)

    model = id_model(lambda ids: tf.cast(ids, tf.float32), loss=my_loss)
    assert "`my_loss`" in only_message(run_check(model=model, eval_config=COUNT), "keras-reload", "warning")
