"""A Trainer for the table of tests/support/data.py. `custom_config` says how it misbehaves, and where it reports."""

import json
import os
import time

import keras
import keras_tuner
import tensorflow as tf
import tf_keras
from tfx import v1 as tfx
from toy_features import FEATURES  # a neighbour, as TFX packs it


def read(patterns):
    records = tf.data.TFRecordDataset(tf.io.gfile.glob(patterns), "GZIP").repeat().batch(8)
    return records.map(lambda batch: tf.io.parse_example(batch, FEATURES)).map(lambda row: (row["p"], row["y"]))


def build(library, rate=0.1):
    model = library.Sequential([library.Input((3,)), library.layers.Dense(3, "softmax")])
    model.compile(library.optimizers.Adam(rate), "sparse_categorical_crossentropy")
    return model


def tuner_fn(fn_args):
    tuner = keras_tuner.RandomSearch(
        lambda choices: build(keras, choices.Fixed("rate", 0.2)), "loss", max_trials=1, directory=fn_args.working_dir
    )
    return tfx.components.TunerFnResult(tuner, {"x": read(fn_args.train_files), "steps_per_epoch": 1})


def run_fn(fn_args):
    config = fn_args.custom_config
    rehearsing = bool(os.environ.get("TFX_DTYPE_GUARD_REHEARSAL"))
    model = build(keras if config.get("keras") == 3 else tf_keras)
    if config.get("decays"):
        model = build(keras, keras.optimizers.schedules.CosineDecay(0.1, decay_steps=fn_args.train_steps // 2))
    model.fit(read(fn_args.train_files), epochs=3, steps_per_epoch=20, verbose=0)

    note = {
        "rehearsing": rehearsing,
        "steps": [fn_args.train_steps, fn_args.eval_steps, int(model.optimizer.iterations.numpy())],
        "train_files": fn_args.train_files,
        "hyperparameters": fn_args.hyperparameters,
        "base_model": fn_args.base_model and sorted(os.listdir(fn_args.base_model)),
        "has_schema": bool(fn_args.schema_path),
        "export": fn_args.serving_model_dir,
    }
    with open(config["notes"], "a") as notes:
        print(json.dumps(note), file=notes)
    if rehearsing:
        time.sleep(config.get("sleeps", 0))
    if "needs" in config:
        open(config["needs"]).close()

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, name="examples")])
    def serve(examples):
        features = tf.io.parse_example(examples, {"p": FEATURES["p"]})
        return {"outputs": model(features["q" if config.get("crashes") else "p"])}

    export = tf.Module()
    export.weights = [getattr(weight, "_value", weight) for weight in model.weights]
    tf.saved_model.save(export, fn_args.serving_model_dir, signatures=serve)
