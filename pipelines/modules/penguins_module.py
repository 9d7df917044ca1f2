"""Transform and Trainer code for the penguins. The label `species` is a string until Transform numbers it."""

from typing import Any

import tensorflow as tf
import tensorflow_transform as tft
import tf_keras
from tfx import v1 as tfx
from tfx_bsl.public import tfxio

MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
RECORDS = [tf.TensorSpec([None], tf.string, name="examples")]


def preprocessing_fn(inputs: dict[str, Any]) -> dict[str, Any]:
    outputs = {f"{name}_xf": tft.scale_to_z_score(tf.cast(inputs[name], tf.float32)) for name in MEASURES}
    outputs["species_xf"] = tft.compute_and_apply_vocabulary(inputs["species"], vocab_filename="species")
    return outputs


def run_fn(fn_args: tfx.components.FnArgs) -> None:
    graph = tft.TFTransformOutput(fn_args.transform_graph_path)
    options = tfxio.TensorFlowDatasetOptions(batch_size=32, label_key="species_xf", shuffle_seed=0)
    train = fn_args.data_accessor.tf_dataset_factory(fn_args.train_files, options, graph.transformed_metadata.schema)

    tf_keras.utils.set_random_seed(0)
    inputs = {f"{name}_xf": tf_keras.Input((1,), name=f"{name}_xf") for name in MEASURES}
    hidden = tf_keras.layers.Dense(16, "relu")(tf_keras.layers.concatenate(list(inputs.values())))
    model = tf_keras.Model(inputs, tf_keras.layers.Dense(3, "softmax")(hidden))
    model.compile(tf_keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy")
    model.fit(train, steps_per_epoch=fn_args.train_steps, verbose=0)

    model.tft_layer = graph.transform_features_layer()
    spec = graph.raw_feature_spec()

    @tf.function(input_signature=RECORDS)
    def serve(examples: Any) -> dict[str, Any]:
        features = tf.io.parse_example(examples, {name: spec[name] for name in MEASURES})
        return {"outputs": model(model.tft_layer(features))}

    @tf.function(input_signature=RECORDS)
    def transform_features(examples: Any) -> dict[str, Any]:
        return model.tft_layer(tf.io.parse_example(examples, spec))

    signatures = {"serving_default": serve, "transform_features": transform_features}
    model.save(fn_args.serving_model_dir, save_format="tf", signatures=signatures)
