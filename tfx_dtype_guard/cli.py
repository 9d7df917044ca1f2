"""The command line. Exit codes: 0 passed, 1 blocked, 2 could not run."""

import atexit
import contextlib
import os
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from typing import IO, Any

import click

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.version import __version__
from tfx_dtype_guard.words import printable

_format = click.option(
    "--format", "form", type=click.Choice(["text", "json", "junit"]), default="text", show_default=True
)


class _CouldNotRun(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except UsageError as error:
            raise _CouldNotRun(printable(str(error))) from None


@click.group(cls=_Commands)
@click.version_option(__version__)
def main() -> None:
    """Checks that a model's labels and predictions fit, before TFX's Evaluator runs.

    Exits 0 on a pass, 1 on a block, and 2 where it could not run.
    """


def _pairs(separator: str) -> Callable[[click.Context, click.Parameter, tuple[str, ...]], dict[str, str]]:
    def parse(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
        if not all(separator in value for value in values):
            raise click.BadParameter(f"expected {parameter.metavar}")
        return dict(value.split(separator, 1) for value in values)

    return parse


@main.command()
@click.option(
    "--model", metavar="PATH", help="A Model artifact or SavedModel folder. Leave out for stored predictions."
)
@click.option(
    "--examples",
    metavar="PATH",
    required=True,
    multiple=True,
    help="An Examples artifact, a split's folder or a quoted file pattern.",
)
@click.option("--eval-config", metavar="FILE", required=True, help="The EvalConfig, in text format or JSON.")
@click.option("--transform-graph", metavar="PATH", help="Explains faults and finds skew.")
@click.option("--baseline-model", metavar="PATH")
@click.option("--schema", metavar="PATH", help="If the Evaluator is given one.")
@click.option("--example-splits", metavar="NAME", multiple=True, help="Once for each split.  [default: eval]")
@click.option("--module-file", metavar="FILE", help="The Evaluator's module.")
@click.option("--module-path", metavar="NAME", help="The same, by its import name.")
@click.option(
    "--payload-format",
    metavar="NAME",
    default="tf.Example",
    help="tf.Example (the default), tf.SequenceExample or parquet.",
)
@click.option("--expects-blessing", is_flag=True, help="A Pusher waits for the blessing.")
@click.option(
    "--severity",
    "--severities",
    "severities",
    metavar="CODE=LEVEL",
    multiple=True,
    callback=_pairs("="),
    help="error, warning or ignore.",
)
@click.option(
    "--target", "targets", metavar="TARGET:SIGNATURE", multiple=True, callback=_pairs(":"), help="tflite, onnx or tvm."
)
@click.option("--beam-pipeline-args", metavar="ARG", multiple=True, help="Once for each argument.")
@click.option("--output", metavar="DIR", help="Where to write the result and its HTML and Markdown reports.")
@_format
@click.option("--verbose", is_flag=True, help="Let TensorFlow's and Beam's logs through.")
def check(form: str, verbose: bool, **arguments: Any) -> None:
    """Checks a model against its examples and EvalConfig."""
    from tfx_dtype_guard import api
    from tfx_dtype_guard.redact import first_line

    try:
        with _quiet(verbose) as terminal, _progress(terminal) as progress:
            report = api.check(**arguments, progress=progress)
    except UsageError:
        raise
    except KeyboardInterrupt:
        raise _CouldNotRun("interrupted") from None
    except Exception as error:
        if verbose:
            traceback.print_exc()
        raise _CouldNotRun(
            printable(f"the check could not finish: {first_line(error)} (--verbose shows more)")
        ) from None
    if not verbose:  # TensorFlow's objects complain as the interpreter ends
        atexit.register(os.dup2, os.open(os.devnull, os.O_WRONLY), 2)
    _print(report, form)


@main.command()
@click.argument("result_dir")
@_format
def show(result_dir: str, form: str) -> None:
    """Prints a stored result, and exits as its check did."""
    from tfx_dtype_guard.report.folder import load_report

    _print(load_report(result_dir), form)


@main.command()
@click.argument("code")
def explain(code: str) -> None:
    """Says what a rule finds, and why it matters."""
    from tfx_dtype_guard.rules import find_rule

    rule = find_rule(code)
    fixed = "" if rule.waivable else "; cannot be lowered"
    click.echo(f"{rule.code} ({rule.severity}{fixed})\n\n{rule.summary}\n\n{rule.explanation}")


@main.command()
def rules() -> None:
    """Lists the rules, with their default severities."""
    from tfx_dtype_guard.rules import RULES

    for code, rule in sorted(RULES.items()):
        click.echo(f"{code:<{max(map(len, RULES))}}  {rule.severity:<7}  {rule.summary}")


def _print(report: Any, form: str) -> None:
    from tfx_dtype_guard.report import render

    if form == "json":
        click.echo(report.model_dump_json(indent=2).encode())
    else:
        words = render.junit(report) if form == "junit" else render.text(report, colour="NO_COLOR" not in os.environ)
        click.echo(
            words.encode(sys.stdout.encoding or "utf-8", "backslashreplace").decode(sys.stdout.encoding or "utf-8")
        )
    sys.exit(0 if report.passed else 1)


@contextlib.contextmanager
def _quiet(verbose: bool) -> Iterator[IO[str]]:
    """Keeps the libraries off standard output, and off standard error too unless asked. Yields the real one."""
    out, err = os.dup(1), os.dup(2)
    with open(os.devnull, "w") as nowhere, open(err, "w") as terminal:
        for stream in (1, 2):
            os.dup2(err if verbose else nowhere.fileno(), stream)
        try:
            yield terminal
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            os.dup2(out, 1)
            os.dup2(err, 2)
            os.close(out)


@contextlib.contextmanager
def _progress(terminal: IO[str]) -> Iterator[Callable[[int], None]]:
    total, started = 0, 0.0

    def say(words: str) -> None:
        if terminal.isatty():
            print(f"\r\x1b[K{words}", end="", file=terminal, flush=True)

    def advance(rows: int) -> None:
        nonlocal total, started
        total, started = total + rows, started or time.perf_counter()
        say(f"{total:,} rows" + (f", {total / (time.perf_counter() - started):,.0f} a second" if total > rows else ""))

    say("loading TensorFlow and the model")
    try:
        yield advance
    finally:
        say("")
