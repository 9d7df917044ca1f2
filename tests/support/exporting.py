"""Builds SavedModels from signatures."""

import functools

import tensorflow as tf

from tests.support.folders import new_folder


def export(root=None, **signatures):
    """A Model artifact's folder."""
    path = new_folder()
    tf.saved_model.save(root or tf.Module(), str(path / "Format-Serving"), signatures)
    return str(path)


def parsing(body, batch=None, **features):
    """A signature that parses features, given as (shape, dtype) or as a feature spec, and passes them to `body`."""
    spec = {name: _feature_spec(feature) for name, feature in features.items()}

    @tf.function(input_signature=[tf.TensorSpec([batch], tf.string, name="examples")])
    def signature(examples):
        return body(**tf.io.parse_example(examples, spec))

    return signature


def _feature_spec(feature):
    # Feature specs are named tuples, so `isinstance` would not tell them from (shape, dtype).
    return tf.io.FixedLenFeature(*feature) if type(feature) is tuple else feature


@functools.cache
def echo(*shape):
    """A model that predicts the feature `p`."""
    return export(serving_default=parsing(lambda p: {"outputs": p}, p=(shape, tf.float32)))
