"""A result's folder. The JSON file is the verdict: it is removed first and written last."""

import json
import os

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import Blocked, UsageError
from tfx_dtype_guard.report import render
from tfx_dtype_guard.report.stored import FORMAT_VERSION, Report

RESULT = "validation_result.json"
HTML = "report.html"
MARKDOWN = "report.md"


def clear(folder: str) -> None:
    """Removes an earlier result, and shows that the folder can be written before any work is done."""
    try:
        files.remove(files.join(folder, RESULT))
        for name in (HTML, MARKDOWN):
            files.write(files.join(folder, name), b"")
            files.remove(files.join(folder, name))
    except Exception as error:  # each file system has errors of its own
        raise UsageError(f"cannot write to the output folder {folder}: {error}") from None


def save(report: Report, folder: str) -> None:
    """Writes the verdict last, so that a run which dies on the way leaves none."""
    files.write(files.join(folder, HTML), render.html(report).encode())
    files.write(files.join(folder, MARKDOWN), render.markdown(report).encode())
    files.write(files.join(folder, RESULT), report.model_dump_json(indent=2).encode())


def load_report(folder: str | os.PathLike[str]) -> Report:
    """Opens the result in a ValidationResult artifact's folder, or in the `output` folder of a check."""
    path = os.fspath(folder)
    if files.name(path) != RESULT:
        path = files.join(path, RESULT)
    if not files.exists(path):
        raise UsageError(f"there is no result at {path}")
    try:
        stored = json.loads(files.read(path))
        if stored["format_version"] <= FORMAT_VERSION:
            return Report.model_validate(stored)
    except (OSError, ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged, or is not a result of tfx-dtype-guard") from None
    raise UsageError(
        f"{path} has format version {stored['format_version']}, and this release reads up to {FORMAT_VERSION}: "
        "upgrade tfx-dtype-guard"
    )


def require_pass(folder: str | os.PathLike[str]) -> None:
    """What a gate does. A result that is missing, damaged or too new to read is no pass."""
    try:
        report = load_report(folder)
    except UsageError as error:
        raise Blocked(f"the model is unchecked: {error}") from None
    if not report.passed:
        page = files.join(os.fspath(folder), HTML)
        raise Blocked(f"the dtype guard blocked this model\n\n{render.text(report)}\nreport: {page}")
