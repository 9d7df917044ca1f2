"""Finding the prediction"""

from collections.abc import Sequence

from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.evidence.output import LookupFault
from tfx_dtype_guard.evidence.plan import Path, Plan, spec_of, spelled
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, TYPO_CUTOFF, Change, Edit, setting
from tfx_dtype_guard.rules.core.facts import key_fact
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.words import did_you_mean, names, nearest

_MAX_KEYS_TO_TRY = 6  # of a dict of predictions, where no name gives a hint; each costs a trial


@metric_rule("output-not-found", proved_by_sample=True)
def output_not_found(inputs: MetricInputs, plan: Plan) -> Problem | None:
    """`output_names` has a name that the model doesn't return.

    The Evaluator drops the name of a model's only output, so such a model takes no `output_names`.

    Bad: `output_names: "outputs"` for a model with one output.
    Good: no `output_names`.
    """
    if inputs.lookup.fault is not LookupFault.UNKNOWN_OUTPUT or not inputs.needs_inputs:
        return None
    output, offered = inputs.metric.output, inputs.lookup.offered
    if offered:
        headline = f"the model has no output `{output}`; it has {names(offered)}"
    else:
        headline = f"the config asks for the output `{output}`, but the model has one output, which has no name in TFMA"
    return Problem(
        headline=headline,
        help=_output_advice(inputs),
        step="prediction",
        explains=("label-key-unset",),
        edits=_output_edits(inputs, plan),
    )


def _output_advice(inputs: MetricInputs) -> str:
    if inputs.metric.compiled:
        return "name the signature's outputs as the Keras model's, or set `options.include_default_metrics` to false"
    if not inputs.lookup.offered:
        return "remove `output_names`"
    return did_you_mean(inputs.metric.output, inputs.lookup.offered, "name one of those")


def _output_edits(inputs: MetricInputs, plan: Plan) -> tuple[Edit, ...]:
    if inputs.metric.compiled:
        return ()
    offered = inputs.lookup.offered
    path = (*spec_of(inputs.metric.path), "output_names")
    if not offered:
        return (Edit(f"remove {spelled(path)}", (Change(path),)),)
    new_names = nearest(inputs.metric.output, offered) or offered[:MAX_EDITS]
    return tuple(_rename_output(inputs, plan, path, name) for name in new_names)


def _rename_output(inputs: MetricInputs, plan: Plan, path: Path, new: str) -> Edit:
    """Renames the metric's output in the `output_names` at `path`, and in the ModelSpec's maps of keys."""
    old = inputs.metric.output
    listed = dict.fromkeys(metric.output for metric in plan.metrics if spec_of(metric.path) == spec_of(path))
    rename = setting(path, [new if output == old else output for output in listed])

    key_changes = []
    for kind in inputs.model_plan.keys:
        keys = inputs.model_plan.keys_by_output(kind)
        if old in keys and new not in keys:
            key_changes.append(Change(inputs.model_plan.key_path(kind, new), keys[old]))
            key_changes.append(Change(inputs.model_plan.key_path(kind, old)))
    return Edit(
        says=f"{rename.says} and the keys to match" if key_changes else rename.says,
        changes=(*rename.changes, *key_changes),
        guess=not nearest(old, [new], TYPO_CUTOFF),
    )


@metric_rule("prediction-not-found", proved_by_sample=True)
def prediction_not_found(inputs: MetricInputs, examples: ExamplesInfo) -> Problem | None:
    """The Evaluator cannot tell which tensor or feature is the prediction.

    From a dict it takes `prediction_key`, or else the first of `scores`, `outputs`, `predictions`, `logistic`,
    `probabilities` and `logits`. With no model, `prediction_key` names a feature.

    Bad: a signature that returns `probs` and `embedding`, and no `prediction_key`.
    Good: `prediction_key: "probs"`; or, for several tasks, `output_names` and `label_keys`.
    """
    if not inputs.needs_inputs:
        return None
    if inputs.model.type == ModelType.STORED and inputs.prediction.is_always_missing:
        return _feature_not_found(inputs, sorted(examples.features - {inputs.label_key}))
    if inputs.lookup.fault is LookupFault.UNKNOWN_KEY:
        return _entry_not_found(inputs)
    return None


def _feature_not_found(inputs: MetricInputs, features: Sequence[str]) -> Problem:
    key = inputs.prediction_key
    return Problem(
        headline=f"the prediction `{key}` is in none of the examples",
        help=did_you_mean(key, features, "name the feature that holds the predictions"),
        facts=key_fact(inputs, "prediction"),
        step="prediction",
        edits=_typo_edits(inputs, features),
    )


def _entry_not_found(inputs: MetricInputs) -> Problem:
    key, offered = inputs.prediction_key, inputs.lookup.offered
    fault = f"not `{key}`" if key else "the config doesn't say which to score"
    advice = "set `prediction_key`; for several tasks, set `output_names` in each MetricsSpec, and `label_keys`"
    guesses = tuple(_set_prediction_key(inputs, name, guess=True) for name in offered[:_MAX_KEYS_TO_TRY])
    return Problem(
        headline=f"the model returns {names(offered)}, and {fault}",
        help=did_you_mean(key, offered, advice),
        facts=key_fact(inputs, "prediction"),
        step="prediction",
        edits=_typo_edits(inputs, offered) or guesses,
    )


def _typo_edits(inputs: MetricInputs, known: Sequence[str]) -> tuple[Edit, ...]:
    meant = nearest(inputs.prediction_key, known, TYPO_CUTOFF)
    return tuple(_set_prediction_key(inputs, name, guess=False) for name in meant)


def _set_prediction_key(inputs: MetricInputs, key: str, *, guess: bool) -> Edit:
    return setting(inputs.model_plan.key_path("prediction", inputs.metric.output), key, guess=guess)


@metric_rule("label-as-prediction", proved_by_sample=True, never_crashes=True)
def label_as_prediction(inputs: MetricInputs) -> Problem | None:
    """The config scores the label against itself.

    Every model is then perfect.

    Bad: `signature_name: "transform_features"`, or a `prediction_key` that names the label.
    Good: `signature_name: "serving_default"`
    """
    if not (inputs.reads_label and inputs.has_both_sides and _scores_the_label(inputs)):
        return None
    return Problem(
        headline=f"`{inputs.label_key}` is both the label and the prediction, so any model is perfect",
        help="score the signature or the feature that holds the model's predictions",
        step="prediction",
    )


def _scores_the_label(inputs: MetricInputs) -> bool:
    model = inputs.model
    if model.type == ModelType.STORED:
        return inputs.prediction_key == inputs.label_key
    if model.transformed.get(inputs.label_key) != model.predicts_with:
        return False
    first_output = next(iter(model.signatures.get(model.predicts_with, ())), "")
    scored = inputs.lookup.chosen or inputs.metric.output or first_output
    return scored == inputs.label_key
