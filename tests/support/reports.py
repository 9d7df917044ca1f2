"""Reads a report."""


def codes(report):
    return [finding.code for finding in report.findings]


def claims_a_crash(report):
    return any("the Evaluator would fail" in note for finding in report.findings for note in finding.notes)


def only_message(report, code, severity="error"):
    """The message of the report's one finding, which must have this code and severity."""
    assert codes(report) == [code], report.findings
    (finding,) = report.findings
    assert finding.severity == severity, finding.message
    return finding.message
