"""Example weights"""

import math
from typing import Any

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.plan import spelled
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.base import Problem, located, metric_rule, share
from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.rules.core.facts import dtype_and_shape
from tfx_dtype_guard.rules.use import Use
from tfx_dtype_guard.words import did_you_mean, names, nearest


def _key(use: Use) -> str:
    return use.model.key("example_weight", use.metric.output) if use.metric.weighted else ""


def _facts(use: Use) -> dict[str, str]:
    facts = {"config": spelled(use.model.key_path("example_weight", use.metric.output))}
    return facts | ({"weight": dtype_and_shape(use.pair.weight)} if use.pair.weight else {})


@metric_rule("weight-not-found", proved_by_sample=True, never_crashes=True)
def weight_not_found(use: Use) -> Any:
    """The weight key is neither a feature nor an output of the preprocessing.

    The Evaluator weighs every row as 1, and reports the result as weighted.

    Bad: `example_weight_key: "wieght"`
    Good: `example_weight_key: "weight"`
    """
    weight, key = use.pair.weight, _key(use)
    if not key or weight or not weight[ValueFlag.MISSING] or use.loaded.missing_functions:
        return None
    known = {*use.ev.features, *use.loaded.transformed} - {key}
    edits = [
        setting(use.model.key_path("example_weight", use.metric.output), name) for name in nearest(key, known, 0.75)
    ]
    if makers := [name for name, outputs in use.loaded.signatures.items() if key in outputs]:
        edits = [
            setting((*use.model.path, "preprocessing_function_names"), [*use.model.functions, name]) for name in makers
        ]
    return Problem(
        f"the weight `{key}` is in none of the examples, so every row would weigh 1",
        edits[0].says if makers else did_you_mean(key, known, f"name one of {names(sorted(known), 12)}"),
        _facts(use),
        explains=("metric-crashes",) * (len(use.model.all_keys("example_weight")) > 1),
        edits=tuple(edits),
    )


@metric_rule("output-without-weight", proved_by_sample=True)
def output_without_weight(use: Use) -> Any:
    """`example_weight_keys` leaves an output out, or names one that the model doesn't have.

    The metrics of that output then go unweighted. Those that were compiled into a Keras model crash.

    Bad: a weight for `price` only, in a compiled model with the outputs `price` and `days`.
    Good: a weight for each output, or one `example_weight_key` for all.
    """
    keys, output = use.model.keys.get("example_weight", ""), use.metric.output
    if isinstance(keys, str) or output in keys or not use.prediction:
        return None
    facts = {"config": spelled((*use.model.path, "example_weight_keys"))}
    advice = "give each output its weight under its own name, or use one `example_weight_key` for all"
    if stray := sorted(set(keys) - {metric.output for metric in use.ev.metrics} - set(use.pair.lookup.offered)):
        return Problem(f"`example_weight_keys` has {names(stray)}, which is no output of the model", advice, facts)
    if "example_weight is a dict" not in use.ev.replay.crashes.get(use.metric, ""):
        return None
    return Problem(
        f"`example_weight_keys` has no weight for {f'`{output}`' if output else 'a metric without `output_names`'}",
        advice,
        facts,
    )


@metric_rule("string-weight", proved_by_sample=True)
def string_weight(use: Use) -> Any:
    """The weight holds strings.

    The Evaluator crashes when it multiplies by one.

    Bad: the weight "high".
    Good: the weight 2.0.
    """
    if not (_key(use) and use.pair.weight.is_string):
        return None
    return Problem(f"the weight `{_key(use)}` holds strings", "store it as a float", _facts(use))


@metric_rule("bad-weight", never_crashes=True)
def bad_weight(use: Use) -> Any:
    """Some weights are missing, NaN or negative.

    A negative weight can lift an accuracy above 1. A missing one crashes the Evaluator or counts as 1, depending on its
    batch.

    Bad: the weight -1 for "ignore".
    Good: the weight 0.
    """
    weight, key = use.pair.weight, _key(use)
    faults = {
        "missing": weight[ValueFlag.MISSING],
        "NaN or infinite": weight[ValueFlag.NOT_FINITE],
        "negative": weight[ValueFlag.NEGATIVE],
    }
    if not (key and weight and (found := sum(faults.values(), RowCount()))):
        return None
    headline = f"the weight `{key}` is {' or '.join(name for name in faults if faults[name])} in {share(use.ev, found)}"
    return Problem(headline, "give every example a weight of 0 or more", _facts(use), **located(use.ev, found))


@metric_rule("zero-weights", never_crashes=True)
def zero_weights(use: Use) -> Any:
    """Every weight is 0.

    A loss is then 0, which passes any upper bound.

    Bad: a weight that was filled with 0 where it was missing, and is missing everywhere.
    Good: weights above 0.
    """
    weight = use.pair.weight
    if not (_key(use) and use.ev.complete and weight.low == weight.high == 0):
        return None
    return Problem(f"the weight `{_key(use)}` is 0 in every example", "look at how the weight is made", _facts(use))


@metric_rule("weight-shape")
def weight_shape(use: Use) -> Any:
    """A row has several weights, and they don't fit its label or its prediction.

    A metric takes one weight a row, or one for each value that it scores.

    Bad: three weights a row for one sigmoid.
    Good: one weight a row.
    """
    weight = use.pair.weight
    sizes = {1, math.prod(use.label.shape if use.metric.keras else use.prediction.shape)}
    if not (_key(use) and use.crashes and any(math.prod(shape) not in sizes for shape in weight.shapes)):
        return None
    return Problem(
        f"the weight `{_key(use)}` has a shape that {use.name} cannot apply", "give each row one weight", _facts(use)
    )
