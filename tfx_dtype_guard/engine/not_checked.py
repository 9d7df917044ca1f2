"""What a check could not look at, for the report."""

from collections.abc import Iterator

from tfx_dtype_guard.evidence import Evidence, Part
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.models import ModelType, all_metrics
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.metric_inputs import inputs_of_metrics
from tfx_dtype_guard.rules.core.rule_set import RuleSet
from tfx_dtype_guard.words import count, names

_MAX_NAMES = 20  # of metrics or rules in one line


def not_checked(request: CheckRequest, evidence: Evidence, *, passed: bool) -> Iterator[str]:
    """Only what the user can act on, or should know. After a block, the rules that could not run are neither."""
    if evidence.full_scan is None:
        yield _rows(evidence.scan or Scan())
    yield from _predictions(evidence)
    yield from _metrics(evidence)
    if evidence.plan.sql_works and any(spec.sql for spec in evidence.plan.slices):
        yield "the SQL in `slice_keys_sql`"
    if evidence.export_run:
        yield from evidence.export_run.not_checked
    if evidence.models is not None and evidence.targets is None:
        reason = "the model did not run" if request.model else "there is no model"
        yield from (f"the {target} target: {reason}" for target in request.targets)
    if passed:
        yield from rules_not_run(evidence)


def _rows(scan: Scan) -> str:
    if scan.skipped:
        return f"{count(scan.skipped, 'example')} in failing batches"
    if scan.failures_of(FailureKind.UNREADABLE_FILE):
        return "the rest of each damaged file"
    if scan.rows:
        return "the other examples: the sample already shows an error"
    return "the examples: an error was found first"


def _predictions(evidence: Evidence) -> Iterator[str]:
    scan = evidence.scan
    if scan and scan.predicted is not None and scan.predicted < scan.rows:
        others = count(scan.rows - scan.predicted, "other example")
        yield f"the predictions for {others}: the model was called on a sample, and on the unusual ones"
    if any(inputs.diverged_by_luck for inputs in inputs_of_metrics(evidence)):
        yield "whether the metrics run: the untrained model predicts NaN or infinity"


def _metrics(evidence: Evidence) -> Iterator[str]:
    metrics = all_metrics(evidence.plan, evidence.models)
    if any(model.type == ModelType.JS for model in (evidence.models or {}).values()):
        yield "the predictions of a tf_js model: TFMA would download a program to compute them"
    elif metrics and evidence.replay is None:
        yield f"the metrics: {_why_no_metric_ran(evidence)}"
    undecided = {metric.class_name for metric in evidence.replay.undecided} if evidence.replay else set()
    if undecided:
        yield f"{names(sorted(undecided), _MAX_NAMES)}: the rows at hand were too few to run it on"
    if unclassified := {metric.class_name for metric in metrics if metric.requirements is None} - undecided:
        yield f"{names(sorted(unclassified), _MAX_NAMES)}: checked for crashes only"


def _why_no_metric_ran(evidence: Evidence) -> str:
    outputs = evidence.scan.outputs.values() if evidence.scan else ()
    if any(output.prediction for output in outputs):
        return "a fault keeps them from running"
    return "the model gave no predictions"


def rules_not_run(evidence: Evidence, rules: RuleSet = RULES) -> Iterator[str]:
    """A line for the rules that wait for training, and one for those whose parts of the evidence never came."""
    waiting = sorted(code for code, rule in rules.items() if rule.needs_training and evidence.untrained)
    if waiting:
        yield f"{names(waiting, _MAX_NAMES)}: these rules need a trained model"
    codes = sorted(code for code, rule in rules.items() if rule.lacks(evidence) and code not in waiting)
    if not codes:
        return
    lacking = {part for code in codes for part in rules[code].lacks(evidence)}
    parts = ", ".join(part.value for part in Part if part in lacking)
    yield f"{names(codes, _MAX_NAMES)}: {'this rule needs' if len(codes) == 1 else 'these rules need'} {parts}"
