"""Loading and calling the model"""

from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.plan import spelled
from tfx_dtype_guard.rules.base import Evidence, Problem, located, rule, share
from tfx_dtype_guard.rules.core.edits import Change, Edit, setting
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET
from tfx_dtype_guard.words import did_you_mean, names, nearest

_HOLDS_ADVICE: dict[str | None, str] = {
    "a TFLite model": 'set model_type="tf_lite"',
    "models in folders of their own": "name one of those folders",
}


def _at(ev: Evidence, cause: RowFailure, tally: RowCount | None = None) -> dict[str, Any]:
    """Where a call failed, and the other signatures that might do in its place."""
    model = next((model for model in ev.plan.models if model.name == cause.model), None)
    if model is None or cause.function not in (ev.models[model.name].predicts_with, ""):
        return {"model": model and model.role, "step": "function", **(located(ev, tally) if tally else {})}
    others = (
        ev.models[model.name].other_predictors(model)
        if cause.kind not in (FailureKind.BATCH_OF_ONE, FailureKind.RAISES)
        else []
    )
    edits = tuple(setting((*model.path, "signature_name"), name, guess=True) for name in others[:4])
    return {"model": model.role, "step": "prediction", "edits": edits, **(located(ev, tally) if tally else {})}


def _called(cause: RowFailure) -> str:
    return cause.function if " " in cause.function else f"`{cause.function}`"


@rule("model-unloadable", proved_by_sample=True, waivable=False)
def model_unloadable(ev: Evidence) -> Iterator[Any]:
    """The Evaluator cannot load a model.

    It takes a SavedModel, which a Trainer writes to `fn_args.serving_model_dir`.

    Bad: `model.save("model.keras")`, or a checkpoint.
    Good: `tf.saved_model.save(model, fn_args.serving_model_dir, signatures)`
    """
    for plan in ev.plan.models:
        if (model := ev.models.get(plan.name)) and model.load_error:
            headline = (
                f"expected a SavedModel, but the folder holds {model.folder_content}"
                if model.folder_content
                else f"the model does not load: {model.load_error}"
            )
            edits = (Edit("remove model_type", (Change((*plan.path, "model_type")),)),) if plan.model_type else ()
            advice = (
                "remove `model_type`, or export that type"
                if edits
                else "export a SavedModel to `fn_args.serving_model_dir`"
            )
            advice = _HOLDS_ADVICE.get(model.folder_content, advice)
            yield Problem(headline, advice, {"model": model.path}, model=plan.role, step="prediction")
    if len({model.type for model in ev.models.values()}) > 1 and {"tf_lite", "tf_js"} & {
        m.type for m in ev.models.values()
    }:
        yield Problem(
            "the Evaluator cannot compare a TFLite or TF.js model with one of another type",
            "give both models one `model_type`",
        )


@rule("function-not-found", proved_by_sample=True)
def function_not_found(ev: Evidence) -> Iterator[Any]:
    """The config names a signature or a preprocessing function that the model doesn't have.

    An attribute such as `tft_layer` counts only where the Evaluator loads the model as Keras 2. A baseline model
    must have the function too.

    Bad: `preprocessing_function_names: "transform_feature"`
    Good: `preprocessing_function_names: "transform_features"`
    """
    for plan in ev.plan.models:
        for name in (model := ev.models[plan.name]).missing_functions if ev.models else ():
            known = [*model.signatures, *model.layers]
            if name in plan.functions or any(name == each.partition("@")[0] for each in plan.functions):
                path = (*plan.path, "preprocessing_function_names")
                others = nearest(name, known, 0.75) or [
                    each for each in model.signatures if each != model.predicts_with
                ]
                edits = [
                    setting(path, [other if each == name else each for each in plan.functions]) for other in others
                ]
            else:
                path, close = (*plan.path, "signature_name"), nearest(name, model.signatures, 0.75)
                edits = [setting(path, other, guess=not close) for other in close or model.other_predictors(plan)]
            notes = (
                f"`{name}` is an attribute, which the Evaluator can call only on a model that it loads as "
                f"Keras 2, and it loads this one as {model.type}",
            )
            yield Problem(
                f"the model has no function `{name}`; it has {names(known)}",
                did_you_mean(name, known, "name one of those" if edits else "export the function as a signature"),
                {"config": spelled(path)},
                notes if name in model.uncallable_attributes else (),
                EXPORT_SNIPPET if name in plan.functions and not edits else (),
                model=plan.role,
                step="function" if name in plan.functions else "prediction",
                edits=tuple(edits[:4]),
            )


