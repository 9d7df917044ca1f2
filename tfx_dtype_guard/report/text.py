"""Plain text, for a terminal, a log or an exception."""

import click

from tfx_dtype_guard.report.stored import Finding, Report
from tfx_dtype_guard.report.summary import config_diff, outcome, remarks, totals, verdict

_COLOURS = {"error": "red", "warning": "yellow", "passed": "green", "blocked": "red", "+": "green", "-": "red"}


def text(report: Report, colour: bool = False) -> str:
    """The findings, then the suggested config, and the verdict on the last line."""
    paragraphs = [_write_finding(finding) for finding in report.findings]
    diff = config_diff(report)
    if diff:
        paragraphs.append(_write_diff(diff))
    paragraphs.append(_write_ending(report))

    coloured = "\n\n".join(paragraphs)
    return coloured if colour else click.unstyle(coloured)


def _write_finding(finding: Finding) -> str:
    label = _highlight(f"{finding.severity}[{finding.code}]", meaning=finding.severity)
    return f"{label}: {finding.message}"


def _write_diff(diff: list[str]) -> str:
    lines = [_highlight(f"  {line}", meaning=line[0]) for line in diff]
    return "\n".join(["suggested eval_config:", *lines])


def _write_ending(report: Report) -> str:
    lines = [line for finding in report.waived for line in _write_waived(finding)]
    lines += [f"verified: {line}" for line in report.verified]
    lines += [f"not checked: {line}" for line in report.not_checked]
    lines += [f"note: {line}" for line in remarks(report)]
    lines.append(f"{_highlight(outcome(report), meaning=verdict(report))}: {totals(report)}")
    return "\n".join(lines)


def _write_waived(finding: Finding) -> list[str]:
    """With its notes, which say where the Evaluator would crash all the same."""
    return [f"waived[{finding.code}]: {finding.headline}", *(f"  note: {note}" for note in finding.notes)]


def _highlight(words: str, meaning: str) -> str:
    if meaning not in _COLOURS:
        return words
    return click.style(words, fg=_COLOURS[meaning], bold=True)
