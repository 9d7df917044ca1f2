"""Runs a check."""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from google.protobuf import text_format

from tfx_dtype_guard import rules
from tfx_dtype_guard.engine import suggest, summarize
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.rules import Verdict
from tfx_dtype_guard.version import __version__


def run_check(request: CheckRequest, started: float) -> Report:
    from tensorflow_model_analysis.proto import config_pb2

    config = config_pb2.EvalConfig.FromString(request.config)
    scratch = request.output if request.beam_pipeline_args else None
    ev, verdicts, suggestion = _run(
        request,
        config,
        request.severities,
        request.beam_pipeline_args,
        scratch,
        request.progress or (lambda rows: None),
    )
    return _report(ev, verdicts, config, suggestion, time.perf_counter() - started)


def _run(
    request: CheckRequest,
    config: Any,
    severities: Mapping[str, str],
    beam_arguments: Sequence[str],
    scratch: str | None,
    progress: Callable[[int], None],
) -> tuple[Evidence, list[Verdict], Any]:
    from tfx_dtype_guard.engine.collect import Probe
    from tfx_dtype_guard.evaluator.config import make_plan
    from tfx_dtype_guard.evaluator.models import import_module

    def plan_for(each: Any) -> Any:
        return make_plan(each, bool(request.model), bool(request.baseline_model), request.expects_blessing)

    def trial(each: Any) -> tuple[Evidence, list[Verdict]]:
        plan = plan_for(each)
        found = probe.trial(each, plan) if plan.usable else Evidence(plan)
        return found, rules.judge(found, severities)

    import_module(request)  # it may define metrics and register ops
    if not (plan := plan_for(config)).usable:
        return Evidence(plan), rules.judge(Evidence(plan), severities), None
    probe = Probe(request, plan)
    ev = probe.first_look
    verdicts = rules.judge(ev, severities)
    hopeless = ev.scan.skipped or (ev.scan.failures and not ev.scan.outputs)  # the sample's rows fail wholesale
    if not any(verdict.blocks and (verdict.rule.proved_by_sample or hopeless) for verdict in verdicts):
        ev = probe.full_scan(beam_arguments, scratch, progress)
        verdicts = rules.judge(ev, severities)
    crossed = (
        len(ev.correlation) > len(ev.models) and min(ev.correlation.values()) < 0.7
    )  # outputs may have each other's labels
    if not crossed and all(verdict.waived for verdict in verdicts):
        return ev, verdicts, None
    ev = probe.explained(ev)
    return ev, *suggest.suggest(config, rules.judge(ev, severities), trial)


def _report(ev: Evidence, verdicts: list[Verdict], config: Any, suggestion: Any, seconds: float) -> Report:
    import tensorflow as tf
    import tensorflow_model_analysis as tfma

    return Report(
        passed=ev.scan.rows > 0 and not any(verdict.blocks for verdict in verdicts),
        examples_checked=ev.scan.rows,
        scan_complete=ev.complete,
        findings=tuple(verdict.finding() for verdict in verdicts if not verdict.waived),
        waived=tuple(verdict.finding() for verdict in verdicts if verdict.waived),
        not_checked=tuple(summarize.not_checked(ev)),
        verified=summarize.verified(ev),
        eval_config=text_format.MessageToString(config, as_utf8=True),
        suggested_eval_config=None if suggestion is None else text_format.MessageToString(suggestion, as_utf8=True),
        models=summarize.models(ev),
        outputs=summarize.outputs(ev, verdicts),
        versions={
            "tfx-dtype-guard": __version__,
            "tensorflow": tf.__version__,
            "tensorflow-model-analysis": tfma.version.VERSION,
        },
        seconds=round(seconds, 3),
    )
