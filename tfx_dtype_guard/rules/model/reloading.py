"""Reloading a Keras model"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.export import (
    ExportFiles,
    ReloadFault,
    ReloadFaultKind,
)
from tfx_dtype_guard.evidence.models import ModelInfo, Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule

_ADVICE = {
    ReloadFaultKind.CONSTANT_DTYPE: (
        "Keras saves constants without their dtype: put the tensor first, as in tf.maximum(x, constant), "
        "or use a Lambda or custom layer"
    ),
    ReloadFaultKind.OUTPUT_DTYPE: (
        "Keras saves constants without their dtype: build them inside a Lambda or a custom layer"
    ),
    ReloadFaultKind.CUSTOM_OBJECT: (
        "register it with @keras.utils.register_keras_serializable in a module that the Evaluator imports, "
        "or compile without it"
    ),
    ReloadFaultKind.OTHER: "load the export with tf_keras.models.load_model to see the whole error",
}


@rule("keras-reload", "warning", proved_by_sample=True)
def keras_reload(plan: Plan, models: Models, export_files: ExportFiles) -> Iterator[Problem]:
    """A Keras model doesn't come back as it was saved.

    An int64 constant returns as int32, or a custom object is unknown. The signatures still serve, but the Evaluator
    falls back to a plain SavedModel without a word, and drops the compiled metrics. It is an error where the config
    needs the Keras model: `model_type: "tf_keras"`, a layer as preprocessing function, or a threshold by name.

    Bad: `tf.maximum(tf.constant(1, tf.int64), ids)`
    Good: `tf.maximum(ids, tf.constant(1, tf.int64))`
    """
    fault = export_files.reload_fault
    if fault is None:
        return
    if fault.kind is ReloadFaultKind.OUTPUT_DTYPE:  # the model does load, so the config loses nothing
        yield Problem(headline=_headline(fault), help=_ADVICE[fault.kind], model="candidate")
        return
    effects = _effects_of_no_keras(plan, models[plan.candidate.name])
    notes = ["the model still serves, but the Evaluator silently drops its compiled metrics"]
    if effects:
        notes.append("this config needs the Keras model")
    yield Problem(
        headline=_headline(fault),
        help=_ADVICE[fault.kind],
        facts={"error": fault.detail},
        notes=tuple(notes),
        model="candidate",
        severity="error" if effects else "warning",
        explains=effects,
    )


def _headline(fault: ReloadFault) -> str:
    if fault.kind is ReloadFaultKind.CUSTOM_OBJECT:
        return f"Keras cannot reload the model: it lacks the custom object `{fault.name}`"
    layer = f" at layer `{fault.name}`" if fault.name else ""
    if fault.kind is ReloadFaultKind.OUTPUT_DTYPE:
        return f"the Keras model's output{layer} was {fault.detail}"
    return f"Keras cannot reload the model{layer}"


def _effects_of_no_keras(plan: Plan, model: ModelInfo) -> tuple[str, ...]:
    """The codes of the errors that follow where the config needs the Keras model."""
    codes = []
    if model.load_error:
        codes.append("model-unloadable")
    if model.uncallable_attributes:
        codes.append("function-not-found")
    if any(threshold.by_name for threshold in plan.thresholds):
        codes.append("threshold-without-metric")
    return tuple(codes)
