"""For a terminal, a log or an exception, and as Markdown."""

import difflib
import textwrap

import click

from tfx_dtype_guard.report.stored import Finding, Report
from tfx_dtype_guard.words import count, printable


def verdict(report: Report) -> str:
    return "passed" if report.passed else "blocked"


def totals(report: Report) -> str:
    errors = sum(finding.severity == "error" for finding in report.findings)
    counts = [(errors, "error"), (len(report.findings) - errors, "warning"), (len(report.waived), "waived finding")]
    found = ", ".join(count(number, noun) for number, noun in counts if number) or "no findings"
    every = "all " if report.scan_complete and report.examples_checked else ""
    return f"{found}; checked {every}{count(report.examples_checked, 'example')}"


def config_diff(report: Report) -> list[str]:
    """The lines that lead from the given config to the suggested one."""
    if report.suggested_eval_config is None:
        return []
    before, after = (config.split("\n") for config in (report.eval_config, report.suggested_eval_config))
    lines = list(difflib.unified_diff(before, after, lineterm="", n=2))[3:]
    return [" ..." if line.startswith("@@") else printable(line) for line in lines]


def text(report: Report, colour: bool = False) -> str:
    def styled(words: str, shade: str | None) -> str:
        return click.style(words, fg=shade, bold=True) if colour and shade else words

    def block(finding: Finding) -> str:
        shade = "red" if finding.severity == "error" else "yellow"
        return f"{styled(f'{finding.severity}[{finding.code}]', shade)}: {finding.message}"

    blocks = [block(finding) for finding in report.findings]
    if diff := config_diff(report):
        lines = [styled(f"  {line}", {"+": "green", "-": "red"}.get(line[0])) for line in diff]
        blocks.append("\n".join(["suggested eval_config:", *lines]))
    extras = [f"waived[{finding.code}]: {finding.headline}" for finding in report.waived]
    extras += [f"verified: {line}" for line in report.verified] + [
        f"not checked: {line}" for line in report.not_checked
    ]
    extras.append(f"{styled(verdict(report), 'green' if report.passed else 'red')}: {totals(report)}")
    return "\n\n".join([*blocks, "\n".join(extras)])


def markdown(report: Report) -> str:
    """Findings stand in indented code blocks, which nothing inside them can end."""
    parts = [f"# Dtype guard: {verdict(report)}", f"{totals(report).capitalize()}."]
    for finding in report.findings:
        parts += [f"## {finding.severity.capitalize()}", textwrap.indent(str(finding), "    ")]
    if diff := config_diff(report):
        parts += ["## Suggested eval config", textwrap.indent("\n".join(diff), "    ")]
    waived = tuple(f"{finding.code}: {finding.headline}" for finding in report.waived)
    for title, lines in (("Waived", waived), ("Verified", report.verified), ("Not checked", report.not_checked)):
        if lines:
            parts += [f"## {title}", textwrap.indent("\n".join(lines), "    ")]
    return "\n\n".join(parts) + "\n"
