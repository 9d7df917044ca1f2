"""Runs the rules that don't yet declare the parts of the evidence that they read. It goes with the last of them."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from tfx_dtype_guard.evidence import Evidence as Parts
from tfx_dtype_guard.evidence import Part
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.export import ExportFiles, ExportRun
from tfx_dtype_guard.evidence.models import all_metrics
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.sample import SampleInfo
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.report import Severity
from tfx_dtype_guard.rules.core import facts, problem
from tfx_dtype_guard.rules.core.rule import Rule

_ALL = tuple(Part[field.name.upper()] for field in fields(Parts))


class Evidence:
    """Every part, with an empty one in place of each that is absent."""

    def __init__(self, parts: Parts) -> None:
        examples = parts.examples or ExamplesInfo(description="", files=())
        self.parts, self.plan, self.models = parts, parts.plan, parts.models or {}
        self.examples, self.files, self.absent_splits = examples.description, examples.files, examples.absent_splits
        self.features, self.outside_schema = examples.features, examples.outside_schema
        self.scan, self.complete = parts.scan or Scan(), parts.full_scan is not None
        self.replay, self.sample = parts.replay or Replay(), parts.sample or SampleInfo(rows=0)
        self.metrics = all_metrics(parts.plan, parts.models)
        self.compiled = [metric for metric in self.metrics if metric.compiled]
        self.graph_outputs = parts.transform_graph.outputs if parts.transform_graph else frozenset()
        self.export_files, self.export = parts.export_files or ExportFiles(), parts.export_run or ExportRun()
        self.targets = parts.targets or ()


def Problem(headline: str, help: str, facts: Any = None, notes: Any = (), snippet: Any = (), **more: Any) -> Any:
    return problem.Problem(headline=headline, help=help, facts=facts or {}, notes=notes, snippet=snippet, **more)


def located(ev: Evidence, tally: RowCount) -> dict[str, Any]:
    return {"rows": tally.rows, "samples": tally.samples}


def share(ev: Evidence, tally: RowCount) -> str:
    return facts.share(tally, ev.scan.rows)


def rule(code: str, severity: Severity = "error", **options: Any) -> Callable[[Any], Rule]:
    def declare(old: Any) -> Rule:
        function = functools.wraps(old)(lambda **parts: old(Evidence(Parts(**parts))))
        return Rule(code=code, severity=severity, function=function, arguments=_ALL, required=frozenset(), **options)

    return declare


def metric_rule(code: str, severity: Severity = "error", **options: Any) -> Callable[[Any], Rule]:
    from tfx_dtype_guard.rules.use import Use

    def declare(old: Any) -> Rule:
        function = functools.wraps(old)(lambda inputs, **parts: old(Use(Evidence(Parts(**parts)), inputs)))
        options["per_metric"] = True
        return Rule(code=code, severity=severity, function=function, arguments=_ALL, required=frozenset(), **options)

    return declare
