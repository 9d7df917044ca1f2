"""`tfx-dtype-guard mend`."""

from typing import Any

import click

from tfx_dtype_guard.cli.flags import flags_for, format_flag, verbose_flag
from tfx_dtype_guard.cli.outcome import print_and_exit, running_quietly
from tfx_dtype_guard.mending.options import mend_options
from tfx_dtype_guard.options import FrontEnd


@click.command("mend", params=flags_for(mend_options(FrontEnd.CLI)))
@format_flag
@verbose_flag
def command(form: str, verbose: bool, **options: Any) -> None:
    """Writes a model and an EvalConfig that pass together, with no training."""
    from tfx_dtype_guard.mending.mend import mend

    with running_quietly("mending", verbose) as progress:
        report = mend(**options, progress=progress)
    print_and_exit(report, form)
