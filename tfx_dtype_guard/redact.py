"""Exception texts without the data. TensorFlow and TFMA put whole records and feature values into theirs."""

import itertools
import re

from tfx_dtype_guard.words import clip

_WRAPPING = re.compile(r"\{\{\w+ [^}]*\}\}|\[Op:[^\]]*\].*|Graph execution error:|in user code:")
_DUMP = re.compile(r"\{|\w+=|array\(|\bb['\"]|<tf\.|tf\.Tensor\(")


def root(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    return error


def _lines(error: BaseException) -> list[str]:
    """The lines that say something: not blank, and no part of a stack trace."""
    text = _WRAPPING.sub("", getattr(error, "message", None) or str(error))
    lines = [re.sub(r"^\s*\(0\) [A-Z_]+: ", "", line) for line in text.splitlines()]
    noise = ("Detected at node", "Exception encountered when calling", "Node: ", "Traceback")
    said = [line.strip() for line in lines if line.strip() and not line.startswith(("  File ", "<stack", *noise))]
    raised = [line.partition(": ")[2] for line in said if re.match(r"\w+Error: ", line)]
    return raised or [line for line in said if "root error(s)" not in line]


def first_line(error: BaseException) -> str:
    """The error's first line, up to any dump of its inputs. For code that sees only configs, labels and predictions."""
    error = root(error)
    line = next(iter(_lines(error)), "")
    if dump := _DUMP.search(line):
        line = line[: dump.start()]
    return clip(line.strip(" .:,(") or type(error).__name__, 240)


def without_data(error: BaseException, record: bytes) -> str:
    """The error's opening words, which end before anything that could be data. For code that sees the features."""
    opening = re.split(r"[:=\[({'\"`]|(?<![A-Za-z\d])-?\d", first_line(error))[0].split()
    record = record.lower()
    words = itertools.takewhile(lambda word: len(word) < 3 or word.strip(".,").lower().encode() not in record, opening)
    node = re.search(r"\{\{node ([\w/.-]+)\}\}", str(root(error)))
    said = f"{type(root(error)).__name__}: {' '.join(words)}".rstrip(":., ")
    return said + (f", at node {node[1]}" if node else "")
