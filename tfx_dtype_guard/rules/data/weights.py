"""Example weights"""

import math

from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.models import Models, all_metrics
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.core.edits import TYPO_CUTOFF, setting
from tfx_dtype_guard.rules.core.facts import config_fact, dtype_and_shape, key_fact, share
from tfx_dtype_guard.rules.core.features import known_features
from tfx_dtype_guard.rules.core.metric_edits import preprocessing_edits
from tfx_dtype_guard.rules.core.metric_inputs import RARE_SHARE, MetricInputs
from tfx_dtype_guard.rules.core.padding_advice import with_padding_advice
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule
from tfx_dtype_guard.words import did_you_mean, names, nearest

_FAULT_WORDS = {ValueFlag.MISSING: "missing", ValueFlag.NOT_FINITE: "NaN or infinite", ValueFlag.NEGATIVE: "negative"}
_NO_WEIGHT_CRASH = "example_weight is a dict"  # in TFMA's error, where it finds no weight for an output


def _weight_facts(inputs: MetricInputs) -> dict[str, str]:
    facts = key_fact(inputs, "example_weight")
    if inputs.weight:
        facts["weight"] = dtype_and_shape(inputs.weight)
    return facts


def _harmless_weights(inputs: MetricInputs, examples: ExamplesInfo) -> set[str]:
    """The features that may be offered in a missing weight's place."""
    if inputs.label_key and inputs.label.is_always_missing:
        return set()  # it takes the label to tell which would hide the model's errors
    unfit = {inputs.weight_key, inputs.label_key, inputs.prediction_key, *inputs.flattering_weights}
    return known_features(inputs, examples) - unfit


@metric_rule("weight-not-found", proved_by_sample=True, never_crashes=True)
def weight_not_found(inputs: MetricInputs, examples: ExamplesInfo) -> Problem | None:
    """The weight key is neither a feature nor an output of the preprocessing.

    The Evaluator weighs every row as 1, and reports the result as weighted.

    Bad: `example_weight_key: "wieght"`
    Good: `example_weight_key: "weight"`
    """
    key = inputs.weight_key
    if not (key and inputs.weight.is_always_missing) or inputs.model.missing_functions:
        return None
    explains: tuple[str, ...] = ("metric-crashes",) if len(inputs.model_plan.all_keys("example_weight")) > 1 else ()
    if signatures := inputs.model.signatures_returning(key):
        meant = [key]
        edits = preprocessing_edits(inputs, signatures)
        advice = edits[0].says
    else:
        features = _harmless_weights(inputs, examples)
        meant = nearest(key, features, TYPO_CUTOFF)
        path = inputs.model_plan.key_path("example_weight", inputs.metric.output)
        edits = tuple(setting(path, name) for name in meant)
        # No list of all features: a weight that is picked for its score flatters the model.
        advice = did_you_mean(key, features, "name the feature that holds the weights, or remove the key")
    if inputs.padding and inputs.padding.mask_keys.intersection(meant):
        explains += ("unmasked-padding",)
    return Problem(
        headline=f"the weight `{key}` is in none of the examples, so every row would weigh 1",
        help=advice,
        facts=_weight_facts(inputs),
        explains=explains,
        edits=edits,
    )


@metric_rule("output-without-weight", proved_by_sample=True)
def output_without_weight(inputs: MetricInputs, plan: Plan, models: Models) -> Problem | None:
    """`example_weight_keys` leaves an output out, or names one that the model doesn't have.

    The metrics of that output then go unweighted. Those that were compiled into a Keras model crash.

    Bad: a weight for `price` only, in a compiled model with the outputs `price` and `days`.
    Good: a weight for each output, or one `example_weight_key` for all.
    """
    keys = inputs.model_plan.keys_by_output("example_weight")
    output = inputs.metric.output
    if not keys or output in keys or not inputs.prediction:
        return None

    scored_outputs = {metric.output for metric in all_metrics(plan, models)}
    if strays := sorted(set(keys) - scored_outputs - set(inputs.lookup.offered)):
        headline = f"`example_weight_keys` has {names(strays)}, which is no output of the model"
    elif _NO_WEIGHT_CRASH in inputs.crash:
        unweighted = f"`{output}`" if output else "a metric without `output_names`"
        headline = f"`example_weight_keys` has no weight for {unweighted}"
    else:
        return None
    return Problem(
        headline=headline,
        help="give each output its weight under its own name, or use one `example_weight_key` for all",
        facts=config_fact((*inputs.model_plan.path, "example_weight_keys")),
    )


