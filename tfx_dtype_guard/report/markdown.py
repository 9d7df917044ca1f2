"""Markdown, for Kubeflow's UI and for pull requests."""

import textwrap
from collections.abc import Sequence

from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.report.summary import config_diff, totals, verdict


def markdown(report: Report) -> str:
    """The verdict, then a section for each finding and for each list that isn't empty."""
    parts = [f"# Dtype guard: {verdict(report)}", f"{totals(report).capitalize()}."]
    parts += [_write_section(finding.severity.capitalize(), [str(finding)]) for finding in report.findings]

    lists: dict[str, Sequence[str]] = {
        "Suggested eval config": config_diff(report),
        "Waived": [f"{finding.code}: {finding.headline}" for finding in report.waived],
        "Verified": report.verified,
        "Not checked": report.not_checked,
    }
    parts += [_write_section(title, lines) for title, lines in lists.items() if lines]
    return "\n\n".join(parts) + "\n"


def _write_section(title: str, lines: Sequence[str]) -> str:
    """The lines hold users' text, so they stand in an indented code block, which nothing inside it can end."""
    code_block = textwrap.indent("\n".join(lines), "    ")
    return f"## {title}\n\n{code_block}"
