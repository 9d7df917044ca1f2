"""Starts a task's command, with tfx-dtype-guard on its PYTHONPATH if the task needs it."""

# This file's text is in the command of every task, and runs without the package. Any edit empties the users' caches.

from __future__ import annotations  # the image of another component may have an older Python

import contextlib
import importlib
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from typing import IO, Any

WHEEL_PROPERTY = "dtype_guard_wheel"
_INVOCATION_FLAG = "--json_serialized_invocation_args"


def _read_parameter(inputs: dict[str, Any], name: str) -> Any:
    typed = inputs.get("parameters", {}).get(name, {})  # schema 2.0 wraps each value in its type
    return inputs.get("parameterValues", {}).get(name, next(iter(typed.values()), None))


def _find_wheel_of_inputs(inputs: dict[str, Any]) -> str | None:
    """A task that only reads a ValidationResult needs the artifact's class."""
    for channel in inputs.get("artifacts", {}).values():
        for artifact in channel.get("artifacts", []):
            if wheel := artifact.get("metadata", {}).get(WHEEL_PROPERTY):
                return wheel
    return None


def _open(path: str) -> IO[bytes]:
    if "://" not in path:
        return open(path, "rb")
    with contextlib.suppress(Exception):
        importlib.import_module("tensorflow_io")
    return importlib.import_module("tensorflow").io.gfile.GFile(path, "rb")


def _unpack(wheel: str) -> None:
    folder = tempfile.mkdtemp()
    with _open(wheel) as source, tempfile.TemporaryFile() as copy:
        copy.write(source.read())
        zipfile.ZipFile(copy).extractall(folder)
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, os.environ.get("PYTHONPATH")]))


def _run_without_failing(wheel: str, command: list[str]) -> None:
    try:
        _unpack(wheel)
        outcome: object = subprocess.call(command)
    except Exception as error:
        outcome = error
    if outcome:
        print(f"tfx-dtype-guard failed ({outcome!r}). The run goes on, since enforce is off.", file=sys.stderr)


def main(command: list[str]) -> None:
    inputs = json.loads(command[command.index(_INVOCATION_FLAG) + 1]).get("inputs", {})
    wheel = _read_parameter(inputs, WHEEL_PROPERTY)
    if wheel and _read_parameter(inputs, "enforce") in (0, "0"):
        return _run_without_failing(wheel, command)
    if wheel := wheel or _find_wheel_of_inputs(inputs):
        _unpack(wheel)
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(sys.argv[1:])
