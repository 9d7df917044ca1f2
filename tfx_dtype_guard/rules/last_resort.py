"""When nothing else explains it"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence import Bug, Part
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import Edit, setting
from tfx_dtype_guard.rules.core.metric_edits import class_edits
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import metric_rule, rule
from tfx_dtype_guard.words import count


@metric_rule("metric-crashes", reads=Part.REPLAY)
def metric_crashes(inputs: MetricInputs) -> Problem | None:
    """A metric crashes on these labels and predictions, and no other rule says why.

    The guard runs TFMA's own code for every metric, yours too. A metric that it doesn't know runs beside the others
    on the whole sample, and on a row for each shape and extreme.

    Bad: a custom metric that expects another shape.
    Good: a metric that runs.
    """
    if not inputs.crashes:
        return None
    culprit = "the model's compiled loss or one of its compiled metrics" if inputs.metric.compiled else inputs.name
    return Problem(
        headline=f"{culprit} crashes on these examples",
        help=_crash_advice(inputs.crash),
        step="metric",
        edits=_crash_edits(inputs),
    )


def _crash_advice(crash: str) -> str:
    if "set_weights" in crash:
        return "TFMA cannot merge a Keras metric that builds its weights on first use: take one of TFMA's own"
    if "read-only" in crash:
        return "this is a bug in TFMA's class: use Keras's CategoricalCrossentropy, with a small e"
    return "give the metric the inputs that it expects, or remove it"


def _crash_edits(inputs: MetricInputs) -> tuple[Edit, ...]:
    if inputs.metric.compiled:
        return (setting(("options", "include_default_metrics"), False),)
    if inputs.name == "CategoricalCrossEntropy":
        return class_edits(inputs, "CategoricalCrossentropy")
    return ()


@rule("rows-not-checked", waivable=False)
def rows_not_checked(scan: Scan) -> Iterator[Problem]:
    """So many examples fail that others were left unchecked, and `severities` has lowered the rule on those failures.

    The guard locates about 100 failing examples in each file, and then skips each batch that fails. A pass covers every
    example, so it cannot give one.

    Bad: `model-raises` lowered to a warning, with a model that raises on every third example.
    Good: those examples mended, or left out of the evaluated split.
    """
    if scan.skipped:
        yield Problem(
            headline=f"{count(scan.skipped, 'example')} could not be checked, since too many others fail",
            help="mend the failures that the other findings name",
            rows=scan.skipped,
        )


@rule("check-failed", proved_by_sample=True, waivable=False)
def check_failed(mishaps: tuple[str, ...]) -> Iterator[Problem]:
    """The check could not run, in a node with `enforce=False`.

    Any other check raises then, as on a storage error, a failed Beam job or a wrong argument. The finding says nothing
    about your model or examples.

    Bad: a node that may not read the examples' bucket.
    Good: a node with the Evaluator's permissions.
    """
    for mishap in mishaps:
        yield Problem(
            headline=f"the check could not run: {mishap}",
            help="mend that and run the pipeline again; with `enforce=True` it would fail the run",
        )


@rule("guard-bug", proved_by_sample=True, waivable=False)
def guard_bug(bugs: tuple[Bug, ...]) -> Iterator[Problem]:
    """The guard's own code raised an exception.

    The check is incomplete, so the result can't be a pass. The finding says nothing about your model or examples.

    Bad: a finding with this code.
    Good: a bug report with that finding in it.
    """
    for bug in bugs:
        culprit = f"the rule `{bug.rule}`" if bug.rule else "the guard"
        yield Problem(
            headline=f"{culprit} raised {bug.error}, so the check is incomplete",
            help="report this as a bug of tfx-dtype-guard",
        )
