"""Models behind a real TransformGraph."""

import functools

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras

from benchmarks import building
from benchmarks.building import records
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, config
from tests.support.data import COLUMNS, IDS, ROWS
from tests.support.examples import write_examples
from tests.support.exporting import export
from tests.support.folders import new_folder
from tfx_dtype_guard import check

RAW_COLUMNS = {
    "name": COLUMNS["name"],
    "size": IDS * 100.0 + 500 + COLUMNS["x"],
    "user": 2**24 + np.arange(ROWS),  # past the integers that float32 holds exactly
}
_FEATURE_SPEC = {
    "name": tf.io.FixedLenFeature([1], tf.string),
    "size": tf.io.FixedLenFeature([1], tf.float32),
    "user": tf.io.FixedLenFeature([1], tf.int64),
}


@functools.cache
def transform_graph(stale=None):
    """A TransformGraph's folder. `stale` is what an earlier run had differently: keys, vocabulary or statistics."""

    def preprocessing_fn(inputs):
        user_key = "old_xf" if stale == "keys" else "user_xf"
        return {
            "size_xf": tft.scale_to_z_score(inputs["size"]),
            user_key: inputs["user"],
            "name_xf": tft.compute_and_apply_vocabulary(inputs["name"]),
        }

    # The vocabulary is in order of frequency.
    classes = [2, 2, 2, 1, 1, 0] if stale == "vocabulary" else [0, 0, 0, 1, 1, 2]
    shift = 10 if stale == "statistics" else 0
    analyzed = {
        "name": RAW_COLUMNS["name"][classes],
        "size": RAW_COLUMNS["size"][:6] + shift,
        "user": RAW_COLUMNS["user"][:6],
    }
    folder = new_folder()
    building.analyze(folder, preprocessing_fn, records(analyzed), _FEATURE_SPEC)
    return str(folder)


def _serve_plainly(model, raw, transformed):
    return model(transformed)


def behind_transform(user=None, stale=None, serve=_serve_plainly, library=tf_keras, dtype="float32", keep_label=False):
    """Its class follows `size_xf`. `user` turns the user id into a number that is added to all scores alike."""
    inputs = {"size_xf": library.Input((1,), name="size_xf")}
    weights = library.initializers.Constant(np.array([[-5.0, 0, 5]]))
    bias = library.initializers.Constant(np.array([0.0, 3, 0]))
    logits = library.layers.Dense(3, kernel_initializer=weights, bias_initializer=bias)(inputs["size_xf"])
    if user:
        inputs["user_xf"] = library.Input((1,), name="user_xf", dtype=dtype)
        logits += user(library.layers, inputs["user_xf"]) * 0.0
    model = library.Model(inputs, logits)

    def call(raw, transformed):
        return serve(model, raw, {name: transformed[name] for name in inputs})

    graph = tft.TFTransformOutput(transform_graph(stale))
    signatures = building.signatures(model, graph, () if keep_label else ["name"], call)
    if library is tf_keras:
        return models.save_keras(model, **signatures)
    return export(model, **signatures)


def check_behind_transform(model, **more):
    """Checks the model against today's graph."""
    eval_config = config(label="name_xf", model_spec=f'{CALLS_TRANSFORM} signature_name: "serving_default"')
    return check(
        model=model,
        examples=write_examples(RAW_COLUMNS),
        eval_config=eval_config,
        transform_graph=transform_graph(),
        **more,
    )
