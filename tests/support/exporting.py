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
    spec = {name: tf.io.FixedLenFeature(*each) if type(each) is tuple else each for name, each in features.items()}

    @tf.function(input_signature=[tf.TensorSpec([batch], tf.string, name="examples")])
    def signature(examples):
        return body(**tf.io.parse_example(examples, spec))

    return signature


@functools.cache
def echo(*shape):
    """A model that predicts the feature `p`."""
    return export(serving_default=parsing(lambda p: {"outputs": p}, p=(shape, tf.float32)))
