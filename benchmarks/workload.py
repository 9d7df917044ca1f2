"""A kind of data with its Transform graph, model and config, and how all of them get onto the disk."""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import tf_keras
from google.protobuf import text_format
from tensorflow_model_analysis.proto import config_pb2

from benchmarks import building

Columns = dict[str, Any]

SIGNATURES = 'signature_name: "serving_default" preprocessing_function_names: "transform_features"'
_ONLY_THESE = " options { include_default_metrics { value: false } }"  # the compiled loss would slow the Evaluator
_LISTS = ("words",)  # the features whose length varies


def is_label(feature: str) -> bool:
    return feature.startswith(("label", "size"))


def one_metric(class_name: str) -> str:
    metric = f'metrics {{ class_name: "{class_name}" }}'
    return f'model_specs {{ label_key: "label_xf" {SIGNATURES} }} metrics_specs {{ {metric} }}'


@dataclass(frozen=True, kw_only=True)
class Workload:
    """One kind of data, with the Transform graph and the model that go with it."""

    large: int  # rows
    columns: Callable[[], Columns]
    preprocessing_fn: Callable[[Columns], Columns]
    model: Callable[[Columns], Any]  # gets the transformed columns
    config: str = one_metric("SparseCategoricalAccuracy")
    baseline: bool = False
    spoiled: bool = False  # every evaluated row has a label that the vocabulary lacks
    shards: int = 1
    notes: Callable[[int], Iterable[bytes]] | None = None  # for so many rows, one more feature that nothing reads
    floor_batch: int = 8192
    max_predictions: int | None = None  # for a costly model, which is timed with and without it

    def build(self, folder: Path, rows: int) -> dict[str, Any]:
        """The arguments of `check`. What an earlier run built is kept."""
        examples = folder / f"examples-{rows}"
        if not (folder / "model").exists():
            self._train(folder)
        if not examples.exists():
            self._write(examples / "Split-eval", rows)
        return {
            "examples": str(examples),
            "model": str(folder / "model"),
            "baseline_model": str(folder / "baseline") if self.baseline else None,
            "transform_graph": str(folder / "graph"),
            "eval_config": text_format.Parse(self.config + _ONLY_THESE, config_pb2.EvalConfig()),
        }

    def _write(self, split: Path, rows: int) -> None:
        columns = self.columns()
        if self.spoiled:
            columns["label"] = ["unheard of"] * len(columns["label"])
        records: Iterable[bytes] = itertools.cycle(building.records(columns))
        if self.notes:
            records = map(_with_note, records, self.notes(rows))
        shards = min(self.shards, rows)
        for shard in range(shards):
            building.write(split / f"data-{shard:05}.gz", itertools.islice(records, rows // shards))

    def _train(self, folder: Path) -> None:
        tf_keras.utils.set_random_seed(0)
        columns = self.columns()
        serialized = building.records(columns)
        spec = {name: _feature_spec(name, values[0]) for name, values in columns.items()}
        graph = building.analyze(folder / "graph", self.preprocessing_fn, serialized, spec)
        features = graph.transform_features_layer()(tf.io.parse_example(serialized, spec))
        labels = list(filter(is_label, columns))
        for name in ("baseline", "model") if self.baseline else ("model",):
            model = self.model(features)
            path = str(folder / name / "Format-Serving")
            signatures = building.signatures(model, graph, labels)
            if isinstance(model, tf_keras.Model):
                model.save(path, signatures=signatures)
            else:
                tf.saved_model.save(model, path, signatures=signatures)


def _with_note(record: bytes, note: bytes) -> bytes:
    example = tf.train.Example.FromString(record)
    example.features.feature["note"].bytes_list.value.append(note)
    return example.SerializeToString(deterministic=True)


def _feature_spec(name: str, value: Any) -> Any:
    dtype = {"f": tf.float32, "i": tf.int64}.get(np.ravel(value).dtype.kind, tf.string)
    return tf.io.VarLenFeature(dtype) if name in _LISTS else tf.io.FixedLenFeature([1], dtype)
