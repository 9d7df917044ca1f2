"""check(), which every other front end calls."""

import functools
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.run import run_check
from tfx_dtype_guard.evidence.plan import InputFault
from tfx_dtype_guard.keywords import takes_options, typed_like
from tfx_dtype_guard.options import FrontEnd, Options, is_path
from tfx_dtype_guard.prepare import prepare_request
from tfx_dtype_guard.process_state import freeing_models
from tfx_dtype_guard.report import Report, folder


def clear_output(output: object) -> None:
    """Removes an earlier result, so that its pass can't outlive a call that fails. `output` is not verified yet."""
    if is_path(output):
        folder.clear(os.fspath(output))


def clearing_output_first(function: Callable[..., Report]) -> Callable[..., Report]:
    """Even a misspelled keyword is refused only after that."""

    @functools.wraps(function)
    def call(*positional: Any, **keywords: Any) -> Report:
        clear_output(keywords.get("output"))
        return function(*positional, **keywords)

    return call


@typed_like(Options)
@clearing_output_first
@takes_options(FrontEnd.API)
def check(**arguments: Any) -> Report:
    """Checks that the Evaluator can score `model` on `examples`, and that its numbers would mean something.

    A fault in the model, the examples or the config is a finding in the report. A wrong call raises UsageError.
    The report's files go to the folder `output`, if given. docs/api.md describes each argument.
    """
    return check_options(Options(**arguments))


def check_options(options: Options, input_faults: tuple[InputFault, ...] = (), *, untrained: bool = False) -> Report:
    """`input_faults` come from a DtypeGuard, for the artifacts that it could not turn into options.

    `untrained` says that the model is a rehearsal's.
    """
    started = time.perf_counter()
    bugs = BugCatcher()
    request = None
    with bugs.catching():
        request = replace(prepare_request(options), input_faults=input_faults, untrained=untrained)
    with freeing_models():
        report = run_check(request, started) if request else bugs.bare_report({}, started, rehearsal=untrained)
    return report if options.output is None else store(report, os.fspath(options.output))


def store(report: Report, output: str) -> Report:
    """A report whose pages we fail to make is stored without them, and blocks."""
    bugs = BugCatcher()
    with bugs.catching():
        folder.save(report, output)
        return report
    report = report.model_copy(update={"passed": False, "findings": bugs.findings + report.findings})
    folder.save_verdict(report, output)
    return report
