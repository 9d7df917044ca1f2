"""The child process: runs TFX's Trainer executor for one step. Its argument is the folder that holds the job."""

import os
import pickle
import signal
import sys
import tempfile
import threading
import traceback
from pathlib import Path

from tfx_dtype_guard.evidence.trainer import TrainerCrash
from tfx_dtype_guard.rehearsal.job import JOB_FILE, OUTCOME_FILE, STARTED_FILE, TrainerJob

_STDIN = 0


def main(folder: Path) -> None:
    _end_with_parent()
    job = pickle.loads((folder / JOB_FILE).read_bytes())
    crash = _train(job, started=folder / STARTED_FILE)
    (folder / OUTCOME_FILE).write_bytes(pickle.dumps(crash))

    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # a plain exit would wait for any thread that the user's code left running


def _end_with_parent() -> None:
    """A parent that is killed can't stop us, and no signal to its process group reaches ours."""
    from_parent = os.dup(_STDIN)
    os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)

    def wait_and_end() -> None:
        os.read(from_parent, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=wait_and_end, daemon=True).start()


def _train(job: TrainerJob, started: Path) -> TrainerCrash | None:
    # Late: they take seconds, during which the parent may end.
    from tfx.components.trainer.executor import GenericExecutor
    from tfx.dsl.io import fileio
    from tfx.types import artifact_utils, standard_artifacts

    from tfx_dtype_guard.rehearsal.crash import describe_crash, keep_whole_tracebacks
    from tfx_dtype_guard.rehearsal.one_step import cap_keras, cap_properties

    inputs = artifact_utils.parse_artifact_dict(job.inputs)
    model, model_run = standard_artifacts.Model(), standard_artifacts.ModelRun()
    model.uri, model_run.uri = job.model, job.model_run
    for output in (job.model, job.model_run):
        if fileio.exists(output):  # a first try may have written to it
            fileio.rmtree(output)
        fileio.makedirs(output)
    properties = dict(job.properties) if job.keeps_steps else cap_properties(job.properties)
    cap_keras(own_folders=(job.model, job.model_run, tempfile.gettempdir()))
    keep_whole_tracebacks()

    started.touch()
    try:
        GenericExecutor().Do(inputs, {"model": [model], "model_run": [model_run]}, properties)
    except BaseException as error:  # the user's code can raise anything, and call `sys.exit`
        traceback.print_exc()
        return describe_crash(error, inputs)
    return None


if __name__ == "__main__":
    main(Path(sys.argv[1]))
