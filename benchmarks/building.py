"""Builds a real TransformGraph, and a Keras model behind it, without a pipeline."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import apache_beam as beam
import numpy as np
import tensorflow as tf
import tensorflow_transform as tft
import tensorflow_transform.beam as tft_beam
from tensorflow_transform.tf_metadata import dataset_metadata, metadata_io, schema_utils
from tfx_bsl.public import tfxio

from tfx_dtype_guard.evaluator import beam_runner

RECORDS = [tf.TensorSpec([None], tf.string, name="examples")]


def example(row: Mapping[str, Any]) -> bytes:
    """A value of None leaves its feature out."""
    message = tf.train.Example()
    for name, value in row.items():
        if value is not None:
            values, feature = np.ravel(np.array(value, object)).tolist(), message.features.feature[name]
            if values and isinstance(values[0], str | bytes):
                feature.bytes_list.value.extend(v.encode() if isinstance(v, str) else v for v in values)
            elif values and isinstance(values[0], float | np.floating):
                feature.float_list.value.extend(values)
            else:
                feature.int64_list.value.extend(values)
    return message.SerializeToString(deterministic=True)  # the sample goes by the bytes


def records(columns: Mapping[str, Any]) -> list[bytes]:
    return [example(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


def write(path: Path | str, serialized: Any) -> None:
    tf.io.gfile.makedirs(str(path).rpartition("/")[0])
    with tf.io.TFRecordWriter(str(path), "GZIP" if str(path).endswith(".gz") else "") as writer:
        for record in serialized:
            writer.write(record)


def analyze(
    folder: Path, preprocessing_fn: Callable[..., Any], serialized: Sequence[bytes], spec: Mapping[str, Any]
) -> Any:
    """Writes what a Transform component's `transform_graph` holds."""
    schema = schema_utils.schema_from_feature_spec(spec)
    source = tfxio.TFExampleBeamRecord("memory", ["benchmark"], schema)
    with tempfile.TemporaryDirectory() as temp, beam_runner.pipeline(()) as pipeline, tft_beam.Context(temp):
        batches = pipeline | beam.Create(serialized) | source.BeamSource()
        graph = (batches, source.TensorAdapterConfig()) | tft_beam.AnalyzeDataset(preprocessing_fn)
        _ = graph | tft_beam.WriteTransformFn(str(folder))
    metadata_io.write_metadata(dataset_metadata.DatasetMetadata(schema), str(folder / "metadata"))
    return tft.TFTransformOutput(str(folder))


def signatures(
    model: Any, graph: Any, labels: Sequence[str], serve: Callable[..., Any] | None = None
) -> dict[str, Any]:
    """The two signatures of TFX's templates. `serve` gets the raw and the transformed features."""
    model.tft_layer = graph.transform_features_layer()
    spec = graph.raw_feature_spec()

    @tf.function(input_signature=RECORDS)
    def serving_default(examples: Any) -> Any:
        raw = tf.io.parse_example(examples, {name: each for name, each in spec.items() if name not in labels})
        outputs = serve(raw, model.tft_layer(raw)) if serve else model(model.tft_layer(raw))
        return outputs if isinstance(outputs, dict) else {"outputs": outputs}

    @tf.function(input_signature=RECORDS)
    def transform_features(examples: Any) -> Any:
        return model.tft_layer(tf.io.parse_example(examples, spec))

    return {"serving_default": serving_default, "transform_features": transform_features}
