"""A binary task behind a real TransformGraph, with models that can be served rightly or wrongly."""

import functools

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras

from benchmarks import building
from tests.support import models
from tests.support.configs import at_least, config
from tests.support.examples import write_examples
from tests.support.exporting import export
from tests.support.folders import new_folder

_ROWS = 600
_RANDOM = np.random.default_rng(0)
_AGE, _PAY, _NOISE = _RANDOM.normal(size=(3, _ROWS))
_CITY = _RANDOM.choice([2, 1, 0], _ROWS, p=[0.5, 0.3, 0.2])  # the vocabulary, in order of frequency, reverses these

RAW = {
    "age": 40 + 10 * _AGE,
    "pay": np.sinh(8 + _PAY),
    "city": _CITY,
    "job": np.where(_PAY > 0, "PILOT", "CLERK"),
    "rich": (_AGE + _PAY + 0.5 * _NOISE > 0).astype(int),
    "in_town": (_CITY == 2).astype(int),
    "answer": np.where(_AGE + _PAY + 0.5 * _NOISE > 0, "yes", "no"),
}
_DTYPES = {"f": tf.float32, "i": tf.int64, "U": tf.string}
_SPEC = {name: tf.io.FixedLenFeature([1], _DTYPES[values.dtype.kind]) for name, values in RAW.items()}


def _analyzed(preprocessing_fn, spec):
    folder = new_folder()
    building.analyze(folder, preprocessing_fn, building.records(RAW), spec)
    return str(folder)


@functools.cache
def renaming():
    """A TransformGraph's folder. The raw `age` is optional, as in TFX's taxi example."""

    def preprocessing_fn(inputs):
        return {
            "age_xf": tft.scale_to_z_score(filled(inputs["age"])),
            "pay_xf": tf.math.asinh(inputs["pay"]) - 8,
            "city_xf": tft.compute_and_apply_vocabulary(inputs["city"]),
            "job_xf": tf.strings.lower(inputs["job"]),
            "rich": inputs["rich"],
            "in_town": inputs["in_town"],
        }

    return _analyzed(preprocessing_fn, _SPEC | {"age": tf.io.VarLenFeature(tf.float32)})


@functools.cache
def keeping_names(analyzes=True):
    """A TransformGraph's folder. It changes `pay`. If it analyzes, it also scales `age` and numbers `answer`."""

    def preprocessing_fn(inputs):
        outputs = {name: inputs[name] for name in ("age", "city", "rich")}
        outputs["pay"] = tf.math.asinh(inputs["pay"]) - 8
        if analyzes:
            outputs["age"] = tft.scale_to_z_score(inputs["age"])
            outputs["answer"] = tft.compute_and_apply_vocabulary(inputs["answer"])
        return outputs

    return _analyzed(preprocessing_fn, _SPEC)


def filled(sparse):
    return tf.sparse.to_dense(tf.SparseTensor(sparse.indices, sparse.values, [sparse.dense_shape[0], 1]))


@functools.cache
def raw_examples():
    return write_examples(RAW)


@functools.cache
def transformed_examples(graph, *names):
    """Those of the graph's outputs that are named, or all."""
    artifact = tft.TFTransformOutput(graph)
    outputs = artifact.transform_raw_features(tf.io.parse_example(building.records(RAW), artifact.raw_feature_spec()))
    return write_examples({name: outputs[name].numpy() for name in names or outputs})


def serve(graph, body, root=None, reads=("age", "pay")):
    """Exports `body(raw, transformed)` as serving_default, with the signature `transform_features` beside it."""
    root = tf.Module() if root is None else root
    signatures = building.signatures(root, tft.TFTransformOutput(graph), RAW.keys() - set(reads), body)
    return (models.save_keras if isinstance(root, tf_keras.Model) else export)(root, **signatures)


def predict(age, pay):
    """The right model, for standardized features."""
    return tf.sigmoid(tf.concat([age, pay], axis=1) @ tf.constant([[3.0], [3.0]]))


def keras_model(library, names=("age", "pay"), normalizes_age=False):
    """The same in Keras 2 or 3. It takes a list."""
    age, pay = inputs = [library.Input((1,), name=name) for name in names]
    if normalizes_age:
        age = library.layers.Normalization(mean=40, variance=100)(age)
    dense = library.layers.Dense(1, "sigmoid", kernel_initializer=library.initializers.Constant(3))
    return library.Model(inputs, dense(library.layers.concatenate([age, pay])))


def arguments(model, examples=raw_examples, label="rich", model_spec='signature_name: "serving_default"'):
    """For both `check` and `evaluate`."""
    eval_config = config("AUC", label=label, model_spec=model_spec, metric_config=at_least(0.5))
    return {"model": model, "examples": examples() if callable(examples) else examples, "eval_config": eval_config}
