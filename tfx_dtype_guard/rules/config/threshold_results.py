"""Thresholds and their metrics"""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tfx_dtype_guard.evidence.models import (
    Models,
    all_metrics,
)
from tfx_dtype_guard.evidence.plan import (
    Metric,
    Path,
    Plan,
    Threshold,
    spec_of,
    spelled,
)
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.rules.core.edits import Change, Edit
from tfx_dtype_guard.rules.core.export_advice import KERAS_2_HELP, KERAS_2_NOTE
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import names, nearest

# A threshold misses its result if one of these stands in the metric's own config. `binarize` has a field for each.
_BINARIZE_FIELDS = {"top_k": "top_k_list", "top_k_list": "top_k_list", "class_id": "class_ids"}


class _Remedy(NamedTuple):
    """What to do about a threshold that matches nothing."""

    help: str
    edits: tuple[Edit, ...] = ()


@rule("threshold-without-metric", proved_by_sample=True)
def threshold_without_metric(plan: Plan, models: Models | None, replay: Replay | None) -> Iterator[Problem]:
    """A threshold matches none of the Evaluator's results, so every model fails with "Metric not found."

    `MetricsSpec.thresholds` reaches only metrics that are compiled into a Keras model. A `top_k`, `top_k_list` or
    `class_id` in a metric's own config, or a micro average of a Keras metric, gives a result that its threshold
    doesn't match.

    Bad: `metrics { class_name: "AUC" } thresholds { key: "auc" ... }`
    Good: `metrics { class_name: "AUC" threshold { ... } }`
    """
    compiled = [metric for metric in all_metrics(plan, models) if metric.compiled]
    for threshold in plan.thresholds:
        if not _lacks_result(threshold, plan, compiled, replay):
            continue
        notes: tuple[str, ...] = ()
        if threshold.by_name:
            remedy = _remedy_by_name(threshold, plan, compiled)
            if models and models[plan.candidate.name].needs_keras_2 and plan.includes_compiled_metrics:
                remedy = remedy._replace(help=f"{KERAS_2_HELP}; or put it in the `threshold` of a metric")
                notes = (KERAS_2_NOTE,)
        else:
            remedy = _remedy_with_metric(threshold, plan)
        yield Problem(
            headline=f"the threshold on `{threshold.name}` matches no metric, so no model can be blessed",
            help=remedy.help,
            facts=config_fact(threshold.path),
            notes=notes,
            step="metric",
            edits=remedy.edits,
        )


def _lacks_result(threshold: Threshold, plan: Plan, compiled: Sequence[Metric], replay: Replay | None) -> bool:
    """A run of the metrics settles it. Without one, or where the metric gave no result, only the config can tell."""
    metrics = compiled if threshold.by_name else [metric for metric in plan.metrics if metric.path == threshold.path]
    if replay is not None and not any(metric in replay.crashes or metric in replay.undecided for metric in metrics):
        return threshold.key not in replay.results
    if threshold.by_name and not plan.includes_compiled_metrics:
        return True
    return threshold.producible is False


def _remedy_by_name(threshold: Threshold, plan: Plan, compiled: Sequence[Metric]) -> _Remedy:
    """For a threshold in one of the MetricsSpec's maps: move it to the metric with the nearest name."""
    compiled_names = sorted({metric.name for metric in compiled if metric.output == threshold.output})
    declared = {metric.name: metric for metric in _metrics_in_spec_of(threshold.path, plan)}
    edits = []
    for name in nearest(threshold.name, {*compiled_names, *declared}):
        if name in declared and threshold.spec_field == "thresholds":
            edits.append(_move(threshold.path, to=(*declared[name].path, "threshold")))
        elif name in compiled_names:
            edits.append(_move(threshold.path, to=(*threshold.path[:-1], name)))
    advice = (
        "put it in the `threshold` of a metric; "
        f"by name it reaches only compiled Keras metrics, here {names(compiled_names)}"
    )
    return _Remedy(advice, tuple(edits))


def _move(path: Path, *, to: Path) -> Edit:
    return Edit(f"move {spelled(path)} to {spelled(to)}", (Change(to, source=path), Change(path)))


def _remedy_with_metric(threshold: Threshold, plan: Plan) -> _Remedy:
    """For a threshold that stands with its metric."""
    metric = next(metric for metric in plan.metrics if metric.path == threshold.path)
    for argument in _BINARIZE_FIELDS:
        if metric.settings.get(argument) is not None:
            return _move_to_binarize(metric, argument, plan)
    if threshold.change:
        return _Remedy("compute the metric for both models: leave `model_names` unset")
    return _Remedy(
        "TFMA files this result under another key, as it does for plots and for some averages: "
        "put the threshold on another metric"
    )


def _move_to_binarize(metric: Metric, argument: str, plan: Plan) -> _Remedy:
    field = _BINARIZE_FIELDS[argument]
    says = f"move {argument} from the config of {metric.class_name} to the spec's binarize.{field}"
    advice = f"{says}, in a spec of its own"
    if any(other.path != metric.path for other in _metrics_in_spec_of(metric.path, plan)):
        return _Remedy(advice)  # `binarize` would change those metrics too
    other_settings = {name: value for name, value in metric.settings.items() if name != argument}
    moved = metric.settings[argument]
    changes = (
        Change((*metric.path, "config"), json.dumps(other_settings)),
        Change((*spec_of(metric.path), "binarize", field, "values"), moved if isinstance(moved, list) else [moved]),
    )
    return _Remedy(advice, (Edit(says, changes),))


def _metrics_in_spec_of(path: Path, plan: Plan) -> list[Metric]:
    return [metric for metric in plan.metrics if spec_of(metric.path) == spec_of(path)]


@rule("threshold-on-array", proved_by_sample=True)
def threshold_on_array(plan: Plan, replay: Replay) -> Iterator[Problem]:
    """A threshold is set on a metric whose result is not one number.

    The Evaluator crashes when it compares that result with the threshold.

    Bad: a threshold on `Precision` with `"thresholds": [0.3, 0.7]`.
    Good: one `Precision` with its own `name` for each of them.
    """
    arrays = {key for key, number in replay.results.items() if number is None}
    for threshold in plan.thresholds:
        if threshold.key in arrays:
            yield Problem(
                headline=f"`{threshold.name}` has a threshold, but its result is not one number",
                help="put the threshold on a metric that gives one number",
                facts=config_fact(threshold.path),
                step="metric",
            )
