"""The command line. Each file in commands/ is one command."""

import contextlib
import importlib
import pkgutil
from collections.abc import Iterator, Sequence
from typing import Any

import click

from tfx_dtype_guard.cli import commands
from tfx_dtype_guard.cli.outcome import CouldNotRun
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import printable

_WORDS = "tfx_dtype_guard.words"  # where click's context keeps the command line as it was typed
_STORE_A_RESULT = {"check", "rehearse"}  # the commands whose `--output` is a result's folder


class _Commands(click.Group):
    """Reports a UsageError from any command without a traceback, and lets no pass outlive a mistyped `check`."""

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        context.meta[_WORDS] = tuple(args)
        with _handling_wrong_calls(context):
            return super().parse_args(context, args)

    def invoke(self, context: click.Context) -> Any:
        with _handling_wrong_calls(context):
            return super().invoke(context)


@contextlib.contextmanager
def _handling_wrong_calls(context: click.Context) -> Iterator[None]:
    try:
        yield
    except click.UsageError:
        _clear_output(context.meta[_WORDS])
        raise
    except UsageError as error:
        raise CouldNotRun(printable(str(error))) from None


def _clear_output(words: Sequence[str]) -> None:
    """Finds `--output` in a command that doesn't parse as a whole."""
    if _STORE_A_RESULT.isdisjoint(words):
        return
    from tfx_dtype_guard import api

    only_output = click.Command("check", params=[click.Option(["--output"])], add_help_option=False)
    context = only_output.make_context("check", list(words), ignore_unknown_options=True, resilient_parsing=True)
    try:
        api.clear_output(context.params["output"])
    except UsageError as error:
        raise CouldNotRun(printable(str(error))) from None


def _find_commands() -> list[click.Command]:
    modules = pkgutil.iter_modules(commands.__path__, prefix=f"{commands.__name__}.")
    return [importlib.import_module(module.name).command for module in modules]


@click.group(cls=_Commands, commands=_find_commands())
@click.version_option(__version__)
def main() -> None:
    """Checks that a model's labels and predictions fit, before TFX's Evaluator runs.

    Exits 0 on a pass, 1 on a block, and 2 where it could not run.
    """
