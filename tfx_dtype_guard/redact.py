"""Exception texts without the data. TensorFlow and TFMA put whole records and feature values into theirs."""

import re

from tfx_dtype_guard.words import clip

_MAX_LINE_LENGTH = 240  # enough for any sentence of TensorFlow's or TFMA's
_MIN_DATA_WORD_LENGTH = 3  # a shorter word, such as "is", turns up in a record by chance

# What TensorFlow puts around the sentence that matters.
_WRAPPING = re.compile(r"\{\{\w+ [^}]*\}\}|\[Op:[^\]]*\].*|Graph execution error:|in user code:")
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
_NODE = re.compile(r"\{\{node (?P<name>[\w/.-]+)\}\}")

# Where a dict, an argument, an array, bytes or a tensor is printed.
_START_OF_DUMP = re.compile(r"\{|\w+=|array\(|\bb['\"]|<tf\.|tf\.Tensor\(")
# Where any value might follow: after such punctuation, or at a number that is no part of a name like int64.
_START_OF_VALUE = re.compile(r"[:=\[({'\"`]|(?<![A-Za-z\d])-?\d")


def first_line(error: BaseException) -> str:
    """The error's first line, up to any dump of its inputs. For code that sees only configs, labels and predictions."""
    cause = _find_root_cause(error)
    lines = _list_telling_lines(cause)
    line = _cut_at(_START_OF_DUMP, lines[0]) if lines else ""
    return clip(line.strip(" .:,(") or type(cause).__name__, _MAX_LINE_LENGTH)


def without_data(error: BaseException, record: bytes) -> str:
    """The error's opening words, which end before anything that could be data. For code that sees the features."""
    cause = _find_root_cause(error)
    opening = _cut_at(_START_OF_VALUE, first_line(cause))
    opening = _cut_at_word_of(record, opening)
    description = f"{type(cause).__name__}: {opening}".rstrip(":., ")
    node = _NODE.search(str(cause))
    return f"{description}, at node {node['name']}" if node else description


def _find_root_cause(error: BaseException) -> BaseException:
    while error.__cause__ is not None:
        error = error.__cause__
    return error


def _list_telling_lines(error: BaseException) -> list[str]:
    """The lines that say something: not blank, and no part of a stack trace."""
    text = getattr(error, "message", None) or str(error)
    lines = [_STATUS_CODE.sub("", line) for line in _WRAPPING.sub("", text).splitlines()]
    lines = [line.strip() for line in lines if line.strip() and not line.startswith(_TRACE_PREFIXES)]

    # An error from traced Python code quotes the original exception, after the lines of source that led to it.
    quoted_messages = [line.partition(": ")[2] for line in lines if _QUOTED_EXCEPTION.match(line)]
    return quoted_messages or [line for line in lines if "root error(s)" not in line]


def _cut_at(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.search(text)
    return text[: match.start()] if match else text


def _cut_at_word_of(record: bytes, text: str) -> str:
    """Ends the text before its first word that the record holds, in any case: the model may have changed the case."""
    record = record.lower()
    safe_words = []
    for word in text.split():
        if len(word) >= _MIN_DATA_WORD_LENGTH and word.strip(".,").lower().encode() in record:
            break
        safe_words.append(word)
    return " ".join(safe_words)
