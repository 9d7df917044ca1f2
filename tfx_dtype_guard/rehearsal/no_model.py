"""The report of a rehearsal whose Trainer gave no model."""

import os

from tfx_dtype_guard.api import store
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.trainer import TrainerFailure
from tfx_dtype_guard.options import Options
from tfx_dtype_guard.report import Report
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import now


def report_failure(failure: TrainerFailure, options: Options, seconds: float) -> Report:
    """It may pass with nothing checked, since it only lets the training start. It is stored in `options.output`."""
    verdicts = judge(Evidence(plan=Plan(), trainer_failures=(failure,)), options.severities or {})
    report = Report(
        passed=not any(verdict.blocks for verdict in verdicts),
        rehearsal=True,
        examples_checked=0,
        scan_complete=False,
        findings=tuple(verdict.finding() for verdict in verdicts if not verdict.waived),
        waived=tuple(verdict.finding() for verdict in verdicts if verdict.waived),
        not_checked=("the export and the examples: the Trainer gave no model",),
        versions={"tfx-dtype-guard": __version__},
        seconds=round(seconds, 3),
        checked_at=now(),
    )
    return report if options.output is None else store(report, os.fspath(options.output))
