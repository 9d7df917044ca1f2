"""The words that every form of the report shares."""

import difflib

from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.words import count, printable

_DIFF_CONTEXT_LINES = 2  # enough to show which spec a changed line is in
_DIFF_HEADER_LINES = 3  # ---, +++ and the first @@


def verdict(report: Report) -> str:
    return "passed" if report.passed else "blocked"


def totals(report: Report) -> str:
    """1 error, 2 warnings; checked all 300 examples."""
    severities = [finding.severity for finding in report.findings]
    numbers = {
        "error": severities.count("error"),
        "warning": severities.count("warning"),
        "waived finding": len(report.waived),
    }
    findings = ", ".join(count(number, noun) for noun, number in numbers.items() if number)

    examples = count(report.examples_checked, "example")
    if report.scan_complete and report.examples_checked:
        examples = f"all {examples}"
    return f"{findings or 'no findings'}; checked {examples}"


def config_diff(report: Report) -> list[str]:
    """The lines that lead from the given config to the suggested one."""
    if report.suggested_eval_config is None:
        return []
    given = report.eval_config.split("\n")
    suggested = report.suggested_eval_config.split("\n")
    lines = list(difflib.unified_diff(given, suggested, lineterm="", n=_DIFF_CONTEXT_LINES))
    return [" ..." if line.startswith("@@") else printable(line) for line in lines[_DIFF_HEADER_LINES:]]
