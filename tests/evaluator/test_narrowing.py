"""Inputs that the model casts to a dtype which cannot hold them."""

import keras
import pytest
import tensorflow as tf
import tf_keras

from tests.support import models
from tests.support.configs import config
from tests.support.data import COLUMNS, IDS, ROWS
from tests.support.exporting import parsing
from tests.support.inputs import run_check
from tests.support.reports import codes, only_message
from tests.support.transformed import behind_transform, check_behind_transform


def as_id(layers, user):
    return layers.Flatten()(layers.Embedding(2**24 + ROWS + 1, 1, embeddings_initializer="zeros")(user))


def as_magnitude(layers, user):
    return layers.Dense(1)(user)


@pytest.mark.parametrize("library", [tf_keras, keras], ids=["Keras 2", "Keras 3"])
def test_ids_that_float32_merges_block_and_a_magnitude_does_not(library):
    report = check_behind_transform(behind_transform(user=as_id, library=library))
    message = only_message(report, "narrowed-input")
    assert "`user_xf` is int64, but the model casts it to float32, and distinct ids become one" in message
    assert codes(check_behind_transform(behind_transform(user=as_magnitude, library=library))) == []


def test_an_input_of_the_right_dtype_is_clean():
    assert codes(check_behind_transform(behind_transform(user=as_id, dtype="int64"))) == []


@pytest.mark.parametrize(
    ("values", "severity"),
    [(COLUMNS["x"], "warning"), (2**33 + IDS, "warning"), (2**33 * IDS, "error")],
    ids=["floats", "wrapped", "merged"],
)
def test_values_that_int32_cannot_hold(values, severity):
    given = tf_keras.Input((1,), dtype="int32", name="x")
    model = tf_keras.Model(given, tf_keras.layers.Dense(1)(tf.cast(given, tf.float32)))
    serving = parsing(lambda x: {"outputs": model(x)}, x=([1], tf.float32 if values.dtype.kind == "f" else tf.int64))
    report = run_check(
        model=models.save_keras(model, serving_default=serving),
        eval_config=config("ExampleCount", model_spec='signature_name: "serving_default"'),
        data={"x": values},
    )
    only_message(report, "narrowed-input", severity)
