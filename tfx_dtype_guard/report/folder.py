"""A result's folder. The JSON file is the verdict: it is removed first and written last."""

import contextlib
import json
import os
from collections.abc import Iterator

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import Blocked, UsageError
from tfx_dtype_guard.report import render
from tfx_dtype_guard.report.stored import FORMAT_VERSION, Report

RESULT = "validation_result.json"
HTML = "report.html"
MARKDOWN = "report.md"
FILE_NAMES = (RESULT, HTML, MARKDOWN)

# How every release starts each file. It tells a file of ours from a user's file of that name.
_VERDICTS = ("passed", "blocked", "rehearsal passed", "rehearsal blocked")
_PAGE_START = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Dtype guard: """
_OPENINGS = {
    RESULT: [
        f'{{\n  "format_version": 1,\n  "passed": {passed},\n  "examples_checked"' for passed in ("true", "false")
    ],
    HTML: [_PAGE_START + verdict for verdict in _VERDICTS],
    MARKDOWN: [f"# Dtype guard: {verdict}\n" for verdict in _VERDICTS],
}
_RESULT_KEYS = {"format_version", "passed", "examples_checked", "scan_complete"}


def clear(folder: str) -> None:
    """Removes an earlier result, whole or cut short. It touches no other file, and makes no folder."""
    with _explaining_failure(folder):
        if not files.is_dir(folder):
            return
        for name in FILE_NAMES:
            path = files.join(folder, name)
            if _is_ours(path):
                files.remove(path)
            for leftover in files.list_leftovers(path):
                files.remove(leftover)


def reserve(folder: str) -> None:
    """Shows that a result can be saved in the folder, before any work is done."""
    _refuse_other_files(folder)
    with _explaining_failure(folder):
        files.write(files.join(folder, HTML), b"")
        files.remove(files.join(folder, HTML))


@contextlib.contextmanager
def _explaining_failure(folder: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each file system has errors of its own
        raise UsageError(f"cannot write to the output folder {folder}: {error}") from None


def _refuse_other_files(folder: str) -> None:
    for name in FILE_NAMES:
        path = files.join(folder, name)
        if files.exists(path) and not _is_ours(path):
            raise UsageError(
                f"output: {path} is not from tfx-dtype-guard, and would be overwritten; move it, or name another folder"
            )


def _is_ours(path: str) -> bool:
    if not files.exists(path) or files.is_dir(path):
        return False
    name = files.name(path)
    content = files.read(path)
    for opening in map(str.encode, _OPENINGS[name]):
        if content.startswith(opening) or opening.startswith(content):  # a kill may cut it anywhere
            return True
    return name == RESULT and _has_result_keys(content)


def _has_result_keys(content: bytes) -> bool:
    """For a result of a later release, or one that a tool has laid out anew."""
    try:
        stored = json.loads(content)
    except ValueError:
        return False
    return isinstance(stored, dict) and stored.keys() >= _RESULT_KEYS


def save(report: Report, folder: str) -> None:
    """Writes the verdict last, so that a run which dies on the way leaves none."""
    _refuse_other_files(folder)  # one may have come while the check ran
    pages = {HTML: render.html(report).encode(), MARKDOWN: render.markdown(report).encode()}
    for name, page in pages.items():
        files.write(files.join(folder, name), page)
    save_verdict(report, folder)


def save_verdict(report: Report, folder: str) -> None:
    """Only the file that gates read."""
    files.write(files.join(folder, RESULT), report.model_dump_json(indent=2).encode())


def load_report(folder: str | os.PathLike[str]) -> Report:
    """Opens the result in a ValidationResult artifact's folder, or in the `output` folder of a check."""
    path = os.fspath(folder)
    if files.name(path) != RESULT:
        path = files.join(path, RESULT)
    content = _read_result(path)
    try:
        stored = json.loads(content)
        if stored["format_version"] <= FORMAT_VERSION:
            return Report.model_validate(stored)
    except (ValueError, KeyError, TypeError):
        raise UsageError(f"{path} is damaged, or is not a result of tfx-dtype-guard") from None
    raise UsageError(
        f"{path} has format version {stored['format_version']}, and this release reads up to {FORMAT_VERSION}: "
        "upgrade tfx-dtype-guard"
    )


def _read_result(path: str) -> bytes:
    try:
        if files.exists(path):
            return files.read(path)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    raise UsageError(f"there is no result at {path}")


def require_pass(folder: str | os.PathLike[str], *, before_training: bool = False) -> None:
    """What a gate does. A result that is missing, damaged or too new to read is no pass.

    A rehearsal's pass counts only `before_training`.
    """
    try:
        report = load_report(folder)
    except UsageError as error:
        raise Blocked(f"the model is unchecked: {error}") from None
    if report.rehearsal and not before_training:
        raise Blocked(
            f"the model is unchecked: {os.fspath(folder)} is a rehearsal's result, "
            "which says nothing of a trained model"
        )
    if not report.passed:
        headline = "the dtype guard blocked this model"
        if report.rehearsal:
            headline = "the rehearsal stopped the Trainer before training"
        page = files.join(os.fspath(folder), HTML)
        raise Blocked(f"{headline}\n\n{render.text(report)}\nreport: {page}")
