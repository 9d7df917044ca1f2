"""Small models for the rule cases. Each is built once."""

import functools

import numpy as np
import tensorflow as tf
import tf_keras

from tests.support.exporting import export, parsing
from tests.support.folders import new_folder

# Features of three floats and of one, as `parsing` takes them.
P3 = ([3], tf.float32)
P1 = ([1], tf.float32)
once = functools.cache


def scores(**features):
    return parsing(lambda p, **_: {"outputs": p}, p=P3, **features)


def ids_of(name):
    return tf.cast(name == "b", tf.int64) + 2 * tf.cast(name == "c", tf.int64)


@once
def with_labels(*keys, function="transform_features"):
    """Predicts `p`, and has a function that numbers the string label `name` under each of `keys`."""
    labels = parsing(lambda name, x: {"x_xf": x * 2, **dict.fromkeys(keys, ids_of(name))}, name=([1], tf.string), x=P1)
    return export(serving_default=scores(), **{function: labels})


@once
def returning(*keys):
    """A dict of outputs: the scores `p` under the first key, and noise under the others."""
    return export(
        serving_default=parsing(
            lambda p, x: {keys[0]: p, **{k: tf.tile(tf.sin(x * 99), [1, 3]) for k in keys[1:]}}, p=P3, x=P1
        )
    )


@once
def constants(**outputs):
    """The same value for every row, under each name."""
    return export(serving_default=parsing(lambda x: {name: 0 * x + value for name, value in outputs.items()}, x=P1))


@once
def segmenting():
    """The feature `p` as a class id for each pixel."""
    return export(serving_default=parsing(lambda p: {"classes": p, "sure": tf.ones_like(p)}, p=([4, 4], tf.int64)))


@once
def two_tasks():
    return export(serving_default=parsing(lambda p, s: {"kind": p, "flag": s}, p=P3, s=P1))


@once
def decisions_and_scores():
    return export(
        serving_default=parsing(lambda s: {"predictions": tf.cast(s > 0.5, tf.int64), "probabilities": s}, s=P1)
    )


@once
def names_only(with_scores=False):
    def body(p):
        if with_scores:
            return {"classes": tf.tile([["a", "b", "c"]], [tf.shape(p)[0], 1]), "scores": p}
        return {"outputs": tf.gather(["a", "b", "c"], tf.argmax(p, 1))}

    return export(serving_default=parsing(body, p=P3))


@once
def named(name="p", shape=(None, 3), dtype="float32"):
    """Takes a named tensor, not serialized examples."""
    spec = tf.TensorSpec(shape, dtype, name)
    return export(serving_default=tf.function(lambda p: {"outputs": tf.cast(p, tf.float32)}, input_signature=[spec]))


@once
def stacking(shape):
    """Written for a vector `s`: a column makes the stack fail."""

    def body(s):
        return {"outputs": tf.matmul(tf.stack([1 - s, s], axis=1), tf.eye(2))}

    return export(serving_default=tf.function(body, input_signature=[tf.TensorSpec(shape, tf.float32, "s")]))


@once
def batch_size(size):
    return export(
        serving_default=parsing(lambda p: {"outputs": tf.concat([p, tf.zeros([size, 1])], 1)[:, :3]}, batch=size, p=P3)
    )


@once
def squeezing(axis):
    return export(serving_default=parsing(lambda p: {"outputs": tf.squeeze(p[:, None], axis)}, p=P3))


@once
def with_version(tiled):
    return export(
        serving_default=parsing(
            lambda p: {"outputs": p, "version": tf.ones_like(p[:, 0]) if tiled else tf.constant(1.0)}, p=P3
        )
    )


@once
def parsing_a_number():
    return export(
        serving_default=parsing(
            lambda p, text: {"outputs": p + 0 * tf.strings.to_number(text)}, p=P3, text=([1], tf.string)
        )
    )


@once
def with_predict(same):
    other = parsing(lambda p: {"outputs": p if same else tf.roll(p, 1, 1)}, p=P3)
    return export(serving_default=scores(), predict=other)


@once
def sparse_label():
    return export(
        serving_default=scores(), transformed_labels=parsing(lambda y: {"y_xf": y}, y=tf.io.VarLenFeature(tf.int64))
    )


@once
def sparse_output(order):
    def body(p):
        rows = tf.repeat(tf.range(tf.shape(p, tf.int64)[0]), 2)
        indices = tf.stack([rows, tf.tile(tf.constant(order, tf.int64), [tf.shape(p)[0]])], 1)
        return {"extra": tf.SparseTensor(indices, rows, tf.shape(p, tf.int64))}

    return export(serving_default=scores(), transformed_features=parsing(body, p=P3))


