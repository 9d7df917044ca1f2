"""`tfx-dtype-guard show`."""

import click

from tfx_dtype_guard.cli.flags import format_flag
from tfx_dtype_guard.cli.outcome import print_and_exit


@click.command("show")
@click.argument("result_dir")
@format_flag
def command(result_dir: str, form: str) -> None:
    """Prints a stored result, and exits as its check did."""
    from tfx_dtype_guard.report.folder import load_report

    print_and_exit(load_report(result_dir), form)
