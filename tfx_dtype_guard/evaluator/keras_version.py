"""Which Keras the Evaluator would load a model with."""

import importlib

import tensorflow as tf


def find_keras_package() -> str:
    """The one behind `tf.keras`. TF_USE_LEGACY_KERAS chooses between `keras` and `tf_keras`."""
    return tf.keras.Model.__module__.partition(".")[0]


def describe_keras() -> str:
    """That package, with its version."""
    package = find_keras_package()
    return f"{package} {importlib.import_module(package).__version__}"
