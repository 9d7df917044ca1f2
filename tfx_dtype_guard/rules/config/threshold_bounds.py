"""Thresholds and the blessing"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.plan import Plan, Threshold
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule


@rule("no-threshold", proved_by_sample=True)
def no_threshold(plan: Plan) -> Iterator[Problem]:
    """A Pusher waits for a blessing, but the config has no threshold.

    Without one the Evaluator writes no blessing, and nothing is pushed. On a first run there is no baseline, so
    change thresholds don't count. This rule applies only under `expects_blessing`.

    Bad: only a `change_threshold`, and no model that was blessed before.
    Good: a `value_threshold` beside it.
    """
    if not plan.expects_blessing or plan.thresholds:
        return
    if plan.faults:  # a threshold may stand in the part of the config that TFMA refused
        return
    if not plan.has_model:
        yield Problem(
            headline="no model can be blessed: the Evaluator has no `model`",
            help="give it the model and a threshold, or don't have the Pusher wait for its blessing",
        )
        return
    cause = "only change thresholds, and there is no baseline model" if plan.dormant_thresholds else "no threshold"
    yield Problem(
        headline=f"no model can be blessed: the config has {cause}",
        help="give a metric a `threshold` with a `value_threshold`",
    )


@rule("threshold-without-model", proved_by_sample=True)
def threshold_without_model(plan: Plan) -> Iterator[Problem]:
    """The config has a threshold, but the Evaluator has no model to bless.

    It computes the metrics of the stored predictions, and then fails with `KeyError: 'model'`.

    Bad: a `prediction_key`, a `value_threshold` and no `model`.
    Good: the same with no threshold.
    """
    if plan.thresholds and not plan.has_model:
        yield Problem(
            headline="the config has a threshold, but the Evaluator has no `model` to bless",
            help="give it the model, or remove the thresholds",
        )


@rule("threshold-without-bound", proved_by_sample=True)
def threshold_without_bound(plan: Plan) -> Iterator[Problem]:
    """A threshold has no bound, and so blesses any model.

    A change threshold with only a direction passes even when the metric falls from 1 to 0. An empty `value_threshold`
    beside a change threshold with a bound is no fault: it blesses the first model, which has no baseline.

    Bad: `change_threshold { direction: HIGHER_IS_BETTER }`
    Good: `change_threshold { direction: HIGHER_IS_BETTER absolute { value: -0.01 } }`
    """
    for threshold in plan.thresholds:
        if threshold.bounds or _blesses_first_model(threshold, plan):
            continue
        kind = "change" if threshold.change else "value"
        fields = "`absolute` or `relative`" if threshold.change else "`lower_bound` or `upper_bound`"
        yield Problem(
            headline=f"the {kind} threshold on `{threshold.name}` has no bound, so every model passes it",
            help=f"set {fields}",
            facts=config_fact(threshold.path),
        )


def _blesses_first_model(threshold: Threshold, plan: Plan) -> bool:
    """Whether it is there so that a run with no baseline writes a blessing, and a change threshold judges the rest."""
    if threshold.change:
        return False
    bounded = [other for other in (*plan.thresholds, *plan.dormant_thresholds) if other.bounds]
    if any(other.change and other.path == threshold.path for other in bounded):
        return True
    return bool(bounded) and all(other.change for other in bounded)
