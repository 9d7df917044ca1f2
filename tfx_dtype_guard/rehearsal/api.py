"""rehearse(): a rehearsal without a pipeline."""

import dataclasses
import tempfile
import time
from pathlib import Path
from typing import Any

from tfx_dtype_guard.api import check_options, clearing_output_first
from tfx_dtype_guard.keywords import takes_options
from tfx_dtype_guard.options import FrontEnd, Options, verify_count
from tfx_dtype_guard.prepare import prepare_request
from tfx_dtype_guard.rehearsal.job import run_trainer
from tfx_dtype_guard.rehearsal.no_model import report_failure
from tfx_dtype_guard.rehearsal.options import TrainerOptions, rehearsal_options
from tfx_dtype_guard.report import Report


@clearing_output_first
@takes_options(rehearsal_options(FrontEnd.API))
def rehearse(**arguments: Any) -> Report:
    """Runs the Trainer's code for one step, in another process, and checks the model that it exports.

    It takes what the Trainer would get, and any argument of `check` but `model`. A crash of the Trainer is a finding in
    the report. A wrong call raises UsageError. docs/rehearsal.md describes each argument.
    """
    started = time.perf_counter()
    of_trainer = [field.name for field in dataclasses.fields(TrainerOptions) if field.name in arguments]
    trainer = TrainerOptions(**{name: arguments.pop(name) for name in of_trainer})
    verify_count("rehearsal_seconds", trainer.rehearsal_seconds)

    with tempfile.TemporaryDirectory(prefix="rehearsal-", ignore_cleanup_errors=True) as name:
        model = Path(name, "model")
        model.mkdir()
        options = Options(**arguments, model=model)
        prepare_request(options)  # refuses a wrong call before the user's code runs

        from tfx_dtype_guard.rehearsal.local_job import make_job  # late: it imports TFX

        failure = run_trainer(make_job(trainer, options, Path(name)), trainer.rehearsal_seconds)
        if failure:
            return report_failure(failure, options, seconds=time.perf_counter() - started)
        return check_options(options, untrained=True)
