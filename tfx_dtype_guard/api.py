"""check(), which every other front end calls."""

import os
import time
from typing import Any

from tfx_dtype_guard.engine.run import run_check
from tfx_dtype_guard.keywords import takes_options, typed_like
from tfx_dtype_guard.options import FrontEnd, Options
from tfx_dtype_guard.prepare import prepare_request
from tfx_dtype_guard.report import Report, folder


@typed_like(Options)
@takes_options(FrontEnd.API)
def check(**arguments: Any) -> Report:
    """Checks that the Evaluator can score `model` on `examples`, and that its numbers would mean something.

    A fault in the model, the examples or the config is a finding in the report. A wrong call raises UsageError.
    The report's files go to the folder `output`, if given. docs/api.md describes each argument.
    """
    started = time.perf_counter()
    options = Options(**arguments)
    if options.output is not None:
        folder.clear(os.fspath(options.output))  # first, so that an earlier pass doesn't outlive a wrong call
    request = prepare_request(options)
    report = run_check(request, started)
    if request.output is not None:
        folder.save(report, request.output)
    return report
