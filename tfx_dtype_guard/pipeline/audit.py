"""Audit mode. With `enforce=False` a verdict is recorded, and nothing of ours fails the run or the compilation.

It imports no TFX, so the plain KFP components use it too.
"""

import contextlib
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from absl import logging

from tfx_dtype_guard import trouble
from tfx_dtype_guard.engine.bugs import BugCatcher
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.errors import Blocked, UsageError
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.pipeline import parameters
from tfx_dtype_guard.redact import first_line, without_data
from tfx_dtype_guard.report import Report, folder
from tfx_dtype_guard.rules import RULES
from tfx_dtype_guard.rules.core.rule_set import RuleSet

FAILED_CHECK = "check-failed"  # the code of the finding that stands for an exception

_PROPERTY = "enforce"
_FAILURES = (Exception, SystemExit)  # Beam exits on an argument that it can't parse, and a user's module may too


def verify_enforce(enforce: object) -> None:
    """It decides which nodes wait for which, so it can't be a runtime parameter."""
    if not isinstance(enforce, bool):
        raise UsageError(f"enforce: expected True or False, not {enforce!r}")


def encode_enforce(enforce: bool) -> dict[str, int]:
    """The execution property. It is part of TFX's cache key, so a node runs again once it is switched."""
    verify_enforce(enforce)
    return {_PROPERTY: int(enforce)}


def is_enforced(properties: Mapping[str, Any]) -> bool:
    return bool(properties.get(_PROPERTY, True))


@contextlib.contextmanager
def tolerating(enforce: bool) -> Iterator[None]:
    """In audit mode, an exception ends only the block, and is logged."""
    try:
        yield
    except _FAILURES as error:
        if enforce:
            raise
        trouble.raise_if_interrupted(error)
        logging.warning("The dtype guard goes on, since enforce=False, after this: %s", _describe(error))


def keep_usable(options: Mapping[str, Any], enforce: bool) -> dict[str, Any]:
    """Raises UsageError for a wrong option. In audit mode it is left out, so that there is still a verdict."""
    usable: dict[str, Any] = {}
    for name, value in options.items():
        with tolerating(enforce):
            parameters.verify_known_values(usable | {name: value})
            usable[name] = value
    return usable


def run_check(check: Callable[[str], Report], output: str, *, enforce: bool, rehearsal: bool = False) -> Report:
    """Calls `check(output)`, which stores a report there. In audit mode, an exception gives a failing report."""
    started = time.perf_counter()
    try:
        return check(output)
    except _FAILURES as error:
        if enforce:
            raise
        trouble.raise_if_interrupted(error)
        report = _report_failure(error, started).model_copy(update={"rehearsal": rehearsal})
    with tolerating(enforce):
        folder.save_verdict(report, output)  # first, since the pages may be what fails
        folder.save(report, output)
    return report


def _report_failure(error: BaseException, started: float) -> Report:
    bugs = BugCatcher()
    if _is_bug(error):
        with bugs.catching():
            raise error
    else:
        evidence = Evidence(plan=Plan(), mishaps=(_describe(error),))
        bugs.verdicts.extend(judge(evidence, {}, RuleSet([RULES[FAILED_CHECK]])))
    return bugs.bare_report({}, started)


def _is_bug(error: BaseException) -> bool:
    return not isinstance(error, Blocked) and trouble.is_bug(error)


def _describe(error: BaseException) -> str:
    """Words for a log or a stored result, which hold no feature's value."""
    if isinstance(error, UsageError):
        return str(error)
    if isinstance(error, Blocked):
        return str(error).partition("\n")[0]
    if _is_bug(error):
        return trouble.describe_bug(error)
    if isinstance(error, OSError | ImportError) or trouble.find_storage_error(error) is error:
        return f"{type(error).__name__}: {first_line(error)}"
    return without_data(error)
