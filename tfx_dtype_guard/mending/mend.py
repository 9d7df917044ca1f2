"""mend(): writes a config, and a copy of the model where that is needed, which pass a check together."""

import contextlib
import dataclasses
import difflib
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tfx_dtype_guard import files
from tfx_dtype_guard.api import check_options
from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.draft import DraftDoubts
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.keywords import takes_options
from tfx_dtype_guard.mending.draft import Draft, NoDraft, draft_config
from tfx_dtype_guard.mending.options import mend_options
from tfx_dtype_guard.mending.output import MendOutput
from tfx_dtype_guard.options import FrontEnd, Options, verify_options
from tfx_dtype_guard.prepare import locate_model, locate_transform_graph, prepare_request
from tfx_dtype_guard.report import Finding, Report
from tfx_dtype_guard.rules.core.export_advice import MEND_SNIPPET
from tfx_dtype_guard.words import printable

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

_MAX_ROUNDS = 3  # a suggestion is tried on the sample, so the check of all rows may show a further fault
_REFUSED_COPY_HELP = "give the TransformGraph that the model was trained with, or export a signature for the label"
_MENDED_BY_A_SIGNATURE = ("string-label", "label-not-found", "function-not-found")
_NO_GRAPH_NOTE = "if a Transform makes the label, give its `transform_graph`, and `mend` can add the signature"
_ON_DRAFT_NOTE = "this is about the config that `mend` drafted, which was not written"
_ON_EDITS_NOTE = "this is what remains with {config}, which was not written"
_ON_COPY_NOTE = "this is what remains with the copy of the model that SignatureGen makes, which was not kept"


@takes_options(mend_options(FrontEnd.API))
def mend(**arguments: Any) -> Report:
    """Writes `output`/eval_config.pbtxt, and `output`/model where a config alone won't do. Returns their check.

    With no `eval_config` it drafts one. Where no pair passes, it writes nothing, and the report says why.
    It takes the arguments of `check`, which docs/api.md describes.
    """
    arguments.setdefault("eval_config", None)
    options = Options(**arguments)
    verify_options(vars(options))
    output = MendOutput.reserve(options)
    options = dataclasses.replace(options, output=None)
    if options.eval_config is None:
        return _draft_config(options, output)
    return _mend_config(options, output)


def _draft_config(options: Options, output: MendOutput) -> Report:
    """A draft keeps its label: with no word from the user, another might merely flatter the model."""
    started = time.perf_counter()
    bugs = BugCatcher()
    with bugs.catching():
        request = prepare_request(dataclasses.replace(options, eval_config=_parse("")))
        try:
            return _check_draft(draft_config(request), options, output)
        except NoDraft as refusal:
            doubts = DraftDoubts(refusal=refusal.reason)
        return _with_doubts(bugs.bare_report(request.named_inputs, started), doubts, options)
    return bugs.bare_report({}, started)


def _check_draft(draft: Draft, options: Options, output: MendOutput) -> Report:
    from tfx_dtype_guard.model_copy import CannotMend  # late: it imports TensorFlow

    pair = dataclasses.replace(options, eval_config=draft.config)
    with contextlib.ExitStack() as stack:
        try:
            pair = stack.enter_context(_with_copy(pair, output)) if draft.needs_signature else pair
        except CannotMend as refusal:
            raise NoDraft(f"only Transform makes the label, and {refusal}", _REFUSED_COPY_HELP) from None
        text, report = draft.text, check_options(pair)
        lending = _parse(draft.text_that_lends_labels)
        if report.suggested_eval_config and _parse(report.suggested_eval_config) == lending:
            text, report = draft.text_that_lends_labels, check_options(dataclasses.replace(pair, eval_config=lending))
        report = _with_doubts(report, DraftDoubts(choices=draft.doubts), options)
        if not report.passed:
            return _say_not_written(report, output, _ON_DRAFT_NOTE)
        return _write(report, output, text, "a draft, whose thresholds are yours to choose")


