"""`tfx-dtype-guard rehearse`."""

from typing import Any

import click

from tfx_dtype_guard.cli.flags import flags_for, format_flag, verbose_flag
from tfx_dtype_guard.cli.outcome import print_and_exit, running_quietly
from tfx_dtype_guard.options import FrontEnd
from tfx_dtype_guard.rehearsal.options import rehearsal_options


@click.command("rehearse", params=flags_for(rehearsal_options(FrontEnd.CLI)))
@format_flag
@verbose_flag
def command(form: str, verbose: bool, **options: Any) -> None:
    """Runs a Trainer's code for one step, and checks the model that it exports."""
    from tfx_dtype_guard.rehearsal.api import rehearse

    with running_quietly("the rehearsal", verbose) as progress:
        report = rehearse(**options, progress=progress)
    print_and_exit(report, form)
