"""When nothing else explains it"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.rules.base import Problem, rule, setting
from tfx_dtype_guard.rules.metric_rule import metric_rule
from tfx_dtype_guard.rules.use import MetricInputs

CRASH, BUG = "metric-crashes", "guard-bug"


@metric_rule(CRASH)
def metric_crashes(use: MetricInputs) -> Problem | None:
    """A metric crashes on these labels and predictions, and no other rule says why.

    The guard runs TFMA's own code for every metric, yours too, on a few rows that show each shape and extreme.

    Bad: a custom metric that expects another shape.
    Good: a metric that runs.
    """
    if not use.crashes:
        return None
    advice, crash = "give the metric the inputs that it expects, or remove it", use.ev.replay.crashes[use.metric]
    edits = use.instead("CategoricalCrossentropy") if use.name == "CategoricalCrossEntropy" else ()
    if "read-only" in crash:
        advice = "this is a bug in TFMA's class: use Keras's CategoricalCrossentropy, with a small e"
    if "set_weights" in crash:
        advice = "TFMA cannot merge a Keras metric that builds its weights on first use: take one of TFMA's own"
    if use.metric.compiled:
        edits = (setting(("options", "include_default_metrics"), False),)
    who = "the model's compiled loss or one of its compiled metrics" if use.metric.compiled else use.name
    return Problem(f"{who} crashes on these examples", advice, step="metric", edits=edits)


@rule(BUG, proved_by_sample=True, waivable=False)
def guard_bug(ev: Evidence) -> Iterator[Problem]:
    """One of the guard's own rules raised an exception.

    What that rule looks for is unchecked, so the result can't be a pass.

    Bad: a finding with this code.
    Good: a bug report with that finding in it.
    """
    for code, error in ev.broken_rules:
        yield Problem(
            f"the rule `{code}` raised {error}, so the check is incomplete", "report this as a bug of tfx-dtype-guard"
        )
