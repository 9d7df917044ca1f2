"""Which outputs of an export have no activation."""

import keras
import pytest
import tensorflow as tf
import tf_keras

from tfx_dtype_guard.diagnose.linear_outputs import find_linear_outputs
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evidence.models import SERVING, ModelType, UnnamedFunction


@pytest.mark.parametrize("library", [keras, tf_keras], ids=["Keras 3", "Keras 2"])
def test_in_a_signature(library, tmp_path):
    network = library.Sequential([library.Input((2,)), library.layers.Dense(1)])

    @tf.function(input_signature=[tf.TensorSpec([None, 2])])
    def serve(x):
        logits = network(x)
        return {"logits": logits, "flat": tf.squeeze(logits, 1), "score": tf.sigmoid(logits), "moved": tf.tanh(x) + 1}

    tf.saved_model.save(network, str(tmp_path), signatures=serve)
    model = Model(type=ModelType.GENERIC, loaded=tf.saved_model.load(str(tmp_path)))
    assert find_linear_outputs(model, SERVING) == {"logits", "flat"}


@pytest.mark.parametrize(("activation", "keys"), [(None, {"head", ""}), ("sigmoid", set())])
def test_in_a_keras_model(activation, keys):
    network = tf_keras.Sequential([tf_keras.Input((2,)), tf_keras.layers.Dense(1, activation, name="head")])
    assert find_linear_outputs(Model(type=ModelType.KERAS, loaded=network), UnnamedFunction.KERAS_MODEL) == keys
