"""The benchmark's models. Each is made from the transformed columns."""

from types import ModuleType
from typing import Any

import tensorflow as tf
import tf_keras
from tf_keras import layers

from benchmarks import data
from benchmarks.workload import Columns, is_label

_IMAGE_RANK = 4  # batch, height, width, channels
_VOCABULARY = 2048
_TRANSFORMER_BLOCKS = 4
_TRANSFORMER_WIDTH = 128
_HEADS = 4


def small(features: Columns, classes: int = 3) -> Any:
    """One hidden layer, briefly trained. Each label that is named `size` gets an output of its own."""
    inputs = {
        name: tf_keras.Input(value.shape[1:], name=name, dtype=value.dtype, ragged=isinstance(value, tf.RaggedTensor))
        for name, value in features.items()
        if not is_label(name)
    }
    parts = [_encode(each) for each in inputs.values()]
    hidden = layers.Dense(64, "relu")(layers.concatenate(parts) if len(parts) > 1 else parts[0])

    is_multi_label = features["label_xf"].shape[-1] > 1
    outputs = {"kind": layers.Dense(classes, "sigmoid" if is_multi_label else "softmax", name="kind")(hidden)}
    losses = {"kind": "binary_crossentropy" if is_multi_label else "sparse_categorical_crossentropy"}
    labels = {"kind": features["label_xf"]}
    for name in (name.removesuffix("_xf") for name in features if name.startswith("size")):
        outputs[name] = layers.Dense(1, name=name)(hidden)
        losses[name] = "mse"
        labels[name] = features[f"{name}_xf"]

    model = tf_keras.Model(inputs, _unwrap(outputs))
    model.compile(tf_keras.optimizers.Adam(0.01), _unwrap(losses))
    model.fit({name: features[name] for name in inputs}, _unwrap(labels), batch_size=128, epochs=3, verbose=0)
    return model


def _unwrap(by_output: dict[str, Any]) -> Any:
    """A single output has no name."""
    return by_output if len(by_output) > 1 else by_output["kind"]


def _encode(tensor: Any) -> Any:
    if isinstance(tensor.type_spec, tf.RaggedTensorSpec):
        tensor = tensor.to_tensor()  # pads each batch to its longest row
    if tensor.dtype == tf.int64:
        return layers.GlobalMaxPooling1D()(layers.Embedding(_VOCABULARY, 8)(tensor))
    if tensor.shape.rank == _IMAGE_RANK:
        return layers.GlobalAveragePooling2D()(layers.Conv2D(16, 3, 2, activation="relu")(tensor))
    return tensor


def mobilenet(features: Columns, keras: ModuleType) -> Any:
    """MobileNetV2, with random weights. `keras` is Keras 2 or Keras 3."""
    shape = tuple(features["image_xf"].shape[1:])
    image = keras.Input(shape, name="image_xf")
    body = keras.applications.MobileNetV2(shape, weights=None, classes=3)
    return keras.Model({"image_xf": image}, body(image))


def transformer(features: Columns, keras: ModuleType) -> Any:
    """A small encoder, with random weights. It pads ragged words to the batch's longest row."""
    ragged = isinstance(features["words_xf"], tf.RaggedTensor)
    words = keras.Input(tuple(features["words_xf"].shape[1:]), name="words_xf", dtype="int64", ragged=ragged)
    state = keras.layers.Embedding(_VOCABULARY, _TRANSFORMER_WIDTH)(words.to_tensor() if ragged else words)
    for _ in range(_TRANSFORMER_BLOCKS):
        attended = keras.layers.MultiHeadAttention(_HEADS, _TRANSFORMER_WIDTH // _HEADS)(state, state)
        state = keras.layers.LayerNormalization()(state + attended)
        widened = keras.layers.Dense(4 * _TRANSFORMER_WIDTH, "relu")(state)
        state = keras.layers.LayerNormalization()(state + keras.layers.Dense(_TRANSFORMER_WIDTH)(widened))
    scores = keras.layers.Dense(data.TAGS, "sigmoid")(keras.layers.GlobalAveragePooling1D()(state))
    return keras.Model({"words_xf": words}, scores)
