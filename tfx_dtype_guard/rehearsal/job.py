"""Runs the Trainer's code in a child process, and leaves no process of it behind."""

import contextlib
import logging
import math
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from tfx_dtype_guard.evidence.trainer import TrainerCrash, TrainerFailure, TrainerTimeout
from tfx_dtype_guard.process_state import KERAS_CHOICE

REHEARSAL_VARIABLE = "TFX_DTYPE_GUARD_REHEARSAL"
CHILD = (sys.executable, "-m", "tfx_dtype_guard.rehearsal.child")

# The files through which the two processes talk, in a folder that only this user can open.
JOB_FILE = "job"
STARTED_FILE = "started"  # the child has come as far as the user's code
OUTCOME_FILE = "outcome"  # a TrainerCrash, or None

_STDERR = 2
_LEGACY_KERAS_VALUES = ("1", "true", "True")  # as TensorFlow reads them

_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TrainerJob:
    """What TFX would give the Trainer's executor."""

    inputs: str  # the artifacts by their keys, in TFX's JSON
    properties: Mapping[str, Any]
    model: str  # stands in for the folder of the Model artifact
    model_run: str  # likewise, for the ModelRun artifact
    module_folder: str | None = None  # of a module that TFX has not packed with its neighbours
    trains_elsewhere: bool = False
    keeps_steps: bool = False  # `fn_args` has the numbers of steps in `properties`; Keras still runs only one


def can_import_elsewhere(run_fn: object) -> bool:
    """Another process has another `__main__`."""
    return isinstance(run_fn, str) and "." in run_fn and not run_fn.startswith("__main__.")


def run_trainer(job: TrainerJob, seconds: int) -> TrainerFailure | None:
    """Returns None once the Trainer has exported a model.

    Healthy code may crash on a single step, so it gets a second try with its own numbers of steps.
    """
    deadline = time.monotonic() + seconds
    failure = _run_once(job, seconds)
    if not isinstance(failure, TrainerCrash) or not failure.may_need_steps:
        return failure

    _log.warning("The Trainer crashed with one step in `fn_args`, so the rehearsal tries it with all its steps.")
    second = _run_once(replace(job, keeps_steps=True), math.ceil(deadline - time.monotonic()))
    return failure if isinstance(second, TrainerTimeout) else second


def _run_once(job: TrainerJob, seconds: int) -> TrainerFailure | None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        (folder / JOB_FILE).write_bytes(pickle.dumps(job))
        try:
            status = _run_child(folder, _make_environment(job, folder), seconds)
        except subprocess.TimeoutExpired:
            return TrainerTimeout(seconds)
        crash = _read_outcome(folder, status)
    return crash and replace(crash, trains_elsewhere=job.trains_elsewhere)


def _make_environment(job: TrainerJob, folder: Path) -> dict[str, str]:
    import_paths = [*sys.path, job.module_folder] if job.module_folder else sys.path
    environment = {
        **os.environ,
        REHEARSAL_VARIABLE: "1",
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, import_paths)),
        "TMPDIR": str(folder),  # so that its temporary files go too
    }
    environment.pop("TF_CONFIG", None)  # the other workers of that cluster would never come
    _choose_same_keras(environment)
    return environment


def _choose_same_keras(environment: dict[str, str]) -> None:
    """The real Trainer gets this process's `tf.keras`.

    Importing TFX asks for Keras 2. That comes too late for this process, but a child would inherit it.
    """
    from tfx_dtype_guard.evaluator.keras_version import find_keras_package  # late: it imports TensorFlow

    if find_keras_package() == "tf_keras":
        environment[KERAS_CHOICE] = "1"
    elif environment.get(KERAS_CHOICE) in _LEGACY_KERAS_VALUES:
        del environment[KERAS_CHOICE]


def _run_child(folder: Path, environment: Mapping[str, str], seconds: int) -> int:
    """Returns the child's exit status. Its standard input is a pipe whose end tells it that we were killed."""
    command = [*CHILD, str(folder)]
    with subprocess.Popen(
        command, env=environment, stdin=subprocess.PIPE, stdout=_STDERR, start_new_session=True
    ) as child:
        try:
            return child.wait(seconds)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(child.pid, signal.SIGKILL)


def _read_outcome(folder: Path, status: int) -> TrainerCrash | None:
    if (folder / OUTCOME_FILE).exists():
        return pickle.loads((folder / OUTCOME_FILE).read_bytes())
    ending = f"was ended by signal {-status} ({signal.strsignal(-status)})" if status < 0 else f"exited with {status}"
    if not (folder / STARTED_FILE).exists():
        raise OSError(f"the rehearsal's process {ending} before it ran the Trainer's code; the log says why")
    return TrainerCrash(error=f"its process {ending}", depends_on_machine=True)
