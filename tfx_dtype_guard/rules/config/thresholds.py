"""Thresholds and the blessing"""

import json
import math
from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.plan import Threshold, spelled
from tfx_dtype_guard.rules.base import Evidence, Problem, rule
from tfx_dtype_guard.rules.core.edits import Change, Edit
from tfx_dtype_guard.words import names, nearest


def _where(threshold: Threshold) -> dict[str, str]:
    return {"config": spelled(threshold.path)}


@rule("no-threshold", proved_by_sample=True)
def no_threshold(ev: Evidence) -> Iterator[Any]:
    """A Pusher waits for a blessing, but the config has no threshold.

    Without one the Evaluator writes no blessing, and nothing is pushed. On a first run there is no baseline, so
    change thresholds don't count. This rule applies only under `expects_blessing`.

    Bad: only a `change_threshold`, and no model that was blessed before.
    Good: a `value_threshold` beside it.
    """
    if ev.plan.expects_blessing and not ev.plan.thresholds and not ev.plan.faults:
        cause = (
            "only change thresholds, and there is no baseline model"
            if ev.plan.lost_change_thresholds
            else "no threshold"
        )
        yield Problem(
            f"no model can be blessed: the config has {cause}", "give a metric a `threshold` with a `value_threshold`"
        )


@rule("threshold-without-bound", proved_by_sample=True)
def threshold_without_bound(ev: Evidence) -> Iterator[Any]:
    """A threshold has no bound, and so blesses any model.

    A change threshold with only a direction passes even when the metric falls from 1 to 0.

    Bad: `change_threshold { direction: HIGHER_IS_BETTER }`
    Good: `change_threshold { direction: HIGHER_IS_BETTER absolute { value: -0.01 } }`
    """
    for threshold in ev.plan.thresholds:
        if not threshold.bounds:
            kind, fields = (
                ("change", "`absolute` or `relative`")
                if threshold.change
                else ("value", "`lower_bound` or `upper_bound`")
            )
            yield Problem(
                f"the {kind} threshold on `{threshold.name}` has no bound, so every model passes it",
                f"set {fields}",
                _where(threshold),
            )


@rule("threshold-impossible", proved_by_sample=True)
def threshold_impossible(ev: Evidence) -> Iterator[Any]:
    """No value can pass a threshold.

    Its lower bound is above its upper bound, or it limits a change without saying which direction is better.

    Bad: `change_threshold { absolute { value: -0.01 } }`
    Good: the same with `direction: HIGHER_IS_BETTER`.
    """
    for threshold in ev.plan.thresholds:
        headline = f"no model can pass the threshold on `{threshold.name}`"
        if threshold.change and threshold.bounds and not threshold.directed:
            yield Problem(
                f"{headline}: it has no direction",
                "set `direction` to HIGHER_IS_BETTER or LOWER_IS_BETTER",
                _where(threshold),
            )
        if threshold.bounds.get("lower_bound", -math.inf) > threshold.bounds.get("upper_bound", math.inf):
            yield Problem(f"{headline}: its lower bound is above its upper bound", "swap the bounds", _where(threshold))


@rule("threshold-without-metric", proved_by_sample=True)
def threshold_without_metric(ev: Evidence) -> Iterator[Any]:
    """A threshold matches none of the Evaluator's results, so every model fails with "Metric not found."

    `MetricsSpec.thresholds` reaches only metrics that are compiled into a Keras model. A `top_k` or `class_id` in a
    metric's own config, or a micro average of a Keras metric, gives a result that its threshold doesn't match.

    Bad: `metrics { class_name: "AUC" } thresholds { key: "auc" ... }`
    Good: `metrics { class_name: "AUC" threshold { ... } }`
    """
    no_compiled = not ev.plan.includes_compiled_metrics
    for threshold in ev.plan.thresholds:
        mine = [m for m in ev.metrics if (m.compiled if threshold.by_name else m.path == threshold.path)]
        if ev.parts.replay and not any(metric in ev.replay.crashes for metric in mine):
            missing = threshold.key not in ev.replay.results
        else:
            missing = threshold.producible is False or (threshold.by_name and no_compiled)
        if missing:
            headline = f"the threshold on `{threshold.name}` matches no metric, so no model can be blessed"
            advice, edits = _by_name(ev, threshold) if threshold.by_name else _with_metric(ev, threshold)
            yield Problem(headline, advice, _where(threshold), step="metric", edits=edits)


def _by_name(ev: Evidence, threshold: Threshold) -> tuple[str, tuple[Edit, ...]]:
    path = threshold.path
    compiled = sorted({metric.name for metric in ev.compiled if metric.output == threshold.output})
    declared = {m.name: m for m in ev.plan.metrics if m.path[:2] == path[:2]}
    edits = []
    for name in nearest(threshold.name, {*compiled, *declared}):
        if name in declared and path[2] == "thresholds":
            to = (*declared[name].path, "threshold")
        elif name in compiled:
            to = (*path[:-1], name)
        else:
            continue
        edits.append(Edit(f"move {spelled(path)} to {spelled(to)}", (Change(to, source=path), Change(path))))
    advice = (
        f"put it in the `threshold` of a metric; by name it reaches only compiled Keras metrics, here {names(compiled)}"
    )
    return advice, tuple(edits)


def _with_metric(ev: Evidence, threshold: Threshold) -> tuple[str, tuple[Edit, ...]]:
    metric = next(metric for metric in ev.plan.metrics if metric.path == threshold.path)
    for name, field in (("top_k", "top_k_list"), ("class_id", "class_ids")):
        if (value := metric.settings.get(name)) is not None:
            rest = json.dumps({key: each for key, each in metric.settings.items() if key != name})
            changes = (
                Change((*metric.path, "config"), rest),
                Change((*metric.path[:2], "binarize", field, "values"), [value]),
            )
            says = f"move {name} from the config of {metric.class_name} to the spec's binarize.{field}"
            alone = all(other.path == metric.path for other in ev.plan.metrics if other.path[:2] == metric.path[:2])
            return f"{says}, in a spec of its own", (Edit(says, changes),) if alone else ()
    if threshold.change:
        return "compute the metric for both models: leave `model_names` unset", ()
    return (
        "TFMA files this result under another key, as it does for plots, "
        "for some averages and for a `top_k_list` in a metric's own config: "
        "put the threshold on another metric",
        (),
    )


@rule("threshold-on-array", proved_by_sample=True)
def threshold_on_array(ev: Evidence) -> Iterator[Any]:
    """A threshold is set on a metric whose result is not one number.

    The Evaluator crashes when it compares the two.

    Bad: a threshold on `Precision` with `"thresholds": [0.3, 0.7]`.
    Good: one `Precision` with its own `name` for each of them.
    """
    for threshold in ev.plan.thresholds:
        if ev.replay.results.get(threshold.key, 0) is None:
            headline = f"`{threshold.name}` has a threshold, but its result is not one number"
            yield Problem(
                headline, "put the threshold on a metric that gives one number", _where(threshold), step="metric"
            )
