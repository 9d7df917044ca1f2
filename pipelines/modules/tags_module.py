"""Transform and Trainer code for tagged texts. The label `tags` is a string such as "billing,login"."""

from typing import Any

import tensorflow as tf
import tensorflow_transform as tft
import tf_keras
from tfx import v1 as tfx
from tfx_bsl.public import tfxio

TAGS, WORDS = 4, 64
RECORDS = [tf.TensorSpec([None], tf.string, name="examples")]


def _multi_hot(text: Any, separator: str, width: int, name: str) -> Any:
    ids = tft.compute_and_apply_vocabulary(tf.strings.split(text[:, 0], separator), top_k=width, vocab_filename=name)
    return tf.reduce_max(tf.one_hot(ids.to_tensor(-1), width), axis=1)


def preprocessing_fn(inputs: dict[str, Any]) -> dict[str, Any]:
    return {
        "text_xf": _multi_hot(inputs["text"], " ", WORDS, "words"),
        "tags_xf": _multi_hot(inputs["tags"], ",", TAGS, "tags"),
    }


def run_fn(fn_args: tfx.components.FnArgs) -> None:
    graph = tft.TFTransformOutput(fn_args.transform_graph_path)
    options = tfxio.TensorFlowDatasetOptions(batch_size=32, label_key="tags_xf", shuffle_seed=0)
    train = fn_args.data_accessor.tf_dataset_factory(fn_args.train_files, options, graph.transformed_metadata.schema)

    tf_keras.utils.set_random_seed(0)
    words = tf_keras.Input((WORDS,), name="text_xf")
    model = tf_keras.Model({"text_xf": words}, tf_keras.layers.Dense(TAGS, "sigmoid")(words))
    model.compile(tf_keras.optimizers.Adam(0.05), "binary_crossentropy")
    model.fit(train, steps_per_epoch=fn_args.train_steps, verbose=0)

    model.tft_layer = graph.transform_features_layer()
    spec = graph.raw_feature_spec()

    @tf.function(input_signature=RECORDS)
    def serve(examples: Any) -> dict[str, Any]:
        return {"outputs": model(model.tft_layer(tf.io.parse_example(examples, {"text": spec["text"]})))}

    # The fault: no signature gives the Evaluator `tags_xf`.
    model.save(fn_args.serving_model_dir, save_format="tf", signatures={"serving_default": serve})
