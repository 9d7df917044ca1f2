"""`tfx-dtype-guard show`."""

import sys

import click

from tfx_dtype_guard.cli import outcome
from tfx_dtype_guard.cli.flags import format_flag
from tfx_dtype_guard.errors import UsageError


@click.command("show")
@click.argument("paths", nargs=-1, required=True)
@format_flag
def command(paths: tuple[str, ...], form: str) -> None:
    """Prints a stored result, and exits as its check did.

    Given several results, or folders such as pipeline roots, it prints a line for each result and the counts by code.
    It then exits 2 if any could not be read, or else 1 if any is a block.
    """
    from tfx_dtype_guard.report import overview
    from tfx_dtype_guard.report.collection import collect, is_result

    found = collect(paths)
    if not found.reports:
        raise UsageError("; ".join(f"{path}: {reason}" for path, reason in found.unreadable.items()))
    if len(paths) == 1 and is_result(paths[0]):
        outcome.print_and_exit(found.reports[paths[0]], form)

    write = {"text": overview.as_text, "json": overview.as_json, "junit": overview.as_junit}[form]
    click.echo(outcome.escape_for_stdout(write(found)))
    if found.unreadable:
        sys.exit(outcome.EXIT_COULD_NOT_RUN)
    sys.exit(outcome.EXIT_PASSED if all(report.passed for report in found.reports.values()) else outcome.EXIT_BLOCKED)
