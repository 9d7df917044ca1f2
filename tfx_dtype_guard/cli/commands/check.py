"""`tfx-dtype-guard check`."""

from typing import Any

import click

from tfx_dtype_guard.cli.flags import flags_for, format_flag, verbose_flag
from tfx_dtype_guard.cli.outcome import print_and_exit, running_quietly
from tfx_dtype_guard.options import FrontEnd, options_of


@click.command("check", params=flags_for(options_of(FrontEnd.CLI)))
@format_flag
@verbose_flag
def command(form: str, verbose: bool, **options: Any) -> None:
    """Checks a model against its examples and EvalConfig."""
    from tfx_dtype_guard import api

    with running_quietly("the check", verbose) as progress:
        report = api.check(**options, progress=progress)
    print_and_exit(report, form)