@rule("input-not-a-feature", proved_by_sample=True)
def input_not_a_feature(ev: Evidence) -> Iterator[Any]:
    """A signature's input is named like no feature of the examples.

    The Evaluator feeds inputs by name, from the raw features only. Where one is missing it sends serialized
    examples, and fails with "Fail to call signature func". A TFLite model gets -1 in its place.

    Bad: a signature that takes `bill_length_xf`, evaluated on raw examples.
    Good: a signature that takes serialized examples and applies the Transform layer.
    """
    unfed = [
        (cause, tally)
        for cause, tally in ev.scan.failures_of(FailureKind.UNFED_INPUT)
        if not set(cause.features) <= ev.features
    ]
    unfed += [
        (RowFailure(FailureKind.UNFED_INPUT, "", name, "tflite", m.unfed_inputs), RowCount())
        for name, m in ev.models.items()
        if m.unfed_inputs
    ]
    for cause, tally in unfed:
        transformed = set(cause.features) & (ev.graph_outputs | set(ev.models[cause.model].transformed))
        advice = "export a signature that takes serialized examples, or name the inputs after the features"
        if transformed:
            advice = "evaluate Transform's `transformed_examples`, or export a signature that takes raw examples"
        yield Problem(
            f"{_called(cause)} takes {names(cause.features)}, which the examples don't have",
            advice if transformed else did_you_mean(cause.features[0], ev.features, advice),
            {"features": names(sorted(ev.features))},
            ("these are outputs of Transform, but the Evaluator feeds a model from the examples alone",)
            * bool(transformed),
            **_at(ev, cause, tally),
        )


