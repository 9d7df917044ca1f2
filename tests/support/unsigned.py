"""Trained models behind a real TransformGraph, whose `transform_features` is missing or has lost the label."""

import functools

import keras
import numpy as np
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras

from benchmarks.building import RECORDS, records
from tests.support import models
from tests.support.configs import at_least, config
from tests.support.data import IDS
from tests.support.examples import write_examples
from tests.support.exporting import export
from tests.support.folders import new_folder
from tests.support.transformed import RAW_COLUMNS, transform_graph

SERVES = 'signature_name: "serving_default"'
RAW_LABEL = config(label="name", model_spec=SERVES, metric_config=at_least(0.9))


@functools.cache
def raw_examples():
    return write_examples(RAW_COLUMNS)


def _train(library, graph, optimizer):
    """Its weights start where it is right on every row. One step gives the optimizer and the metrics their state."""
    size = library.Input((1,), name="size_xf")
    weights = library.initializers.Constant(np.array([[-10.0, 0, 10]]))
    bias = library.initializers.Constant(np.array([0.0, 6, 0]))
    scores = library.layers.Dense(3, "softmax", kernel_initializer=weights, bias_initializer=bias)(size)
    model = library.Model({"size_xf": size}, scores)
    if optimizer:
        model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
        model.train_on_batch({"size_xf": (IDS[:, None] - 1.0)}, IDS)
    model.tft_layer = graph.transform_features_layer()
    return model


def _signatures(model, graph, lost_label):
    spec = {name: each for name, each in graph.raw_feature_spec().items() if name != "name"}

    @tf.function(input_signature=RECORDS)
    def serving_default(examples):
        return {"outputs": model({"size_xf": model.tft_layer(tf.io.parse_example(examples, spec))["size_xf"]})}

    @tf.function(input_signature=RECORDS)
    def transform_features(examples):
        features = model.tft_layer(tf.io.parse_example(examples, spec))
        return {**features, "own_weight": tf.ones_like(features["size_xf"])}

    return {"serving_default": serving_default, **({"transform_features": transform_features} if lost_label else {})}


@functools.cache
def unsigned(kind="keras 2", stale=None):
    """A Model artifact's folder. `stale` picks the graph that it was trained with, as in `transform_graph`."""
    graph = tft.TFTransformOutput(transform_graph(stale) if stale else transform_graph())
    if kind.startswith("keras 2"):
        legacy = kind == "keras 2, lost label"
        model = _train(tf_keras, graph, tf_keras.optimizers.legacy.Adam() if legacy else "adam")
        return models.save_keras(model, **_signatures(model, graph, lost_label=legacy))

    model = _train(keras, graph, optimizer=None)
    signatures = _signatures(model, graph, lost_label=False)
    if kind == "keras 3":
        return export(model, **signatures)
    assert kind == "keras 3 archive"
    archive, folder = keras.export.ExportArchive(), new_folder()
    archive.track(model)
    archive._tf_trackable.tft_layer = model.tft_layer  # older Keras 3 finds its tables in no other way
    archive.add_endpoint("serve", signatures["serving_default"])
    archive.write_out(str(folder / "Format-Serving"))
    return str(folder)


def serve(saved_model):
    """The bytes of what a server would answer for all rows."""
    model = tf.saved_model.load(str(saved_model))
    return model.signatures["serving_default"](examples=tf.constant(records(RAW_COLUMNS)))["outputs"].numpy().tobytes()
