"""The artifact that a DtypeGuard publishes."""

from tfx import types

from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.report import Report, render
from tfx_dtype_guard.report.folder import load_report

Artifacts = dict[str, list[types.Artifact]]  # an executor's inputs or outputs, by their keys


class ValidationResult(types.Artifact):
    """A folder with the result and its reports.

    It declares no properties, as Kubeflow rejects those on a custom type.
    """

    TYPE_NAME = "tfx_dtype_guard.ValidationResult"  # Kubeflow imports the class by this name


def record_verdict(artifact: types.Artifact, report: Report) -> None:
    """Puts the verdict into ML Metadata, in ints and strings: Kubeflow can't carry a bool."""
    severities = [finding.severity for finding in report.findings]
    numbers = {
        "passed": report.passed,
        "format_version": report.format_version,
        "examples_checked": report.examples_checked,
        "scan_complete": report.scan_complete,
        "errors": severities.count("error"),
        "warnings": severities.count("warning"),
        "waived": len(report.waived),
    }
    for name, number in numbers.items():
        artifact.set_int_custom_property(name, int(number))
    distinct_codes = dict.fromkeys(finding.code for finding in report.findings)
    artifact.set_string_custom_property("codes", ",".join(distinct_codes))


tfx_private.show_in_notebooks(ValidationResult, lambda artifact: render.notebook(load_report(artifact.uri)))
