"""Results in a line each, for a log or a list."""

from collections import Counter
from collections.abc import Mapping

from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.report.summary import totals, verdict
from tfx_dtype_guard.words import count, printable


def list_codes(report: Report) -> list[str]:
    return list(dict.fromkeys(finding.code for finding in report.findings))


def one_line(report: Report) -> str:
    """blocked: 1 error; checked all 300 examples; string-label"""
    outcome = f"rehearsal {verdict(report)}" if report.rehearsal else verdict(report)
    codes = ", ".join(list_codes(report))
    return "; ".join(filter(None, [f"{outcome}: {totals(report)}", codes]))


def count_codes(reports: Mapping[str, Report]) -> Counter[tuple[str, str]]:
    """In how many of the results each code occurs, by its severity there."""
    return Counter(
        kind
        for report in reports.values()
        for kind in dict.fromkeys((finding.code, finding.severity) for finding in report.findings)
    )


def overview(reports: Mapping[str, Report], unreadable: Mapping[str, str]) -> str:
    """A line for each result, by its path; then the counts by code, and those by verdict."""
    lines = [printable(f"{path}: {one_line(report)}") for path, report in reports.items()]
    lines += [printable(f"{path}: unreadable: {reason}") for path, reason in unreadable.items()]
    codes = [f"{number:>5}  {severity}[{code}]" for (code, severity), number in count_codes(reports).most_common()]

    passed = sum(report.passed for report in reports.values())
    ending = f"{count(len(reports), 'result')}: {passed:,} passed, {len(reports) - passed:,} blocked"
    if unreadable:
        ending += f"; {len(unreadable):,} unreadable"
    return "\n\n".join(filter(None, ["\n".join(lines), "\n".join(codes), ending]))