def _with_doubts(report: Report, doubts: DraftDoubts, options: Options) -> Report:
    verdicts = judge(Evidence(plan=Plan(), draft=doubts), options.severities or {})
    findings = [verdict.finding() for verdict in verdicts if not verdict.waived]
    waived = [verdict.finding() for verdict in verdicts if verdict.waived]
    return report.model_copy(
        update={
            "passed": report.passed and not any(verdict.blocks for verdict in verdicts),
            "findings": (*report.findings, *findings),
            "waived": (*report.waived, *waived),
        }
    )


def _mend_config(options: Options, output: MendOutput) -> Report:
    given = check_options(options)
    report = _follow_suggestions(options, given)
    with contextlib.ExitStack() as stack:
        if any(map(_offers_copy, report.findings)):
            options = dataclasses.replace(options, eval_config=_parse(report.eval_config))
            pair = stack.enter_context(_with_copy(options, output))
            report = _follow_suggestions(pair, check_options(pair))
        about_config = _describe_changes(given.eval_config, report.eval_config)
        if report.passed:
            return _write(report, output, report.eval_config, about_config)
        if options.transform_graph is None:
            report = _ask_for_graph(report)
        is_edited = report.eval_config != given.eval_config
        return _say_not_written(report, output, _ON_EDITS_NOTE.format(config=about_config) if is_edited else "")


def _offers_copy(finding: Finding) -> bool:
    return finding.snippet[: len(MEND_SNIPPET)] == MEND_SNIPPET


def _ask_for_graph(report: Report) -> Report:
    findings = [
        _with_notes(finding, _NO_GRAPH_NOTE) if finding.code in _MENDED_BY_A_SIGNATURE else finding
        for finding in report.findings
    ]
    return report.model_copy(update={"findings": tuple(findings)})


def _with_notes(finding: Finding, *notes: str) -> Finding:
    return finding.model_copy(update={"notes": (*finding.notes, *map(printable, filter(None, notes)))})


def _follow_suggestions(options: Options, report: Report) -> Report:
    """The check of the last config that was suggested. A pass is never given up for a block."""
    for _ in range(_MAX_ROUNDS):
        if report.suggested_eval_config is None:
            break
        following = check_options(dataclasses.replace(options, eval_config=_parse(report.suggested_eval_config)))
        if report.passed and not following.passed:
            break
        report = following
    return report


@contextlib.contextmanager
def _with_copy(options: Options, output: MendOutput) -> Iterator[Options]:
    """The options for the copy. It is checked in its final place, where Beam's workers can read it too."""
    saved_model = locate_model(options.model, "model")
    transform_graph = locate_transform_graph(options.transform_graph)
    assert options.model and saved_model and transform_graph  # or nothing would have called for a copy
    with output.writing_model(files.existing(options.model, "model"), saved_model, transform_graph):
        yield dataclasses.replace(options, model=output.model)


def _say_not_written(report: Report, output: MendOutput, on_config: str) -> Report:
    """The findings may be about a config and a model that the user has never seen."""
    on_model = _ON_COPY_NOTE if output.has_model else ""
    findings = [_with_notes(finding, on_config, on_model) for finding in report.findings]
    return report.model_copy(update={"findings": tuple(findings)})


def _write(report: Report, output: MendOutput, config_text: str, about_config: str) -> Report:
    """Writes the config of a pair that has passed, and has the report say where both are."""
    output.write_config(config_text)
    written = [f"{output.config}, {about_config}"]
    if output.has_model:
        written.append(f"{output.model}, the model with a `transform_features` signature")
    return report.model_copy(
        update={
            "verified": (*report.verified, *map(printable, written)),
            "inputs": report.inputs | {"eval_config": printable(output.config)},
        }
    )


def _describe_changes(given: str, mended: str) -> str:
    lines = difflib.ndiff(given.splitlines(), mended.splitlines())
    changed = [(line[0], line[1:].strip()) for line in lines]
    parts = []
    for sign, word in (("+", "with"), ("-", "without")):
        if fields := [text for mark, text in changed if mark == sign]:
            parts.append(f"{word} `{' '.join(fields)}`")
    return f"your config {' and '.join(parts) or 'as it was'}"


def _parse(text: str) -> "EvalConfig":
    from google.protobuf import text_format
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

    return text_format.Parse(text, EvalConfig())
