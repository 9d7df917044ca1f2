"""Writes the report of a check that has ended."""

import platform
from collections.abc import Sequence
from typing import TYPE_CHECKING

from google.protobuf import text_format

from tfx_dtype_guard.engine import diagram
from tfx_dtype_guard.engine.not_checked import not_checked
from tfx_dtype_guard.engine.suggest import Advice
from tfx_dtype_guard.engine.threshold_table import list_thresholds
from tfx_dtype_guard.engine.tip import tip_on_predictions
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.export import TargetOutcome, TargetRun
from tfx_dtype_guard.report import Model, Report
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import count, now

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig


def summarize(
    request: CheckRequest, config: "EvalConfig", evidence: Evidence, advice: Advice, *, passed: bool, seconds: float
) -> Report:
    verdicts = advice.verdicts
    return Report(
        passed=passed,
        examples_checked=evidence.scan.rows if evidence.scan else 0,
        scan_complete=evidence.full_scan is not None,
        findings=tuple(verdict.finding(request.files) for verdict in verdicts if not verdict.waived),
        waived=tuple(verdict.finding(request.files) for verdict in verdicts if verdict.waived),
        not_checked=tuple(not_checked(request, evidence, passed=passed)),
        verified=_verified(evidence.targets or ()),
        eval_config=_as_text(config),
        suggested_eval_config=None if advice.config is None else _as_text(advice.config),
        models=_models(evidence),
        outputs=diagram.outputs(evidence, verdicts),
        versions=_versions(),
        seconds=round(seconds, 3),
        thresholds=list_thresholds(evidence) if passed else (),
        constant_scored_on=evidence.gate.rows if evidence.gate and passed else 0,
        inputs=request.named_inputs,
        checked_at=now(),
        rehearsal=request.untrained,
        predictions_checked=evidence.scan.predicted if evidence.scan else None,
        tip="" if request.spares_models else tip_on_predictions(evidence.all_predictions, seconds),
    )


def _as_text(config: "EvalConfig") -> str:
    return text_format.MessageToString(config, as_utf8=True)


def _verified(runs: Sequence[TargetRun]) -> tuple[str, ...]:
    return tuple(
        f"`{run.signature}` matches on {run.target}, for {count(run.rows, 'example')} ({run.version})"
        for run in runs
        if run.outcome is TargetOutcome.MATCHES
    )


def _models(evidence: Evidence) -> tuple[Model, ...]:
    return tuple(
        Model(role=evidence.plan.model(name).role, path=model.path, type=str(model.type))
        for name, model in (evidence.models or {}).items()
        if model.path
    )


def _versions() -> dict[str, str]:
    import tensorflow as tf
    import tensorflow_model_analysis as tfma

    from tfx_dtype_guard.evaluator.keras_version import describe_keras

    return {
        "tfx-dtype-guard": __version__,
        "python": platform.python_version(),
        "tensorflow": tf.__version__,
        "tensorflow-model-analysis": tfma.version.VERSION,
        "keras": describe_keras(),
    }
