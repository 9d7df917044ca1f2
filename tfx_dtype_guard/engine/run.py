"""A check from start to end: its phases in order, when it stops early, and what passes.

1. The plan: TFMA resolves the config. If it refuses the config, the check ends.
2. The first look: the models load, and the sample goes through them and through the metrics. The sample is drawn from
   all rows by their hashes, so nothing that follows depends on their order.
3. The full scan: a Beam job's counts over every row replace the sample's, unless those have settled the verdict.
4. The gate: where nothing blocks, the thresholds are tried on predictions that ignore the input.
5. The search for a fix: the edits that rules propose are tried on the sample, and then a mended copy of the model.

The rules run after phases 2 to 4. Where they find something, the label candidates join the evidence, and they run
again. So no decision rests on a finding that the candidates would have given another code.
"""

import logging
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.copy_trial import with_mended_copy
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.engine.search import Judged
from tfx_dtype_guard.engine.suggest import Advice, suggest
from tfx_dtype_guard.engine.summarize import summarize
from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.process_state import KEEPING_WARNING_FILTERS
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.rules import Severities

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

    from tfx_dtype_guard.engine.collect import Inspection
    from tfx_dtype_guard.engine.glance import Glance

_log = logging.getLogger(__name__)


def run_check(request: CheckRequest, started: float) -> Report:
    """`started` is the `time.perf_counter()` at which the user's call began."""
    # Only now, so that the rest of the engine runs, and is tested, without TensorFlow.
    from tfx_dtype_guard.engine.glance import take_glance
    from tfx_dtype_guard.evaluator.config import given_config, plan_for
    from tfx_dtype_guard.evaluator.models import letting_models_go
    from tfx_dtype_guard.evaluator.user_module import import_module

    bugs = BugCatcher(request.progress)
    request = replace(request, progress=bugs.progress)
    evidence = Evidence(plan=Plan())
    advice = None
    with KEEPING_WARNING_FILTERS, letting_models_go(), bugs.catching():
        import_module(request)  # it may define metrics and register ops
        evidence = Evidence(plan=plan_for(request))
        if evidence.plan.usable:
            _log.info("Loading the models.")
            inspection = look_at_sample(take_glance(request, evidence.plan), request.severities)
            evidence = inspection.evidence  # its findings stay, should a later phase meet a bug
            evidence, advice = follow_up(inspection, given_config(request), request.severities)

    with bugs.catching():
        advice = advice or Advice(judge(evidence, request.severities))
        advice = advice._replace(verdicts=[*bugs.verdicts, *advice.verdicts])
        passed = passes(evidence, advice.verdicts)
        seconds = time.perf_counter() - started
        return summarize(request, given_config(request), evidence, advice, passed=passed, seconds=seconds)
    return bugs.bare_report(request.named_inputs, started, rehearsal=request.untrained)


def look_at_sample(glance: "Glance", severities: Severities) -> "Inspection":
    """The sample is the same whichever way it is drawn. The first rows tell which way is likely the cheaper."""
    if glance.evidence is None:
        return glance.look_at_all_rows()
    if is_settled(glance.evidence, judge(glance.evidence, severities)):
        _log.info("The first examples show an error. Reading the others, to draw the sample.")
        return glance.look_after_reading()
    _log.info("Checking every example.")
    return glance.look_after_scanning()


def follow_up(inspection: "Inspection", config: "EvalConfig", severities: Severities) -> tuple[Evidence, Advice]:
    """The phases after the first look."""
    inspection, verdicts = _judge_closely(inspection, severities)
    if not is_settled(inspection.evidence, verdicts):
        inspection, verdicts = _judge_closely(inspection.with_full_scan(), severities)
    if inspection.evidence.plan.thresholds and passes(inspection.evidence, verdicts):
        inspection = inspection.with_gate()
        verdicts = judge(inspection.evidence, severities)

    def trial(other_config: "EvalConfig") -> Judged:
        _log.info("Trying an edited config on the sample.")
        evidence = inspection.trial(other_config)
        return Judged(evidence, judge(evidence, severities))

    advice = suggest(config, verdicts, trial)
    return inspection.evidence, with_mended_copy(advice, config, inspection, severities)


def _judge_closely(inspection: "Inspection", severities: Severities) -> tuple["Inspection", list[Verdict]]:
    evidence = inspection.evidence
    verdicts = judge(evidence, severities)
    looks_wrong = verdicts or (evidence.sample and evidence.sample.may_have_crossed_labels)
    if looks_wrong and evidence.label_candidates is None:
        inspection = inspection.with_label_candidates()
        verdicts = judge(inspection.evidence, severities)
    return inspection, verdicts


def is_settled(evidence: Evidence, verdicts: Sequence[Verdict]) -> bool:
    """Whether the first look blocks the model so surely that the other rows would add nothing."""
    errors = [verdict for verdict in verdicts if verdict.blocks]
    if any(error.rule.proved_by_sample for error in errors):
        return True
    scan = evidence.scan
    rows_fail_wholesale = scan is not None and bool(scan.skipped or (scan.failures and not scan.outputs))
    return bool(errors) and rows_fail_wholesale


def passes(evidence: Evidence, verdicts: Sequence[Verdict]) -> bool:
    """A pass covers every row, and there is at least one."""
    covers_all_rows = evidence.full_scan is not None and evidence.full_scan.rows > 0
    return covers_all_rows and not any(verdict.blocks for verdict in verdicts)
