"""Finding the label"""

from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.plan import Plan, spelled, within_spec
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.rules.core.export_advice import EXPORT_SNIPPET, export_help
from tfx_dtype_guard.rules.core.facts import config_fact, key_fact
from tfx_dtype_guard.rules.core.features import known_features, unknown_key_help
from tfx_dtype_guard.rules.core.label_edits import label_edits, other_label_notes
from tfx_dtype_guard.rules.core.lost_label import LostLabel, uncalled_label_functions, why_label_is_lost
from tfx_dtype_guard.rules.core.metric_edits import preprocessing_edits
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.words import names

_TRACING_NOTE = "it was traced without the label: that was popped for serving, or the serving signature was built first"


@metric_rule("label-key-unset", reads=Part.PLAN, proved_by_sample=True)
def label_key_unset(inputs: MetricInputs, plan: Plan) -> Problem | None:
    """A metric needs a label, but the config names none for its output.

    There is no default label key. With `label_keys`, each metric needs `output_names`, and each output a key.

    Bad: `model_specs { }`
    Good: `model_specs { label_key: "species_xf" }`
    """
    if inputs.label_key or inputs.label:
        return None
    if not inputs.reads_label or inputs.lookup.fault:
        return None
    if plan.has_module and not inputs.label[ValueFlag.MISSING]:
        return None  # the module's extractors may supply the label

    output = inputs.metric.output
    if inputs.model_plan.all_keys("label") and not output:
        return Problem(
            headline=f"the config has `label_keys`, but {inputs.name} names no output",
            help="set `output_names` in its MetricsSpec",
            step="label",
        )
    for_output = f" for `{output}`" if output else ""
    field = spelled(within_spec(inputs.model_plan.key_path("label", output)))
    return Problem(
        headline=f"{inputs.name} needs a label, but the config names none{for_output}",
        help=f"set {field} to the feature that holds the label",
        facts=key_fact(inputs, "label"),
        notes=other_label_notes(inputs),
        step="label",
        edits=label_edits(inputs),
    )


@metric_rule("preprocessing-not-called", proved_by_sample=True)
def preprocessing_not_called(
    inputs: MetricInputs, examples: ExamplesInfo, transform_graph: TransformGraphInfo | None
) -> Problem | None:
    """The label is made by a function of the model that the config never calls.

    The Evaluator doesn't see the TransformGraph. By default, it calls only signatures named `transformed_features`
    and `transformed_labels`, and not the `transform_features` of TFX's templates.

    Bad: `label_key: "species_xf"` alone.
    Good: the same with `preprocessing_function_names: "transform_features"`.
    """
    if why_label_is_lost(inputs, examples, transform_graph) is not LostLabel.FUNCTION_NOT_CALLED:
        return None
    functions = uncalled_label_functions(inputs)
    edits = preprocessing_edits(inputs, functions)
    return Problem(
        headline=(
            f"`{inputs.label_key}` is made by {names(functions)}, but `preprocessing_function_names` doesn't name it"
        ),
        help=edits[0].says,
        facts=config_fact((*inputs.model_plan.path, "preprocessing_function_names")),
        step="function",
        severity=inputs.error_if(inputs.reads_label),
        edits=edits,
    )


@metric_rule("label-not-exported", proved_by_sample=True)
def label_not_exported(
    inputs: MetricInputs, examples: ExamplesInfo, transform_graph: TransformGraphInfo | None
) -> Problem | None:
    """Transform makes the label, but the preprocessing function was traced without it, or there is none.

    The Evaluator gets `None` for the label. A layer such as `tft_layer` is saved with the features of its first
    call, so it lacks the label if the serving signature, which pops it, was built first.

    Bad: `preprocessing_function_names: "tft_layer"`, after that layer was traced for serving.
    Good: a `transform_features` signature that parses the full feature spec.
    """
    if why_label_is_lost(inputs, examples, transform_graph) is not LostLabel.NOT_EXPORTED:
        return None
    key = inputs.label_key
    facts = key_fact(inputs, "label")
    notes = other_label_notes(inputs)
    if transformed := inputs.model.transformed:
        called = sorted(set(transformed.values()))
        headline = f"{names(called)} doesn't return `{key}`, so the label comes out as None"
        facts["returned"] = names(sorted(transformed))
        notes = (_TRACING_NOTE, *notes)
    else:
        headline = f"`{key}` is made by Transform, but the model exports no function that returns it"

    alternatives = uncalled_label_functions(inputs)
    return Problem(
        headline=headline,
        help=f"call {names(alternatives)} in its place" if alternatives else export_help(inputs, key),
        facts=facts,
        notes=notes,
        snippet=() if alternatives else EXPORT_SNIPPET,
        step="function",
        severity=inputs.error_if(inputs.reads_label),
        edits=label_edits(inputs),
    )


@metric_rule("label-not-found", proved_by_sample=True)
def label_not_found(
    inputs: MetricInputs, examples: ExamplesInfo, transform_graph: TransformGraphInfo | None
) -> Problem | None:
    """The label key is neither a feature nor an output of the preprocessing.

    Most metrics crash on it, and MeanLabel and Calibration give 0. A feature that the Evaluator's schema leaves out
    counts as missing.

    Bad: `label_key: "lable"`
    Good: `label_key: "label"`
    """
    key = inputs.label_key
    cause = why_label_is_lost(inputs, examples, transform_graph)
    if cause is LostLabel.OUTSIDE_SCHEMA:
        headline = f"the label `{key}` is not in the schema, so the Evaluator drops it"
        advice = "add it to the schema"
    elif cause is LostLabel.DROPPED:
        headline = f"the examples have the label `{key}`, but it doesn't reach the metrics"
        advice = "have the module's `custom_extractors` run TFMA's LabelsExtractor, and keep its `labels`"
    elif cause is LostLabel.NOWHERE:
        headline = f"the label `{key}` is in none of the examples"
        advice = unknown_key_help(key, known_features(inputs, examples))
    else:
        return None
    return Problem(
        headline=headline,
        help=advice,
        facts=key_fact(inputs, "label"),
        notes=other_label_notes(inputs),
        step="label",
        severity=inputs.error_if(inputs.reads_label),
        edits=label_edits(inputs),
    )
