"""Turns declared options into a command's flags."""

import functools
from collections.abc import Iterable
from typing import Any

import click

from tfx_dtype_guard.options import Option

format_flag = click.option(
    "--format", "form", type=click.Choice(["text", "json", "junit"]), default="text", show_default=True
)
verbose_flag = click.option("--verbose", is_flag=True, help="Let TensorFlow's and Beam's logs through.")


def flags_for(options: Iterable[Option]) -> list[click.Parameter]:
    """For `click.command(params=...)`. The command gets each value as a keyword, under the option's name."""
    return [_make_flag(option) for option in options]


def _make_flag(option: Option) -> click.Option:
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
