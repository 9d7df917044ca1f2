"""A result in one line, for a log; and many results together, as text, JSON or JUnit."""

import json
from xml.etree import ElementTree

from tfx_dtype_guard.report import render
from tfx_dtype_guard.report.collection import Collection
from tfx_dtype_guard.report.stored import Report
from tfx_dtype_guard.report.summary import outcome, totals
from tfx_dtype_guard.words import count, printable


def list_codes(report: Report) -> list[str]:
    return list(dict.fromkeys(finding.code for finding in report.findings))


def one_line(report: Report) -> str:
    """blocked: 1 error; checked all 300 examples; string-label"""
    codes = ", ".join(list_codes(report))
    return "; ".join(filter(None, [f"{outcome(report)}: {totals(report)}", codes]))


def as_text(collection: Collection) -> str:
    """A line for each result; then the counts by code, and those by verdict."""
    lines = [f"{path}: {one_line(report)}" for path, report in collection.reports.items()]
    lines += [f"{path}: unreadable: {reason}" for path, reason in collection.unreadable.items()]
    codes = [f"{number:>5}  {severity}[{code}]" for code, severity, number in collection.count_codes()]

    total = len(collection.reports)
    passed = sum(report.passed for report in collection.reports.values())
    ending = f"{count(total, 'result')}: {passed:,} passed, {total - passed:,} blocked"
    if collection.unreadable:
        ending += f"; {len(collection.unreadable):,} unreadable"
    return "\n\n".join(filter(None, ["\n".join(map(printable, lines)), "\n".join(codes), ending]))


def as_json(collection: Collection) -> str:
    codes = [{"code": code, "severity": level, "results": number} for code, level, number in collection.count_codes()]
    results = {path: report.model_dump(mode="json") for path, report in collection.reports.items()}
    return json.dumps({"results": results, "unreadable": collection.unreadable, "codes": codes}, indent=2)


def as_junit(collection: Collection) -> str:
    """A suite for each path. One that is unreadable has an error."""
    suites = ElementTree.Element("testsuites")
    for path, report in collection.reports.items():
        suite = ElementTree.fromstring(render.junit(report))
        suite.set("name", printable(path))
        suites.append(suite)
    for path, reason in collection.unreadable.items():
        suite = ElementTree.SubElement(suites, "testsuite", name=printable(path), tests="1", failures="0", errors="1")
        case = ElementTree.SubElement(suite, "testcase", classname="tfx_dtype_guard", name="unreadable")
        ElementTree.SubElement(case, "error", message=printable(reason))
    ElementTree.indent(suites)
    return ElementTree.tostring(suites, encoding="us-ascii", xml_declaration=True).decode()
