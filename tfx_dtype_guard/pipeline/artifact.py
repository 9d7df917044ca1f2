"""The artifact that a DtypeGuard publishes."""

from collections.abc import Iterable

from absl import logging
from tfx import types

from tfx_dtype_guard.errors import Blocked
from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.report import Report, render
from tfx_dtype_guard.report.folder import load_report, require_pass
from tfx_dtype_guard.report.overview import list_codes, one_line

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
        "rehearsal": report.rehearsal,
    }
    for name, number in numbers.items():
        artifact.set_int_custom_property(name, int(number))
    artifact.set_string_custom_property("codes", ",".join(list_codes(report)))
    artifact.set_string_custom_property("summary", one_line(report))


def record_skip(artifact: types.Artifact) -> None:
    """For a guard whose Evaluator a `Cond` skips. Its folder stays empty."""
    artifact.set_int_custom_property("skipped", 1)
    artifact.set_string_custom_property("summary", "skipped: a Cond skips its Evaluator")


def has_verdict(artifact: types.Artifact) -> bool:
    return not artifact.get_int_custom_property("skipped")


def has_finding(artifact: types.Artifact, code: str) -> bool:
    return code in artifact.get_string_custom_property("codes").split(",")


def require_passes(artifacts: Iterable[types.Artifact], *, before_training: bool = False) -> None:
    """Raises Blocked unless each verdict is a pass, by its file and by ML Metadata."""
    for artifact in filter(has_verdict, artifacts):
        require_pass(artifact.uri, before_training=before_training)
        if artifact.get_int_custom_property("passed") != 1:
            raise Blocked(f"ML Metadata does not record the result at {artifact.uri} as passed")


def log_summary(artifact: types.Artifact, *, enforce: bool, is_cached: bool = False) -> None:
    """One line in TFX's log. It is a warning where there are findings."""
    level = logging.WARNING if artifact.get_string_custom_property("codes") else logging.INFO
    parts = [artifact.get_string_custom_property("summary")]
    if not enforce:
        parts.append("not enforced")
    if is_cached:
        parts.append("from the cache")
    logging.log(level, "DtypeGuard: %s; %s", "; ".join(parts), artifact.uri)


tfx_private.show_in_notebooks(ValidationResult, lambda artifact: render.notebook(load_report(artifact.uri)))
