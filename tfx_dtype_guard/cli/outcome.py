"""How a command runs TensorFlow, prints its result and ends."""

import contextlib
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NoReturn

import click

from tfx_dtype_guard import terminal
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.words import printable

if TYPE_CHECKING:
    from tfx_dtype_guard.report import Report

EXIT_PASSED = 0
EXIT_BLOCKED = 1
EXIT_COULD_NOT_RUN = 2


class CouldNotRun(click.ClickException):
    """Ends a command with one line on standard error."""

    exit_code = EXIT_COULD_NOT_RUN


@contextlib.contextmanager
def running_quietly(work: str, verbose: bool) -> Iterator[Callable[[int], None]]:
    """Hides the libraries' logs, and turns a crash into one line about `work`. Yields a check's `progress`."""
    try:
        with terminal.divert_logs(verbose) as stderr, terminal.ProgressLine(stderr) as progress:
            yield progress.advance
    except UsageError:
        raise
    except KeyboardInterrupt:
        raise CouldNotRun("interrupted") from None
    except Exception as error:
        if verbose:
            traceback.print_exc()
        message = f"{work} could not finish: {first_line(error)} (--verbose shows more)"
        raise CouldNotRun(printable(message)) from None
    if not verbose:
        terminal.silence_exit()


def print_and_exit(report: "Report", form: str) -> NoReturn:
    from tfx_dtype_guard.report import render

    if form == "json":
        click.echo(report.model_dump_json(indent=2).encode())  # as bytes, since JSON is UTF-8 in every locale
    elif form == "junit":
        click.echo(render.junit(report))
    else:
        text = render.text(report, colour="NO_COLOR" not in os.environ)
        click.echo(escape_for_stdout(text))
    sys.exit(EXIT_PASSED if report.passed else EXIT_BLOCKED)


def escape_for_stdout(text: str) -> str:
    """Spells out the characters that standard output's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
