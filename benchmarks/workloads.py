"""The benchmark's data and models. Each has a real TransformGraph and a briefly trained Keras model."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_transform as tft
import tf_keras
from google.protobuf import text_format
from tensorflow_model_analysis.proto import config_pb2
from tf_keras import layers

from benchmarks import building

_IMAGE_RANK = 4  # batch, height, width, channels
DISTINCT = 5000  # rows, which a file repeats: far more than gzip's window holds
_SPEC = 'signature_name: "serving_default" preprocessing_function_names: "transform_features"'
_ONE = f'model_specs {{ label_key: "label_xf" {_SPEC} }} metrics_specs {{ metrics {{ class_name: "%s" }} }}'
_TWO = f"""model_specs {{ {_SPEC}
    label_keys {{ key: "kind" value: "label_xf" }} label_keys {{ key: "size" value: "size_xf" }} }}
    metrics_specs {{ output_names: "kind" metrics {{ class_name: "SparseCategoricalAccuracy" }} }}
    metrics_specs {{ output_names: "size" metrics {{ class_name: "MeanSquaredError" }} }}"""
_ONLY_THESE = " options { include_default_metrics { value: false } }"  # the compiled loss would slow the Evaluator
_LABELS = ("label", "size")
Columns = dict[str, Any]


def _table(floats: int, ints: int, strings: int, classes: int) -> Columns:
    dice = np.random.default_rng(0)
    columns: Columns = {f"float_{i}": dice.normal(size=DISTINCT) for i in range(floats)}
    columns |= {f"int_{i}": dice.integers(100, size=DISTINCT) for i in range(ints)}
    columns |= {
        f"string_{i}": np.char.add("value_", dice.integers(20, size=DISTINCT).astype(str)) for i in range(strings)
    }
    ids = np.argsort(np.argsort(columns["float_0"])) * classes // DISTINCT
    return columns | {"label": np.char.add("class_", ids.astype(str))}


def _tabular(inputs: Columns) -> Columns:
    numbers = [
        tf.cast(value, tf.float32) for name, value in sorted(inputs.items()) if name.startswith(("float", "int"))
    ]
    outputs = {"numbers_xf": tft.scale_to_z_score(tf.concat(numbers, 1), elementwise=True)}
    outputs |= {
        f"{name}_xf": tft.compute_and_apply_vocabulary(value)
        for name, value in inputs.items()
        if value.dtype == tf.string
    }
    return outputs | ({"size_xf": inputs["size"]} if "size" in inputs else {})


def _texts() -> Columns:
    dice = np.random.default_rng(0)
    tags = [dice.choice(20, dice.integers(1, 4), replace=False) for _ in range(DISTINCT)]
    words = [[f"w{w}" for w in (*own, *dice.integers(20, 2000, dice.integers(3, 60)))] for own in tags]
    return {"words": words, "label": [",".join(f"tag{tag}" for tag in own) for own in tags]}


def _text(inputs: Columns) -> Columns:
    tags = tft.compute_and_apply_vocabulary(tf.strings.split(inputs["label"][:, 0], ","))
    words = tf.sparse.to_dense(
        tf.sparse.reset_shape(tft.compute_and_apply_vocabulary(inputs["words"]), [inputs["words"].dense_shape[0], 64]),
        -1,
    )
    return {
        "words_xf": tf.ensure_shape(words + 1, [None, 64]),
        "label_xf": tf.reduce_max(tf.one_hot(tags.to_tensor(-1), 20), 1),
    }


def _images() -> Columns:
    dice, ids = np.random.default_rng(0), np.arange(1000) % 3
    pixels = dice.integers(0, 128, (1000, 64, 64, 3)) + 100 * np.eye(3, dtype=int)[ids][:, None, None]
    return {"image": [tf.io.encode_jpeg(each.astype(np.uint8)).numpy() for each in pixels], "label": ids}


def _image(inputs: Columns) -> Columns:
    decoded = tf.map_fn(
        lambda data: tf.io.decode_jpeg(data, 3),
        inputs["image"][:, 0],
        fn_output_signature=tf.TensorSpec([64, 64, 3], tf.uint8),
    )
    return {"image_xf": tf.cast(decoded, tf.float32) / 255, "label_xf": inputs["label"]}


def _model(features: Columns, classes: int) -> Any:
    inputs = {
        k: tf_keras.Input(v.shape[1:], name=k, dtype=v.dtype)
        for k, v in features.items()
        if k.removesuffix("_xf") not in _LABELS
    }

    def encoded(tensor: Any) -> Any:
        if tensor.dtype == tf.int64:
            return layers.GlobalMaxPooling1D()(layers.Embedding(2048, 8)(tensor))
        if tensor.shape.rank == _IMAGE_RANK:
            return layers.GlobalAveragePooling2D()(layers.Conv2D(16, 3, 2, activation="relu")(tensor))
        return tensor

    parts = [encoded(each) for each in inputs.values()]
    hidden = layers.Dense(64, "relu")(layers.concatenate(parts) if len(parts) > 1 else parts[0])
    multi_label = features["label_xf"].shape[-1] > 1
    outputs = layers.Dense(classes, "sigmoid" if multi_label else "softmax", name="kind")(hidden)
    losses: Any = "binary_crossentropy" if multi_label else "sparse_categorical_crossentropy"
    labels = features["label_xf"]
    if "size_xf" in features:
        outputs, losses = (
            {"kind": outputs, "size": layers.Dense(1, name="size")(hidden)},
            {"kind": losses, "size": "mse"},
        )
        labels = {"kind": labels, "size": features["size_xf"]}
    model = tf_keras.Model(inputs, outputs)
    model.compile(tf_keras.optimizers.Adam(0.01), losses)
    model.fit({name: features[name] for name in inputs}, labels, batch_size=128, epochs=3, verbose=0)
    return model


@dataclass(frozen=True)
class Workload:
    """One kind of data, with the Transform graph and the model that go with it."""

    large: int
    columns: Callable[[], Columns]
    preprocessing_fn: Callable[[Columns], Columns] = _tabular
    classes: int = 3
    config: str = _ONE % "SparseCategoricalAccuracy"
    baseline: bool = False
    spoiled: bool = False  # every evaluated row has a label that the vocabulary lacks
    floor_batch: int = 8192

    def build(self, folder: Path, rows: int) -> dict[str, Any]:
        """The arguments of `check`. What an earlier run built is kept."""
        examples = folder / f"examples-{rows}"
        if not (folder / "model").exists():
            self._train(folder)
        if not examples.exists():
            columns = self.columns()
            columns |= {"label": ["unheard of"] * DISTINCT} if self.spoiled else {}
            building.write(
                examples / "Split-eval" / "data.gz", itertools.islice(itertools.cycle(building.records(columns)), rows)
            )
        return {
            "examples": str(examples),
            "model": str(folder / "model"),
            "baseline_model": str(folder / "baseline") if self.baseline else None,
            "transform_graph": str(folder / "graph"),
            "eval_config": text_format.Parse(self.config + _ONLY_THESE, config_pb2.EvalConfig()),
        }

    def _train(self, folder: Path) -> None:
        tf_keras.utils.set_random_seed(0)
        columns = self.columns()
        serialized = building.records(columns)
        kinds = {name: np.ravel(values[0]).dtype.kind for name, values in columns.items()}
        spec = {
            name: tf.io.FixedLenFeature([1], {"f": tf.float32, "i": tf.int64}.get(kind, tf.string))
            for name, kind in kinds.items()
        }
        spec |= {"words": tf.io.VarLenFeature(tf.string)} if "words" in spec else {}
        graph = building.analyze(folder / "graph", self.preprocessing_fn, serialized, spec)
        features = graph.transform_features_layer()(tf.io.parse_example(serialized, spec))
        for name in ("baseline", "model") if self.baseline else ("model",):
            model = _model(features, self.classes)
            model.save(str(folder / name / "Format-Serving"), signatures=building.signatures(model, graph, _LABELS))


def _narrow() -> Columns:
    return _table(10, 4, 3, 3)


def _with_size() -> Columns:
    columns = _narrow()
    return columns | {"size": 2 * columns["float_1"]}


WORKLOADS = {
    "narrow": Workload(1_000_000, _narrow),
    "500-features": Workload(50_000, lambda: _table(499, 0, 0, 3)),
    "1000-classes": Workload(300_000, lambda: _table(10, 4, 3, 1000), classes=1000),
    "text": Workload(300_000, _texts, _text, 20, _ONE % "BinaryCrossentropy"),
    "images": Workload(30_000, _images, _image, floor_batch=512),
    "two-outputs": Workload(300_000, _with_size, config=_TWO, baseline=True),
    "every-row-bad": Workload(1_000_000, _narrow, spoiled=True),
}
