"""Example weights"""

import math

from tfx_dtype_guard.evidence.plan import spelled
from tfx_dtype_guard.evidence.tally import Tally
from tfx_dtype_guard.rules.base import Problem, located, setting, share
from tfx_dtype_guard.rules.use import Use, metric_rule, typed
from tfx_dtype_guard.words import did_you_mean, names, nearest


def _key(use: Use) -> str:
    return use.model.key("example_weight", use.metric.output) if use.metric.weighted else ""


def _facts(use: Use) -> dict[str, str]:
    facts = {"config": spelled(use.model.key_path("example_weight", use.metric.output))}
    return facts | ({"weight": typed(use.pair.weight)} if use.pair.weight else {})


@metric_rule("weight-not-found", early=True, silent=True)
def weight_not_found(use: Use) -> Problem | None:
    """The weight key is neither a feature nor an output of the preprocessing.

    The Evaluator weighs every row as 1, and reports the result as weighted.

    Bad: `example_weight_key: "wieght"`
    Good: `example_weight_key: "weight"`
    """
    weight, key, keys = use.pair.weight, _key(use), use.model.keys.get("example_weight", "")
    outputs = {metric.output for metric in use.ev.metrics} | set(use.pair.offered)
    if use.pair.prediction and not isinstance(keys, str) and (stray := sorted(set(keys) - outputs)):
        advice = did_you_mean(stray[0], outputs, "key the weights by output name, or use `example_weight_key`")
        return Problem(
            f"`example_weight_keys` has {names(stray)}, which is no output of the model", advice, _facts(use)
        )
    if not key or weight or not weight["missing"] or use.loaded.absent:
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
        edits[0].says
        if makers
        else did_you_mean(
            key, known, "name a raw feature, or an output of a preprocessing function that the config calls"
        ),
        _facts(use),
        edits=tuple(edits),
    )


@metric_rule("string-weight", early=True)
def string_weight(use: Use) -> Problem | None:
    """The weight holds strings.

    The Evaluator crashes when it multiplies by one.

    Bad: the weight "high".
    Good: the weight 2.0.
    """
    if not (_key(use) and use.pair.weight.is_string):
        return None
    return Problem(f"the weight `{_key(use)}` holds strings", "store it as a float", _facts(use))


@metric_rule("bad-weight", silent=True)
def bad_weight(use: Use) -> Problem | None:
    """Some weights are missing, NaN or negative.

    A negative weight can lift an accuracy above 1. A missing one crashes the Evaluator or counts as 1, depending on its
    batch.

    Bad: the weight -1 for "ignore".
    Good: the weight 0.
    """
    weight, key = use.pair.weight, _key(use)
    faults = {"missing": weight["missing"], "NaN or infinite": weight["not-finite"], "negative": weight["negative"]}
    if not (key and weight and (found := sum(faults.values(), Tally()))):
        return None
    headline = f"the weight `{key}` is {' or '.join(name for name in faults if faults[name])} in {share(use.ev, found)}"
    return Problem(headline, "give every example a weight of 0 or more", _facts(use), **located(use.ev, found))


@metric_rule("zero-weights", silent=True)
def zero_weights(use: Use) -> Problem | None:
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
def weight_shape(use: Use) -> Problem | None:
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
