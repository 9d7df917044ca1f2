"""Spells out a check's options in the two files that can't read them at run time: the docs and the KFP component."""

import json
import re
from collections.abc import Sequence

from tfx_dtype_guard.options import FrontEnd, Option, options_of
from tfx_dtype_guard.version import __version__

_WRITTEN_BY_HAND = ("examples", "eval_config", "enforce")  # in the KFP component


def fill_api_page(page: str) -> str:
    """docs/api.md, with a current table of arguments."""
    rows = [_write_row(option) for option in options_of(FrontEnd.API)]
    return _fill_block(page, "table", ["", "| Argument | Meaning |", "|---|---|", *rows, ""])


def fill_components(source: str) -> str:
    """component_specs/components.py, with current parameters and a current call of `check`."""
    options = [option for option in options_of(FrontEnd.KFP) if option.name not in _WRITTEN_BY_HAND]
    source = _fill_block(source, "parameters", [_write_parameter(option) for option in options])
    source = _fill_block(source, "version", [f"# For release {__version__}. This line is part of KFP's cache key."])
    return _fill_block(source, "arguments", [_write_argument(option) for option in options])


def _write_row(option: Option) -> str:
    meaning = f"{option.help} {option.details}".strip()
    return f"| `{option.name}` | {meaning} |"


def _write_parameter(option: Option) -> str:
    if _is_artifact(option):
        return f"{option.name}: Optional[Input[Artifact]] = None,"
    if option.plain_type is str:
        return f"{option.name}: str = {json.dumps(option.default or '')},"
    if option.plain_type is int:
        return f"{option.name}: int = {option.default or 0},"  # kfp.local fails on a None here
    if option.default is None:
        return f"{option.name}: Optional[{option.plain_type.__name__}] = None,"
    return f"{option.name}: {option.plain_type.__name__} = {option.default!r},"


def _write_argument(option: Option) -> str:
    if _is_artifact(option):
        return f"{option.name}={option.name}.path if {option.name} else None,"
    if option.plain_type in (str, int) and option.default is None:
        return f"{option.name}={option.name} or None,"  # the parameter is empty or 0 where it was left out
    return f"{option.name}={option.name},"


def _is_artifact(option: Option) -> bool:
    """KFP brings only artifacts into a task's container, so each path must be one."""
    return option.metavar in ("PATH", "FILE")


def _fill_block(text: str, block: str, lines: Sequence[str]) -> str:
    """Replaces all between the comments `begin generated BLOCK` and `end generated BLOCK`, at their indentation."""
    begin = re.search(rf"^(?P<indent> *).*begin generated {block}.*\n", text, re.MULTILINE)
    end = re.search(rf"^.*end generated {block}", text, re.MULTILINE)
    if begin is None or end is None:
        raise ValueError(f"the comments `begin generated {block}` and `end generated {block}` must both be there")
    content = "".join(f"{begin['indent']}{line}\n" for line in lines)
    return text[: begin.end()] + content + text[end.start() :]