@metric_rule("string-weight", proved_by_sample=True)
def string_weight(inputs: MetricInputs) -> Problem | None:
    """The weight holds strings.

    The Evaluator crashes when it multiplies by one.

    Bad: the weight "high".
    Good: the weight 2.0.
    """
    if not (inputs.weight_key and inputs.weight.is_string):
        return None
    return Problem(
        headline=f"the weight `{inputs.weight_key}` holds strings",
        help="store it as a float",
        facts=_weight_facts(inputs),
    )


@metric_rule("bad-weight", never_crashes=True)
def bad_weight(inputs: MetricInputs) -> Problem | None:
    """Some weights are missing, NaN or negative.

    A negative weight can lift an accuracy above 1. A missing one crashes the Evaluator or counts as 1, depending on its
    batch.

    Bad: the weight -1 for "ignore".
    Good: the weight 0.
    """
    key, weight = inputs.weight_key, inputs.weight
    faults = [flag for flag in _FAULT_WORDS if weight[flag]]
    if not (key and weight and faults):
        return None
    bad = sum((weight[flag] for flag in faults), RowCount())
    words = " or ".join(_FAULT_WORDS[flag] for flag in faults)
    return Problem(
        headline=f"the weight `{key}` is {words} in {share(bad, inputs.rows_checked)}",
        help="give every example a weight of 0 or more",
        facts=_weight_facts(inputs),
        rows=bad.rows,
        samples=bad.samples,
    )


@metric_rule("zero-weights", reads=Part.FULL_SCAN, never_crashes=True)
def zero_weights(inputs: MetricInputs) -> Problem | None:
    """Every weight is 0.

    A loss is then 0, which passes any upper bound.

    Bad: a weight that was filled with 0 where it was missing, and is missing everywhere.
    Good: weights above 0.
    """
    is_all_zero = inputs.weight.low == 0 and inputs.weight.high == 0
    if not (inputs.weight_key and is_all_zero):
        return None
    return Problem(
        headline=f"the weight `{inputs.weight_key}` is 0 in every example",
        help="look at how the weight is made",
        facts=_weight_facts(inputs),
    )


@metric_rule("unmasked-padding", "warning", never_crashes=True, doubts_label=True)
def unmasked_padding(inputs: MetricInputs) -> Problem | None:
    """The label is a padded sequence, and the metric scores the padding too.

    Padding is easy to predict, so the model looks better than it is. It is known by a mask among the features or the
    outputs of a function, or by a filler that is no label, such as -100.

    Bad: tags that are padded with 0, and an `attention_mask` that the config doesn't name.
    Good: `example_weight_key: "attention_mask"`
    """
    padding = inputs.padding
    if padding is None or padding.share < RARE_SHARE or not inputs.shapes_fit or inputs.is_incidental:
        return None
    if padding.filler == inputs.metric.settings.get("ignore_class") or math.isnan(padding.filler):
        return None  # `label-not-finite` judges NaN
    problem = Problem(
        headline=f"`{inputs.label_key}` is padded, and {inputs.name} scores the padding too",
        help="give the padding a weight of 0",
        step="label",
        explains=("label-scale", "label-order"),
    )
    return with_padding_advice(problem, inputs)


@metric_rule("weight-shape")
def weight_shape(inputs: MetricInputs) -> Problem | None:
    """A row has several weights, and they don't fit its label or its prediction.

    A metric takes one weight a row, or one for each value that it scores.

    Bad: three weights a row for one sigmoid.
    Good: one weight a row.
    """
    if not (inputs.weight_key and inputs.crashes):
        return None
    if inputs.reads_label and not inputs.has_both_sides:
        return None  # it crashes for want of one, whatever the weight
    weighed = inputs.label if inputs.metric.keras else inputs.prediction
    usable_sizes = {1, math.prod(weighed.shape)}
    if all(math.prod(shape) in usable_sizes for shape in inputs.weight.shapes):
        return None
    return Problem(
        headline=f"the weight `{inputs.weight_key}` has a shape that {inputs.name} cannot apply",
        help="give each row one weight",
        facts=_weight_facts(inputs),
    )
