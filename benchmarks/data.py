"""The benchmark's generated columns, each with the `preprocessing_fn` that goes with them."""

from collections.abc import Iterator

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft

from benchmarks.workload import Columns

DISTINCT = 5000  # rows, which a file repeats: far more than gzip's window holds
DISTINCT_IMAGES = 1000
TAGS = 20
WORDS = 2000
PADDED_WORDS = 64


def table(floats: int = 10, ints: int = 4, strings: int = 3, classes: int = 3, sizes: int = 0) -> Columns:
    """The label follows the first float. Each of the `sizes` is one more label, for a regression."""
    dice = np.random.default_rng(0)
    columns: Columns = {f"float_{i}": dice.normal(size=DISTINCT) for i in range(floats)}
    columns |= {f"int_{i}": dice.integers(100, size=DISTINCT) for i in range(ints)}
    for i in range(strings):
        columns[f"string_{i}"] = np.char.add("value_", dice.integers(20, size=DISTINCT).astype(str))
    for i in range(sizes):
        columns[f"size_{i}"] = 2 * columns[f"float_{(i + 1) % floats}"] + i / sizes
    ids = np.argsort(np.argsort(columns["float_0"])) * classes // DISTINCT
    return columns | {"label": np.char.add("class_", ids.astype(str))}


def transform_table(inputs: Columns) -> Columns:
    numbers = [tf.cast(inputs[name], tf.float32) for name in sorted(inputs) if name.startswith(("float", "int"))]
    outputs = {"numbers_xf": tft.scale_to_z_score(tf.concat(numbers, 1), elementwise=True)}
    for name, value in inputs.items():
        if value.dtype == tf.string:
            outputs[f"{name}_xf"] = tft.compute_and_apply_vocabulary(value)
        elif name.startswith("size"):
            outputs[f"{name}_xf"] = value
    return outputs


def texts(longest: int = 0) -> Columns:
    """Each text starts with a word for each of its tags. With `longest`, a few texts have up to so many words."""
    dice = np.random.default_rng(0)
    tags = [dice.choice(TAGS, dice.integers(1, 4), replace=False) for _ in range(DISTINCT)]
    lengths = dice.integers(3, 60, DISTINCT)
    if longest:
        lengths = np.minimum(longest, 10 + 10 * dice.pareto(1.5, DISTINCT)).astype(int)
    words = [[*own, *dice.integers(TAGS, WORDS, length)] for own, length in zip(tags, lengths, strict=True)]
    return {
        "words": [[f"w{word}" for word in text] for text in words],
        "label": [",".join(f"tag{tag}" for tag in own) for own in tags],
    }


def short_texts_and_one_long() -> Columns:
    columns = texts()
    columns["words"] = [words[:20] for words in columns["words"]]
    columns["words"][DISTINCT // 2] = [f"w{word}" for word in range(WORDS)]
    return columns


def growing_notes(rows: int) -> Iterator[bytes]:
    """From 100 bytes to 100,000."""
    return (b"x" * size for size in np.linspace(100, 100_000, rows).astype(int))


def transform_texts(inputs: Columns, *, ragged: bool = False) -> Columns:
    tags = tft.compute_and_apply_vocabulary(tf.strings.split(inputs["label"][:, 0], ","))
    ids = tft.compute_and_apply_vocabulary(inputs["words"])
    if ragged:
        words = tf.RaggedTensor.from_sparse(ids) + 1
    else:
        widened = tf.sparse.reset_shape(ids, [ids.dense_shape[0], PADDED_WORDS])
        words = tf.ensure_shape(tf.sparse.to_dense(widened, -1) + 1, [None, PADDED_WORDS])
    return {"words_xf": words, "label_xf": tf.reduce_max(tf.one_hot(tags.to_tensor(-1), TAGS), 1)}


def images(side: int) -> Columns:
    """JPEGs of noise, whose label is their strongest colour."""
    dice = np.random.default_rng(0)
    ids = np.arange(DISTINCT_IMAGES) % 3
    tints = 100 * np.eye(3, dtype=int)[ids]
    pixels = dice.integers(0, 128, (DISTINCT_IMAGES, side, side, 3)) + tints[:, None, None]
    return {"image": [tf.io.encode_jpeg(each.astype(np.uint8)).numpy() for each in pixels], "label": ids}


def transform_images(inputs: Columns, side: int) -> Columns:
    decoded = tf.map_fn(
        lambda data: tf.io.decode_jpeg(data, 3),
        inputs["image"][:, 0],
        fn_output_signature=tf.TensorSpec([side, side, 3], tf.uint8),
    )
    return {"image_xf": tf.cast(decoded, tf.float32) / 255, "label_xf": inputs["label"]}
