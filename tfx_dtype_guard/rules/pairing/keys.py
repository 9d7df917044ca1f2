"""Finding the label and the prediction"""

from typing import Any

from tfx_dtype_guard.evidence.output import LookupFault
from tfx_dtype_guard.evidence.plan import spelled
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.base import Problem, located, metric_rule, share
from tfx_dtype_guard.rules.core.edits import Change, Edit, setting
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, export_help
from tfx_dtype_guard.rules.use import Use
from tfx_dtype_guard.words import did_you_mean, names, nearest


def _lost(use: Use) -> str:
    """Why no example has the label. Empty if some do, or if another fault comes first."""
    if (
        use.label
        or not use.key
        or not use.label[ValueFlag.MISSING]
        or use.loaded.missing_functions
        or use.pair.lookup.fault
    ):
        return ""
    if use.key in use.ev.outside_schema:
        return "schema"
    if makers := _makers(use):
        called = set(use.loaded.transformed)
        same_but_for_label = called and called <= set(use.loaded.signatures.get(makers[0], ()))
        return "untraced" if same_but_for_label else "uncalled"
    if use.key in use.ev.graph_outputs:
        return "untraced"
    spelling = nearest(use.key, {*use.ev.features, *use.loaded.transformed}, 0.85)
    return (
        "untraced"
        if use.model.functions and not use.ev.graph_outputs and not spelling and _looks_transformed(use)
        else "absent"
    )


def _looks_transformed(use: Use) -> bool:
    return any(use.key.startswith(raw) or use.key.endswith(raw) for raw in use.ev.features)


def _makers(use: Use) -> list[str]:
    signatures = [name for name, outputs in use.loaded.signatures.items() if use.key in outputs]
    layers = [o.function for o in use.options if o.key == use.key and o.function in use.loaded.layers]
    return [name for name in signatures + layers if name not in (use.loaded.predicts_with, *use.model.functions)]


@metric_rule("label-key-unset", proved_by_sample=True)
def label_key_unset(use: Use) -> Any:
    """A metric needs a label, but the config names none for its output.

    There is no default label key. With `label_keys`, each metric needs `output_names`, and each output a key.

    Bad: `model_specs { }`
    Good: `model_specs { label_key: "species_xf" }`
    """
    from_module = use.ev.plan.has_module and not use.label[ValueFlag.MISSING]
    if use.key or use.label or not use.reads_label or from_module or use.pair.lookup.fault:
        return None
    if use.model.all_keys("label") and not use.metric.output:
        return Problem(
            f"the config has `label_keys`, but {use.name} names no output",
            "set `output_names` in its MetricsSpec",
            step="label",
        )
    return Problem(
        f"{use.name} needs a label, but the config names none"
        + (f" for `{use.metric.output}`" if use.metric.output else ""),
        f"set {spelled(use.model.key_path('label', use.metric.output)[2:])} to the feature that holds the label",
        use.label_config(),
        use.option_notes(),
        step="label",
        edits=use.label_edits(),
    )


@metric_rule("preprocessing-not-called", proved_by_sample=True)
def preprocessing_not_called(use: Use) -> Any:
    """The label is made by a function of the model that the config never calls.

    The Evaluator doesn't see the TransformGraph. Unasked, it calls only signatures named `transformed_features` and
    `transformed_labels`, and not the `transform_features` of TFX's templates.

    Bad: `label_key: "species_xf"` alone.
    Good: the same with `preprocessing_function_names: "transform_features"`.
    """
    if _lost(use) != "uncalled":
        return None
    path = (*use.model.path, "preprocessing_function_names")
    edits = tuple(setting(path, [*use.model.functions, name]) for name in _makers(use))
    return Problem(
        f"`{use.key}` is made by {names(_makers(use))}, but `preprocessing_function_names` doesn't name it",
        edits[0].says,
        {"config": spelled(path)},
        severity=use.block_if(use.reads_label),
        step="function",
        edits=edits,
    )


