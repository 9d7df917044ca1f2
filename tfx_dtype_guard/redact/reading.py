"""Takes an exception apart: its root cause, the lines that matter, and the wording of the code that raised it."""

import linecache
import re
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType

from tfx_dtype_guard.trouble import causes

# What TensorFlow, Keras and Beam put around the sentence that matters.
_WRAPPING = re.compile(
    r"(\[\[)?\{\{\w+ [^}]*\}\}(\]\])?|\[Op:[^\]]*\].*|Graph execution error:|in user code:|\[while running '.*"
    r"|\x1b\[\dm|(?s:(Call arguments|Arguments) received by .*)"
)
_STATUS_CODE = re.compile(r"^\s*\(0\) [A-Z_]+: ")
_TRACE_PREFIXES = (
    "  File ",
    "<stack",
    "Detected at node",
    "Exception encountered when calling",
    "Node: ",
    "Traceback",
)
_QUOTED_EXCEPTION = re.compile(r"\w+Error: ")
_NODE = re.compile(r"\[\[\{\{node (?P<name>[\w/.-]+)\}\}\]\]")


def find_root_cause(error: BaseException) -> BaseException:
    for link in causes(error):
        is_beams_copy = hasattr(link, "_tagged_with_step")  # it has the original as its context, not as its cause
        if link.__cause__ is None and not (is_beams_copy and link.__context__):
            return link
    return error


def list_telling_lines(error: BaseException) -> list[str]:
    """The lines that say something: not blank, and no part of a stack trace."""
    text = str(getattr(error, "message", None) or error)
    lines = [_STATUS_CODE.sub("", line) for line in _WRAPPING.sub("", text).splitlines()]
    lines = [line.strip() for line in lines if line.strip() and not line.startswith(_TRACE_PREFIXES)]

    # An error from traced Python code quotes the original exception, after the lines of source that led to it.
    quoted_messages = [line.partition(": ")[2] for line in lines if _QUOTED_EXCEPTION.match(line)]
    return quoted_messages or [line for line in lines if "root error(s)" not in line]


def find_node(error: BaseException) -> str:
    """The node of TensorFlow's graph that failed, if any."""
    node = _NODE.search(str(error))
    return node["name"] if node else ""


def list_constants(error: BaseException) -> Iterator[str]:
    """The strings that are written in the functions through which the error came."""
    for link in causes(error):
        for frame, _ in traceback.walk_tb(link.__traceback__):
            yield from _list_strings(frame.f_code.co_consts)
            yield from _list_module_constants(frame)


def _list_strings(constants: Iterable[object]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, str):
            yield constant
        elif isinstance(constant, tuple):
            yield from _list_strings(constant)


def _list_module_constants(frame: FrameType) -> list[str]:
    """The strings that the function reads from its module, if the source spells them out: a global may hold data."""
    values = [frame.f_globals.get(name) for name in frame.f_code.co_names]
    strings = [value for value in values if isinstance(value, str)]
    source = "".join(linecache.getlines(frame.f_code.co_filename)) if strings else ""
    return [string for string in strings if string in source]
