"""What to tell a user whose model doesn't offer the Evaluator what the config asks for."""

from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs

SIGNATURE = "transform_features"  # as TFX's templates name it

KERAS_2_HELP = "set TF_USE_LEGACY_KERAS=1 before Python starts, for the guard and for the Evaluator"
KERAS_2_NOTE = "this is a Keras 2 export, which the Evaluator loads as Keras only with TF_USE_LEGACY_KERAS=1"

EXPORT_SNIPPET = (
    "model.tft_layer = tf_transform_output.transform_features_layer()",
    "@tf.function(input_signature=[tf.TensorSpec([None], tf.string, name='examples')])",
    "def transform_features(examples):  # the full feature spec: the label stays in",
    "    return model.tft_layer(tf.io.parse_example(examples, tf_transform_output.raw_feature_spec()))",
    "signatures['transform_features'] = transform_features",
)

MEND_SNIPPET = (
    "mended = SignatureGen(model=trainer.outputs['model'], transform_graph=transform.outputs['transform_graph'])",
    "evaluator = Evaluator(model=mended.outputs['model'], ...)  # and the same for the Pusher",
)


def export_help(inputs: MetricInputs, label_key: str) -> str:
    """The help that goes with `EXPORT_SNIPPET`."""
    set_label = setting(inputs.model_plan.key_path("label", inputs.metric.output), label_key).says
    return (
        f"export a signature that returns `{label_key}`, "
        f'then {set_label} and preprocessing_function_names=["transform_features"]'
    )