@metric_rule("label-not-exported", proved_by_sample=True)
def label_not_exported(use: Use) -> Any:
    """Transform makes the label, but the preprocessing function was traced without it, or there is none.

    The Evaluator gets `None` for the label. A layer such as `tft_layer` is saved with the features of its first
    call, so it lacks the label if the serving signature, which pops it, was built first.

    Bad: `preprocessing_function_names: "tft_layer"`, after that layer was traced for serving.
    Good: a `transform_features` signature that parses the full feature spec.
    """
    if _lost(use) != "untraced":
        return None
    called = sorted(set(use.loaded.transformed.values()))
    headline = f"`{use.key}` is made by Transform, but the model exports no function that returns it"
    if called:
        headline = f"{names(called)} doesn't return `{use.key}`, so the label comes out as None"
    notes = ("it was traced without the label: that was popped for serving, or the serving signature was built first",)
    return Problem(
        headline,
        f"call {names(_makers(use))} in its place" if _makers(use) else export_help(use._inputs, use.key),
        use.label_config() | ({"returned": names(sorted(use.loaded.transformed))} if called else {}),
        notes * bool(called) + use.option_notes(),
        () if _makers(use) else EXPORT_SNIPPET,
        severity=use.block_if(use.reads_label),
        step="function",
        edits=use.label_edits(),
    )


@metric_rule("label-not-found", proved_by_sample=True)
def label_not_found(use: Use) -> Any:
    """The label key is neither a feature nor an output of the preprocessing.

    Most metrics crash on it, and MeanLabel and Calibration give 0. A feature that the Evaluator's schema leaves out
    counts as missing.

    Bad: `label_key: "lable"`
    Good: `label_key: "label"`
    """
    if (why := _lost(use)) not in ("absent", "schema"):
        return None
    known = {*use.ev.features, *use.loaded.transformed} - {use.key}
    headline, advice = (
        f"the label `{use.key}` is in none of the examples",
        did_you_mean(use.key, known, f"name one of {names(sorted(known), 12)}"),
    )
    if why == "schema":
        headline, advice = (
            f"the label `{use.key}` is not in the schema, so the Evaluator drops it",
            "add it to the schema",
        )
    return Problem(
        headline,
        advice,
        use.label_config(),
        use.option_notes(),
        severity=use.block_if(use.reads_label),
        step="label",
        edits=use.label_edits(),
    )


@metric_rule("output-not-found", proved_by_sample=True)
def output_not_found(use: Use) -> Any:
    """`output_names` has a name that the model doesn't return.

    The Evaluator drops the name of a model's only output, so such a model takes no `output_names`.

    Bad: `output_names: "outputs"` for a model with one output.
    Good: no `output_names`.
    """
    if use.pair.lookup.fault is not LookupFault.UNKNOWN_OUTPUT or not (use.crashes or use.reads_label):
        return None
    output, offered, path = use.metric.output, use.pair.lookup.offered, (*use.metric.path[:2], "output_names")
    if not offered:
        edits: tuple[Edit, ...] = (Edit(f"remove {spelled(path)}", (Change(path),)),)
        headline, advice = (
            f"the config asks for the output `{output}`, but the model has one output, which has no name in TFMA",
            "remove `output_names`",
        )
    else:
        listed = dict.fromkeys(m.output for m in use.ev.plan.metrics if m.path[:2] == path[:2])
        edits = tuple(
            _rename_output(use, [new if old == output else old for old in listed], new)
            for new in nearest(output, offered) or offered[:4]
        )
        headline, advice = (
            f"the model has no output `{output}`; it has {names(offered)}",
            did_you_mean(output, offered, "name one of those"),
        )
    if use.metric.compiled:
        edits, advice = (
            (),
            "name the signature's outputs as the Keras model's, or set `options.include_default_metrics` to false",
        )
    return Problem(headline, advice, step="prediction", explains=("label-key-unset",), edits=edits)


def _rename_output(use: Use, listed: list[str], new: str) -> Edit:
    old = use.metric.output
    edit = setting((*use.metric.path[:2], "output_names"), listed)
    changes = list(edit.changes)
    for kind, keys in use.model.keys.items():
        if not isinstance(keys, str) and old in keys and new not in keys:
            path = (*use.model.path, f"{kind}_keys")
            changes += [Change((*path, new), keys[old]), Change((*path, old))]
    return Edit(
        edit.says + " and the keys to match" * (len(changes) > 1), tuple(changes), guess=not nearest(old, [new], 0.75)
    )


