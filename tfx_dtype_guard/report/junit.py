"""JUnit XML, for CI systems: one test case for each finding, and one for the verdict."""

from xml.etree import ElementTree

from tfx_dtype_guard.report.plain import totals
from tfx_dtype_guard.report.stored import Report


def junit(report: Report) -> str:
    suite = ElementTree.Element("testsuite", name="tfx-dtype-guard", time=str(report.seconds))

    def case(name: str, outcome: str, message: str, details: str) -> None:
        test = ElementTree.SubElement(suite, "testcase", classname="tfx_dtype_guard", name=name)
        ElementTree.SubElement(test, outcome, {} if outcome == "system-out" else {"message": message}).text = details

    for finding in report.findings:
        case(finding.code, "failure" if finding.severity == "error" else "system-out", finding.headline, str(finding))
    for finding in report.waived:
        case(finding.code, "skipped", f"waived: {finding.headline}", str(finding))
    for line in report.not_checked:
        case("not-checked", "skipped", line, line)
    if report.passed:
        case("verdict", "system-out", "", totals(report))
    counts = {"tests": "testcase", "failures": "testcase/failure", "skipped": "testcase/skipped"}
    suite.attrib.update({name: str(len(suite.findall(path))) for name, path in counts.items()}, errors="0")
    ElementTree.indent(suite)
    return ElementTree.tostring(suite, encoding="us-ascii", xml_declaration=True).decode()
