"""JUnit XML, for CI systems: one test case for each finding, and one for a pass."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.report.summary import totals


def junit(report: Report) -> str:
    """An error fails its case and a warning passes it. What was waived or not checked is skipped."""
    suite = Element("testsuite", name="tfx-dtype-guard", time=str(report.seconds))
    for finding in report.findings:
        if finding.severity == "error":
            _add_case(suite, finding.code, "failure", str(finding), message=finding.headline)
        else:
            _add_case(suite, finding.code, "system-out", str(finding))
    for finding in report.waived:
        _add_case(suite, finding.code, "skipped", str(finding), message=f"waived: {finding.headline}")
    for line in report.not_checked:
        _add_case(suite, "not-checked", "skipped", line, message=line)
    if report.passed:
        _add_case(suite, "rehearsal" if report.rehearsal else "verdict", "system-out", totals(report))

    _add_counts(suite)
    ElementTree.indent(suite)
    return ElementTree.tostring(suite, encoding="us-ascii", xml_declaration=True).decode()


def _add_case(suite: Element, name: str, outcome: str, details: str, **attributes: str) -> None:
    case = SubElement(suite, "testcase", classname="tfx_dtype_guard", name=name)
    SubElement(case, outcome, attributes).text = details


def _add_counts(suite: Element) -> None:
    suite.set("tests", str(len(suite.findall("testcase"))))
    suite.set("failures", str(len(suite.findall("testcase/failure"))))
    suite.set("skipped", str(len(suite.findall("testcase/skipped"))))
    suite.set("errors", "0")