@metric_rule("prediction-not-found", proved_by_sample=True)
def prediction_not_found(use: Use) -> Any:
    """The Evaluator cannot tell which tensor or feature is the prediction.

    From a dict it takes `prediction_key`, or else the first of `scores`, `outputs`, `predictions`, `logistic`,
    `probabilities` and `logits`. With no model, `prediction_key` names a feature.

    Bad: a signature that returns `probs` and `embedding`, and no `prediction_key`.
    Good: `prediction_key: "probs"`; or, for several tasks, `output_names` and `label_keys`.
    """
    key, path = use.model.key("prediction", use.metric.output), use.model.key_path("prediction", use.metric.output)
    stored = use.loaded.type == "materialized_prediction" and use.prediction[ValueFlag.MISSING] and not use.prediction
    if not (use.pair.lookup.fault is LookupFault.UNKNOWN_KEY or stored) or not (use.crashes or use.reads_label):
        return None
    offered = sorted(use.ev.features - {use.key}) if stored else use.pair.lookup.offered
    if stored:
        headline, advice = (
            f"the prediction `{key}` is in none of the examples",
            "name the feature that holds the predictions",
        )
    else:
        headline = f"the model returns {names(offered)}, and " + (
            f"not `{key}`" if key else "the config doesn't say which to score"
        )
        advice = "set `prediction_key`; for several tasks, set `output_names` in each MetricsSpec, and `label_keys`"
    close = nearest(key, offered, 0.75)
    edits = tuple(setting(path, name, guess=not close) for name in close or ([] if stored else offered[:6]))
    return Problem(
        headline, did_you_mean(key, offered, advice), {"config": spelled(path)}, step="prediction", edits=edits
    )


@metric_rule("label-as-prediction", proved_by_sample=True, never_crashes=True)
def label_as_prediction(use: Use) -> Any:
    """The config scores the label against itself.

    Every model is then perfect.

    Bad: `signature_name: "transform_features"`, or a `prediction_key` that names the label.
    Good: `signature_name: "serving_default"`
    """
    loaded, output = use.loaded, use.metric.output
    if loaded.type == "materialized_prediction":
        same = use.key == use.model.key("prediction", output)
    else:
        scored = use.pair.lookup.chosen or output or next(iter(loaded.signatures.get(loaded.predicts_with, ())), "")
        same = scored == use.key and loaded.transformed.get(use.key) == loaded.predicts_with
    if not (same and use.reads_label and use.label and use.prediction):
        return None
    headline = f"`{use.key}` is both the label and the prediction, so any model is perfect"
    return Problem(headline, "score the signature or the feature that holds the model's predictions", step="prediction")


@metric_rule("missing-label")
def missing_label(use: Use) -> Any:
    """Some examples have no label.

    Depending on how they fall into batches, the Evaluator crashes or counts them as class 0, as negatives or as
    exact hits.

    Bad: an empty cell in the label column.
    Good: those examples left out of the evaluated split.
    """
    if not (use.reads_label and use.label_is_patchy) or len(use.label.shapes) > 1:
        return None
    return Problem(
        f"`{use.key}` is missing in {share(use.ev, use.label[ValueFlag.MISSING])}",
        "leave those examples out of the evaluated split, or label them",
        use.label_config(),
        ("depending on its batches, the Evaluator crashes on them or scores them as zeros",),
        step="label",
        **located(use.ev, use.label[ValueFlag.MISSING]),
    )


@metric_rule("missing-prediction")
def missing_prediction(use: Use) -> Any:
    """Some examples have no stored prediction.

    Depending on how they fall into batches, the Evaluator crashes or counts them as zeros.

    Bad: a join that left some examples without a score.
    Good: a score in every example.
    """
    missing = use.prediction[ValueFlag.MISSING]
    if not (use.prediction and missing and (use.reads_label or use.crashes)):
        return None
    headline = f"the prediction is missing in {share(use.ev, missing)}"
    return Problem(headline, "score every example, or leave those out", step="prediction", **located(use.ev, missing))
