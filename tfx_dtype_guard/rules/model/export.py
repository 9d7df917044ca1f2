"""Inside the saved model"""

from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.export import GraphFault, GraphFaultKind, ReloadFaultKind
from tfx_dtype_guard.rules.base import Evidence, Problem, rule
from tfx_dtype_guard.words import names

_LIBRARIES = {
    "tensorflow_text": (
        "TFText",
        "Regex",
        "Sentencepiece",
        "Wordpiece",
        "Whitespace",
        "UnicodeScript",
        "CaseFold",
        "NormalizeUTF8",
        "Fast",
    ),
    "tensorflow_decision_forests": ("SimpleML",),
    "tensorflow_io": ("IO>", "Io"),
    "tensorflow_addons": ("Addons>",),
    "struct2tensor": ("DecodeProtoSparse", "EquiJoin", "RunLengthBefore"),
    "scann": ("Scann>",),
    "tensorflow_recommenders_addons": ("TFRA>",),
}
_RELOAD_ADVICE = {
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


def _faults(ev: Evidence, *kinds: GraphFaultKind) -> list[GraphFault]:
    return [fault for fault in ev.export_files.graph_faults if fault.kind in kinds]


def _unloadable(headline: str, advice: str) -> Any:
    return Problem(headline, advice, model="candidate", step="prediction", explains=("model-unloadable",))


@rule("python-callback", proved_by_sample=True)
def python_callback(ev: Evidence) -> Iterator[Any]:
    """A signature or the Transform graph calls back into Python.

    A graph stores only a number for a `py_function`, `numpy_function` or `py_func`. That works in the process that made
    it, as under the local runners. Any other process fails on it, or runs an unrelated callback.

    Bad: `tf.py_function(str.lower, ...)` in a `preprocessing_fn`.
    Good: `tf.strings.lower`
    """
    if faults := _faults(ev, GraphFaultKind.CALLBACK):
        record_ids = dict.fromkeys(
            "the TransformGraph" if fault.in_transform else f"`{fault.where}`" for fault in faults
        )
        yield Problem(
            f"a Python callback ({names(sorted({fault.name for fault in faults}))}) is in "
            f"{' and '.join(record_ids)}, and works in no other process",
            "replace tf.py_function, tf.numpy_function and tft.apply_pyfunc with TensorFlow ops",
            model="candidate",
            step="function",
            explains=("model-raises", "unknown-rank-input"),
        )


@rule("broken-graph", proved_by_sample=True)
def broken_graph(ev: Evidence) -> Iterator[Any]:
    """The saved graph has an edge of the wrong dtype, or two functions of one name.

    TensorFlow's own export writes neither. For the second it reports a cyclic dependency, which misleads.

    Bad: a SavedModel that a script edited or merged.
    Good: the model as TensorFlow exported it.
    """
    for fault in _faults(ev, GraphFaultKind.WRONG_EDGE, GraphFaultKind.DUPLICATE_FUNCTION):
        cause = (
            f"node `{fault.name}` {fault.where}"
            if fault.kind == GraphFaultKind.WRONG_EDGE
            else f"two of its functions are named `{fault.name}`"
        )
        yield _unloadable(
            f"the model does not load: {cause}", "export it again, without the step that rewrites its graph"
        )


@rule("unregistered-op", proved_by_sample=True)
def unregistered_op(ev: Evidence) -> Iterator[Any]:
    """The model uses an op from a library that this process hasn't loaded.

    Training imported it. The Evaluator, in a process of its own, has not.

    Bad: a TF Text tokenizer, and an image without `tensorflow_text`.
    Good: the library installed, and imported by the Evaluator's `module_file`.
    """
    for fault in _faults(ev, GraphFaultKind.UNREGISTERED_OP):
        library = next((name for name, starts in _LIBRARIES.items() if fault.name.startswith(starts)), None)
        advice = (
            f"install {f'`{library}`' if library else 'the library that has this op'}, "
            "and import it in the Evaluator's `module_file`"
        )
        yield _unloadable(f"the model does not load: the op `{fault.name}` ({fault.where}) is not registered", advice)


@rule("damaged-export", proved_by_sample=True)
def damaged_export(ev: Evidence) -> Iterator[Any]:
    """An asset of the model is missing, or its variables can't be read.

    A copy that takes only `saved_model.pb`, or that was interrupted, does this.

    Bad: an export without its `assets/` folder.
    Good: the whole folder.
    """
    for fault in _faults(ev, GraphFaultKind.MISSING_ASSET, GraphFaultKind.DAMAGED_VARIABLES):
        state = "is missing" if fault.kind == GraphFaultKind.MISSING_ASSET else "is missing or damaged"
        yield _unloadable(f"the model's `{fault.name}` {state}", "copy the whole export, or export the model again")


@rule("asset-outside-export", proved_by_sample=True)
def asset_outside_export(ev: Evidence) -> Iterator[Any]:
    """The model reads a file that is not part of its export.

    It works until that file moves or expires, and never on a server that can't see it.

    Bad: a vocabulary's path written into the graph as a string.
    Good: `tf.saved_model.Asset(path)`, held by an attribute of the model.
    """
    for fault in _faults(ev, GraphFaultKind.OUTSIDE_ASSET):
        yield Problem(
            f"the model reads `{fault.name}`, which is outside its export",
            "wrap the path in tf.saved_model.Asset, "
            "and keep that (or the Transform layer) as an attribute of the model",
            model="candidate",
            explains=("model-unloadable", "model-raises"),
        )


@rule("keras-reload", "warning", proved_by_sample=True)
def keras_reload(ev: Evidence) -> Iterator[Any]:
    """A Keras model doesn't come back as it was saved.

    An int64 constant returns as int32, or a custom object is unknown. The signatures still serve, but the Evaluator
    falls back to a plain SavedModel without a word, and drops the compiled metrics. It is an error where the config
    needs the Keras model: `model_type: "tf_keras"`, a layer as preprocessing function, or a threshold by name.

    Bad: `tf.maximum(tf.constant(1, tf.int64), ids)`
    Good: `tf.maximum(ids, tf.constant(1, tf.int64))`
    """
    if not (fault := ev.export_files.reload_fault):
        return
    plan = next(model for model in ev.plan.models if model.role == "candidate")
    loaded, layer = ev.models[plan.name], f" at layer `{fault.name}`" if fault.name else ""
    if fault.kind == ReloadFaultKind.OUTPUT_DTYPE:
        yield Problem(
            f"the Keras model's output{layer} was {fault.detail}",
            _RELOAD_ADVICE[ReloadFaultKind.OUTPUT_DTYPE],
            model="candidate",
        )
        return
    needs = {
        "model-unloadable": loaded.load_error,
        "function-not-found": loaded.uncallable_attributes,
        "threshold-without-metric": any(t.by_name for t in ev.plan.thresholds),
    }
    cause = f": it lacks the custom object `{fault.name}`" if fault.kind == ReloadFaultKind.CUSTOM_OBJECT else layer
    yield Problem(
        f"Keras cannot reload the model{cause}",
        _RELOAD_ADVICE[fault.kind],
        {"error": fault.detail},
        ("the model still serves, but the Evaluator silently drops its compiled metrics",)
        + ("this config needs the Keras model",) * any(needs.values()),
        severity="error" if any(needs.values()) else "warning",
        model="candidate",
        explains=tuple(code for code, needed in needs.items() if needed),
    )


@rule("narrowed-input", "warning")
def narrowed_input(ev: Evidence) -> Iterator[Any]:
    """The model casts a transformed feature to a dtype that can't hold its values.

    Keras casts to an input's dtype without a word, and the default is float32. Where distinct ids become one it is an
    error. A large number that is used as a magnitude, such as a timestamp, is only rounded, and is no fault.

    Bad: `keras.Input((1,), name="user_id")` before an IntegerLookup, with ids above 2**24.
    Good: the same with `dtype="int64"`.
    """
    for found in ev.export.narrowings:
        effect = "distinct ids become one" if found.collides else "values change"
        yield Problem(
            f"`{found.feature}` is {found.source_dtype}, but the model casts it to {found.target_dtype}, and {effect}",
            f'give the model\'s input dtype="{found.source_dtype}"',
            {"changed": f"{found.changed_rows:,} of {ev.export.rows:,} sampled examples"},
            severity="error" if found.collides else "warning",
            model="candidate",
            step="prediction",
        )


@rule("transform-skew")
def transform_skew(ev: Evidence) -> Iterator[Any]:
    """The model's preprocessing is not the TransformGraph's.

    It was exported with another run's vocabulary or statistics, so it sees other inputs than it was trained on.

    Bad: a Trainer that loads the Transform output from a fixed path.
    Good: `tft.TFTransformOutput(fn_args.transform_graph_path)`
    """
    for skew in ev.export.skews[:1]:
        yield Problem(
            f"`{skew.function}` differs from the TransformGraph: {skew.differences[0]}",
            "export the model with this run's TransformGraph",
            {"sample": f"{ev.export.rows:,} examples"},
            skew.differences[1:5],
            model="candidate",
            step="function",
            explains=("serving-skew", "label-order"),
        )


@rule("serving-skew", "warning")
def serving_skew(ev: Evidence) -> Iterator[Any]:
    """`serving_default` ranks classes or rows otherwise than the model does on the TransformGraph's outputs.

    It most likely skips the preprocessing. A softmax or an un-scaling in the signature keeps the order, and is no
    fault.

    Bad: `model(parsed_features)`
    Good: `model(tft_layer(parsed_features))`
    """
    if ev.export.reranked > 0.05:
        yield Problem(
            f"`serving_default` ranks {ev.export.reranked:.0%} of {ev.export.rows:,} sampled examples "
            "otherwise than the model does on transformed features",
            "apply the Transform layer in the serving signature",
            model="candidate",
            step="prediction",
        )


@rule("serving-needs-label", "warning")
def serving_needs_label(ev: Evidence) -> Iterator[Any]:
    """`serving_default` fails on an example without its label.

    The Evaluator's examples have one. Real requests don't.

    Bad: a serving function that parses the whole `raw_feature_spec()`.
    Good: the label popped from that spec.
    """
    if labels := ev.export.labels_needed_to_serve:
        headline = f"`serving_default` needs the label {names(labels)}, which real requests won't have"
        yield Problem(headline, "pop the label from the feature spec in the serving function only", model="candidate")
