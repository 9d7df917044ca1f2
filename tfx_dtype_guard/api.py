"""check(): plan, probe, rules, fixes, report."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from google.protobuf import text_format

from tfx_dtype_guard import job, rules, store
from tfx_dtype_guard.engine import suggest, summarize
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.job import Job, PathLike
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.rules import Verdict
from tfx_dtype_guard.version import __version__


def check(
    *,
    examples: PathLike | Sequence[PathLike],
    eval_config: Any,
    model: PathLike | None = None,
    transform_graph: PathLike | None = None,
    baseline_model: PathLike | None = None,
    schema: Any = None,
    example_splits: Sequence[str] | None = None,
    module_file: PathLike | None = None,
    module_path: str | None = None,
    payload_format: str | int = "tf.Example",
    expects_blessing: bool = False,
    severities: Mapping[str, str] | None = None,
    targets: Mapping[str, str] | None = None,
    beam_pipeline_args: Sequence[str] | None = None,
    output: PathLike | None = None,
    progress: Callable[[int], None] | None = None,
) -> Report:
    """Checks that the Evaluator can score `model` on `examples`, and that its numbers would mean something.

    A fault in the model, the examples or the config is a finding in the report. A wrong call raises UsageError.
    The report's files go to the folder `output`, if given. docs/api.md describes each argument.
    """
    started = time.perf_counter()
    folder = None if output is None else os.fspath(output)
    if folder is not None:
        store.clear(folder)
    rules.verify(severities := dict(severities or {}))
    for name, value in (("example_splits", example_splits), ("beam_pipeline_args", beam_pipeline_args)):
        if isinstance(value, str):
            raise UsageError(f'{name}: expected a list, such as ["{value}"]')
    if module_file and module_path:
        raise UsageError("give either module_file or module_path, not both")
    if baseline_model is not None and model is None:
        raise UsageError("baseline_model needs a model to be compared with")
    sources = [examples] if isinstance(examples, str | os.PathLike) else list(examples)
    files, absent_splits = job.example_files(sources, example_splits or ["eval"])
    request = Job(
        examples=", ".join(os.fspath(source) for source in sources) or "none",
        files=tuple(files),
        config=b"",
        absent_splits=absent_splits,
        payload=job.payload(payload_format),
        model=None if model is None else job.model_folder(model, "model"),
        baseline_model=None if baseline_model is None else job.model_folder(baseline_model, "baseline_model"),
        transform_graph=None if transform_graph is None else job.graph_folder(transform_graph),
        module_file=job.existing(module_file, "module_file") if module_file else None,
        module_path=module_path,
        expects_blessing=expects_blessing,
        targets=job.runnable_targets(targets or {}),
    )

    # Only now, so that a wrong path is refused before TensorFlow's seconds of loading.
    from tensorflow_metadata.proto.v0 import schema_pb2
    from tensorflow_model_analysis.proto import config_pb2

    config = job.message(eval_config, config_pb2.EvalConfig, "eval_config")
    request = replace(
        request,
        config=config.SerializeToString(),
        schema=None if schema is None else job.message(schema, schema_pb2.Schema, "schema").SerializeToString(),
    )
    scratch = folder if beam_pipeline_args else None
    ev, verdicts, suggestion = _run(
        request, config, severities, beam_pipeline_args or (), scratch, progress or (lambda rows: None)
    )
    report = _report(ev, verdicts, config, suggestion, time.perf_counter() - started)
    if folder is not None:
        store.save(report, folder)
    return report


def _run(
    request: Job,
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
    hopeless = ev.scan.skipped or (ev.scan.failures and not ev.scan.pairs)  # the sample's rows fail wholesale
    if not any(verdict.blocks and (verdict.rule.early or hopeless) for verdict in verdicts):
        ev = probe.full_scan(beam_arguments, scratch, progress)
        verdicts = rules.judge(ev, severities)
    crossed = (
        len(ev.agreement) > len(ev.models) and min(ev.agreement.values()) < 0.7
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
