"""Which Keras the Evaluator would load a model with."""

import importlib

import tensorflow as tf


def describe_keras() -> str:
    """The package behind `tf.keras`, with its version. TF_USE_LEGACY_KERAS chooses between `keras` and `tf_keras`."""
    package = tf.keras.Model.__module__.partition(".")[0]
    return f"{package} {importlib.import_module(package).__version__}"
