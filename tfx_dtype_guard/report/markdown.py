"""Markdown, for Kubeflow's UI and for pull requests."""

import textwrap
from collections.abc import Sequence

from tfx_dtype_guard.report import summary
from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.words import printable


def markdown(report: Report) -> str:
    """The verdict, then a section for each finding and for each list that isn't empty."""
    parts = [f"# Dtype guard: {summary.outcome(report)}", f"{summary.totals(report).capitalize()}."]
    parts += [_write_section(finding.severity.capitalize(), [str(finding)]) for finding in report.findings]

    lists: dict[str, Sequence[str]] = {
        "Thresholds": _list_thresholds(report),
        "Suggested change": summary.config_diff(report),
        "Suggested eval config": [printable(line) for line in (report.suggested_eval_config or "").splitlines()],
        "Waived": [f"{finding.code}: {finding.headline}" for finding in report.waived],
        "Verified": report.verified,
        "Not checked": report.not_checked,
        "Notes": summary.remarks(report),
        "Inputs": _list_inputs(report),
    }
    parts += [_write_section(title, lines) for title, lines in lists.items() if lines]
    return "\n\n".join(parts) + "\n"


def _list_thresholds(report: Report) -> list[str]:
    lines = []
    for threshold in report.thresholds:
        lines.append(f"{summary.threshold_name(threshold)}: {threshold.condition}")
        lines.append(f"  slices          {', '.join(threshold.slices) or 'none'}")
        lines.append(f"  constant model  {summary.constant_score(threshold)}")
    note = summary.constant_note(report)
    return [*lines, "", note] if note else lines


def _list_inputs(report: Report) -> list[str]:
    inputs = {**report.inputs, "checked": summary.timing(report)}
    return [f"{name:<16} {place}" for name, place in inputs.items() if place]


def _write_section(title: str, lines: Sequence[str]) -> str:
    """The lines hold users' text, so they stand in an indented code block, which nothing inside it can end."""
    code_block = textwrap.indent("\n".join(lines), "    ")
    return f"## {title}\n\n{code_block}"
