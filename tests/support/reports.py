"""Reads a report."""


def codes(report):
    return [finding.code for finding in report.findings]


def claims_a_crash(report):
    return any("the Evaluator would fail" in note for finding in report.findings for note in finding.notes)