@rule("input-mismatch")
def input_mismatch(ev: Evidence) -> Iterator[Any]:
    """A feature doesn't fit the input that it is fed to, or the parser in the signature.

    The Evaluator reshapes a feature but never casts it, and makes it sparse only where the schema says so.

    Bad: a signature that parses raw features, evaluated on Transform's `transformed_examples`.
    Good: the same signature on ExampleGen's `examples`.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.PARSE_ERROR):
        advice = "make the examples and the signature's feature spec agree; give an optional feature a default"
        if ev.graph_outputs and ev.graph_outputs <= ev.features:
            advice = "these examples are Transform's output: evaluate the raw ones, from the ExampleGen"
        elif cause.features[0] in ev.graph_outputs - ev.features:
            advice = (
                "the signature parses Transform's output: evaluate `transformed_examples`, "
                "or export a signature for raw examples"
            )
        headline = f"{_called(cause)} cannot parse {share(ev, tally)}: {names(cause.features)} {cause.detail}"
        yield Problem(headline, advice, **_at(ev, cause, tally))
    lacking = [
        (
            RowFailure(
                FailureKind.INPUT_MISMATCH, "needs a value, but the feature is missing", c.model, c.function, c.features
            ),
            t,
        )
        for c, t in ev.scan.failures_of(FailureKind.UNFED_INPUT)
        if set(c.features) <= ev.features
    ]
    for cause, tally in ev.scan.failures_of(FailureKind.INPUT_MISMATCH) + lacking:
        yield Problem(
            f"the input {names(cause.features)} of {_called(cause)} {cause.detail}, in {share(ev, tally)}",
            "set `signature_name` to a signature that takes serialized examples, or make the input fit the feature",
            **_at(ev, cause, tally),
        )


@rule("no-raw-records", proved_by_sample=True)
def no_raw_records(ev: Evidence) -> Iterator[Any]:
    """The examples are Parquet, and the Evaluator needs serialized records.

    It fails with "Raw examples not found" unless every function that it tries, preprocessing included, takes
    named features.

    Bad: Parquet examples and no `preprocessing_function_names`.
    Good: `tf.Example` records.
    """
    for cause, _ in ev.scan.failures_of(FailureKind.NO_RECORDS):
        yield Problem(
            "Parquet has no serialized records, which the Evaluator needs for "
            f"{_called(cause) if cause.function else 'its default preprocessing'}",
            "evaluate tf.Example records, or name a preprocessing function and a signature that both take "
            "named features",
            model=ev.plan.model(cause.model).role,
        )


@rule("fixed-batch-size", proved_by_sample=True)
def fixed_batch_size(ev: Evidence) -> Iterator[Any]:
    """A signature takes batches of one fixed size.

    The Evaluator's batches vary, and its first has a single row.

    Bad: `tf.TensorSpec([256], tf.string)`
    Good: `tf.TensorSpec([None], tf.string)`
    """
    for cause, _ in ev.scan.failures_of(FailureKind.FIXED_BATCH_SIZE):
        headline = f"{_called(cause)} takes batches of exactly {cause.detail}, but the Evaluator's vary in size"
        yield Problem(headline, "export it with None as the first dimension", **_at(ev, cause))


@rule("batch-of-one", proved_by_sample=True)
def batch_of_one(ev: Evidence) -> Iterator[Any]:
    """A function works on batches, but not on a single row.

    A squeeze without an axis removes the batch axis when it is 1, and the Evaluator's first batch has one row.

    Bad: `tf.squeeze(x)`
    Good: `tf.squeeze(x, axis=1)`
    """
    for cause, _ in ev.scan.failures_of(FailureKind.BATCH_OF_ONE)[:1]:
        headline = f"{_called(cause)} fails on a batch of one row, which is how the Evaluator starts"
        yield Problem(
            headline,
            "give each `tf.squeeze` an `axis`",
            {"seen": f"{names([cause.output])} is {cause.detail}" if cause.output else cause.detail},
            **_at(ev, cause),
        )


@rule("no-batch-axis", proved_by_sample=True)
def no_batch_axis(ev: Evidence) -> Iterator[Any]:
    """An output is not a tensor with one entry for each row.

    The Evaluator splits every output along its first axis. It calls a Keras model directly where it can, and then
    cannot handle a list of outputs.

    Bad: a signature that also returns the model's version as a scalar.
    Good: the version repeated for each row, or left out.
    """
    for cause, _ in ev.scan.failures_of(FailureKind.NO_BATCH_AXIS):
        what = "the output" if cause.output == cause.function else f"the output {names([cause.output])}"
        yield Problem(
            f"{what} of {_called(cause)} has no batch axis: for one row it is {cause.detail}",
            "return a tensor, or a dict of tensors, with one entry for each row; or set `signature_name`",
            **_at(ev, cause),
        )


@rule("unknown-rank-input", proved_by_sample=True)
def unknown_rank_input(ev: Evidence) -> Iterator[Any]:
    """A function fails, and has an input of unknown rank.

    The Evaluator reshapes each feature to its input's shape. With none to go by, it passes `[batch, 1]`.

    Bad: `tf.TensorSpec(None, tf.float32, "x")`, where the function expects `[batch]`.
    Good: `tf.TensorSpec([None], tf.float32, "x")`
    """
    for cause, tally in ev.scan.failures_of(FailureKind.UNKNOWN_RANK):
        yield Problem(
            f"{_called(cause)} fails, and its input {names(cause.features)} has unknown rank",
            "give the input a shape, such as tf.TensorSpec([None], ...), "
            "so that the Evaluator can fit the feature to it",
            {"seen": cause.detail},
            **_at(ev, cause, tally),
        )


@rule("model-raises")
def model_raises(ev: Evidence) -> Iterator[Any]:
    """A function of the model, or a custom extractor, raises on some examples.

    The Evaluator never drops a row, so one is enough to crash it.

    Bad: an id beyond the end of an embedding, in one example of a million.
    Good: a bucket for ids that are out of range.
    """
    for cause, tally in ev.scan.failures_of(FailureKind.RAISES):
        yield Problem(
            f"{_called(cause)} raises on {share(ev, tally)}",
            "mend those examples, or make the function accept them",
            {"error": cause.detail},
            ("the error's text is cut where it could hold data; call the function on that record to see all of it",),
            **_at(ev, cause, tally),
        )


@rule("signature-bypassed")
def signature_bypassed(ev: Evidence) -> Iterator[Any]:
    """The Evaluator scores something other than `serving_default`, which follows the labels better.

    With no `signature_name` it prefers the bare Keras model, where its inputs are named like features, and then a
    signature called `predict`. Any preprocessing in `serving_default` is skipped, and the numbers are not those of
    the model that you serve.

    Bad: no `signature_name`, and a `serving_default` that scales its inputs.
    Good: `signature_name: "serving_default"`
    """
    for plan in ev.plan.models:
        model, served = ev.models.get(plan.name), ev.sample.served
        if (
            model
            and served
            and plan.role == "candidate"
            and served.served > served.evaluated + 0.05
            and ev.sample.beats_chance(served.served)
        ):
            path = (*plan.path, "signature_name")
            called = model.predicts_with if " " in model.predicts_with else f"`{model.predicts_with}`"
            yield Problem(
                f"the Evaluator would score {called}, which predicts otherwise than `serving_default`",
                'set signature_name="serving_default"',
                {
                    "config": spelled(path),
                    "correlation": (f"with the label: {served.evaluated:.2f}, and {served.served:.2f} when served"),
                },
                model=plan.role,
                step="prediction",
                explains=("label-order", "label-scale"),
                edits=(setting(path, "serving_default"),),
            )
