"""The result of a check: its stored classes, its folder, and its text, HTML, Markdown and JUnit forms."""

from tfx_dtype_guard.report.stored import (
    FORMAT_VERSION,
    Finding,
    Model,
    Output,
    Report,
    Role,
    Sample,
    Severity,
    Step,
    StepKind,
    Threshold,
)

__all__ = [
    "FORMAT_VERSION",
    "Finding",
    "Model",
    "Output",
    "Report",
    "Role",
    "Sample",
    "Severity",
    "Step",
    "StepKind",
    "Threshold",
]