@once
def wide(width):
    return export(serving_default=parsing(lambda s: {"outputs": tf.tile(s, [1, width])}, s=P1))


def city_table():
    """Numbers the cities by their lines in a vocabulary file."""
    vocabulary = new_folder() / "cities.txt"
    vocabulary.write_text("Oslo\nLima\n")
    index = tf.lookup.TextFileIndex
    lines = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER)
    return tf.lookup.StaticHashTable(lines, default_value=-1)


def save_keras(model, **signatures):
    path = new_folder()
    model.save(str(path / "Format-Serving"), save_format="tf", signatures=signatures or None)
    return str(path)


@once
def keras(loss="sparse_categorical_crossentropy", metrics=("accuracy",), shift_in_signature=False):
    """A Keras 2 model whose input is named like the feature `p`, so the Evaluator calls it directly."""
    p = tf_keras.Input((3,), name="p")
    weights = np.roll(np.eye(3), -int(shift_in_signature), 1) * 8
    model = tf_keras.Model(
        p, tf_keras.layers.Dense(3, "softmax", kernel_initializer=tf_keras.initializers.Constant(weights))(p)
    )
    model.compile("sgd", loss, list(metrics))
    model.evaluate(np.eye(3), np.arange(3) if loss.startswith("sparse") else np.eye(3), verbose=0)
    return save_keras(
        model, serving_default=parsing(lambda p: {"outputs": model(tf.roll(p, int(shift_in_signature), 1))}, p=P3)
    )


@once
def keras_two_outputs(as_dict):
    p, s = tf_keras.Input((3,), name="p"), tf_keras.Input((1,), name="s")
    outputs = {
        "kind": tf_keras.layers.Activation("linear", name="kind")(p),
        "flag": tf_keras.layers.Activation("linear", name="flag")(s),
    }
    model = tf_keras.Model([p, s], outputs if as_dict else list(outputs.values()))
    model.compile("sgd", {"kind": "sparse_categorical_crossentropy", "flag": "binary_crossentropy"}, "accuracy")
    model.evaluate([np.eye(3), np.ones((3, 1))], {"kind": np.arange(3), "flag": np.ones(3)}, verbose=0)
    return save_keras(model)


@once
def keras_with(metric):
    p = tf_keras.Input((3,), name="p")
    model = tf_keras.Model(p, tf_keras.layers.Activation("linear")(p))
    model.compile("sgd", "categorical_crossentropy", [getattr(tf_keras.metrics, metric)()])
    model.evaluate(np.eye(3), np.eye(3), verbose=0)
    return save_keras(model)


@once
def keras_with_added_metric():
    s = tf_keras.Input((1,), name="s")
    model = tf_keras.Model(s, tf_keras.layers.Activation("linear")(s))
    model.add_metric(tf.reduce_mean(s, axis=1), name="mean_input")
    model.compile("sgd", "binary_crossentropy")
    model.evaluate(np.ones((3, 1)), np.ones(3), verbose=0)
    return save_keras(model)


@once
def ragged(pooling):
    """The Evaluator calls it directly, on ids that it pads with zeros."""
    ids = tf_keras.Input((None,), dtype="int64", name="ids", ragged=True)
    embedded = tf_keras.layers.Embedding(2, 1, embeddings_initializer=tf_keras.initializers.Constant([[0.0], [0.9]]))(
        ids
    )
    model = tf_keras.Model(
        ids, tf_keras.layers.GlobalAveragePooling1D()(embedded) if pooling == "mean" else tf.reduce_max(embedded, 1)
    )
    return save_keras(
        model, serving_default=parsing(lambda ids: {"outputs": model(ids)}, ids=tf.io.RaggedFeature(tf.int64))
    )


@once
def two_numbers():
    return export(serving_default=parsing(lambda a, b: {"price": a, "days": b}, a=P1, b=P1))


@once
def keras3():
    import keras

    p = keras.Input((3,), name="p")
    path = new_folder()
    keras.Model(p, keras.layers.Dense(3, "softmax", kernel_initializer="identity")(p)).export(
        str(path / "Format-Serving")
    )
    return str(path)


@once
def lite(name="p"):
    path = new_folder() / "Format-Serving"
    path.mkdir()
    doubled = tf.function(
        lambda p: {"outputs": tf.nn.softmax(p * 8)}, input_signature=[tf.TensorSpec([None, 3], tf.float32, name)]
    )
    (path / "tflite").write_bytes(
        tf.lite.TFLiteConverter.from_saved_model(export(serving_default=doubled) + "/Format-Serving").convert()
    )
    return str(path.parent)
