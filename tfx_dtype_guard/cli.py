"""The command line. Each command imports what it needs when it runs, so that the others stay quick."""

import contextlib
import functools
import os
import sys
import traceback
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import click

from tfx_dtype_guard import terminal
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.options import FrontEnd, Option, options_of
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import printable

if TYPE_CHECKING:
    from tfx_dtype_guard.report import Report

_EXIT_PASSED = 0
_EXIT_BLOCKED = 1
_EXIT_COULD_NOT_RUN = 2

_WORDS = "tfx_dtype_guard.words"  # where click's context keeps the command line as it was typed


class _CouldNotRun(click.ClickException):
    """Ends a command with one line on standard error."""

    exit_code = _EXIT_COULD_NOT_RUN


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
        raise _CouldNotRun(printable(str(error))) from None


def _clear_output(words: Sequence[str]) -> None:
    """Finds `--output` in a `check` command that doesn't parse as a whole."""
    if "check" not in words:
        return
    from tfx_dtype_guard import api

    only_output = click.Command("check", params=[click.Option(["--output"])], add_help_option=False)
    context = only_output.make_context("check", list(words), ignore_unknown_options=True, resilient_parsing=True)
    try:
        api.clear_output(context.params["output"])
    except UsageError as error:
        raise _CouldNotRun(printable(str(error))) from None


def _make_flag(option: Option) -> click.Option:
    """The command line's form of one of a check's options."""
    hyphenated = option.name.replace("_", "-")
    flags = option.flags or (f"--{hyphenated}",)
    settings: dict[str, Any] = {"help": option.help, "metavar": option.metavar, "required": option.required}

    if option.plain_type is bool:
        settings.update(is_flag=True, default=option.default)
        if option.default:
            flags = (f"--{hyphenated}/--no-{hyphenated}",)
    elif option.plain_type in (list, dict):
        settings.update(multiple=True, help=f"{option.help} Repeat it for each item.")
        if option.plain_type is dict:
            settings.update(callback=functools.partial(_parse_pairs, option.separator))
    else:
        settings.update(type=option.plain_type)
        if option.default is not None:
            settings.update(default=option.default)
    return click.Option([*flags, option.name], **settings)


def _parse_pairs(
    separator: str, context: click.Context, flag: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    if not all(separator in pair for pair in pairs):
        raise click.BadParameter(f"expected {flag.metavar}")
    return dict(pair.split(separator, 1) for pair in pairs)


_format_flag = click.option(
    "--format", "form", type=click.Choice(["text", "json", "junit"]), default="text", show_default=True
)


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Checks that a model's labels and predictions fit, before TFX's Evaluator runs.

    Exits 0 on a pass, 1 on a block, and 2 where it could not run.
    """


@main.command(params=[_make_flag(option) for option in options_of(FrontEnd.CLI)])
@_format_flag
@click.option("--verbose", is_flag=True, help="Let TensorFlow's and Beam's logs through.")
def check(form: str, verbose: bool, **options: Any) -> None:
    """Checks a model against its examples and EvalConfig."""
    from tfx_dtype_guard import api

    try:
        with terminal.divert_logs(verbose) as stderr, terminal.ProgressLine(stderr) as progress:
            report = api.check(**options, progress=progress.advance)
    except UsageError:
        raise
    except KeyboardInterrupt:
        raise _CouldNotRun("interrupted") from None
    except Exception as error:
        if verbose:
            traceback.print_exc()
        message = f"the check could not finish: {first_line(error)} (--verbose shows more)"
        raise _CouldNotRun(printable(message)) from None
    if not verbose:
        terminal.silence_exit()
    _print_and_exit(report, form)


@main.command()
@click.argument("result_dir")
@_format_flag
def show(result_dir: str, form: str) -> None:
    """Prints a stored result, and exits as its check did."""
    from tfx_dtype_guard.report.folder import load_report

    _print_and_exit(load_report(result_dir), form)


@main.command()
@click.argument("code")
def explain(code: str) -> None:
    """Says what a rule finds, and why it matters."""
    from tfx_dtype_guard.rules import RULES

    rule = RULES.named(code)
    fixed = "" if rule.waivable else "; cannot be lowered"
    click.echo(f"{rule.code} ({rule.severity}{fixed})\n\n{rule.summary}\n\n{rule.explanation}")


@main.command()
def rules() -> None:
    """Lists the rules, with their default severities."""
    from tfx_dtype_guard.rules import RULES

    code_width = max(len(code) for code in RULES)
    for code, rule in sorted(RULES.items()):
        click.echo(f"{code:<{code_width}}  {rule.severity:<7}  {rule.summary}")


def _print_and_exit(report: "Report", form: str) -> NoReturn:
    from tfx_dtype_guard.report import render

    if form == "json":
        click.echo(report.model_dump_json(indent=2).encode())  # as bytes, since JSON is UTF-8 in every locale
    elif form == "junit":
        click.echo(render.junit(report))
    else:
        text = render.text(report, colour="NO_COLOR" not in os.environ)
        click.echo(_escape_for_stdout(text))
    sys.exit(_EXIT_PASSED if report.passed else _EXIT_BLOCKED)


def _escape_for_stdout(text: str) -> str:
    """Spells out the characters that standard output's encoding lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)
