"""Exception texts without the data. TensorFlow, TFMA and users' code put records and feature values into theirs."""

import re
from collections.abc import Iterable

from tfx_dtype_guard.redact.allow_list import AllowList
from tfx_dtype_guard.redact.phrases import KNOWN_PHRASES
from tfx_dtype_guard.redact.reading import find_node, find_root_cause, list_constants, list_telling_lines
from tfx_dtype_guard.words import clip

_MAX_LINE_LENGTH = 240  # enough for any sentence of TensorFlow's or TFMA's

# Where a dict, an argument, an array, bytes or a tensor is printed.
_START_OF_DUMP = re.compile(r"\{|\w+=|array\(|\bb['\"]|<tf\.|tf\.Tensor\(")


def first_line(error: BaseException) -> str:
    """The error's first line, up to any dump of its inputs. For code that sees only configs, labels and predictions."""
    cause = find_root_cause(error)
    lines = list_telling_lines(cause)
    line = _START_OF_DUMP.split(lines[0])[0] if lines else ""
    return clip(line.strip(" .:,(") or type(cause).__name__, _MAX_LINE_LENGTH)


def without_data(error: BaseException, known: Iterable[str] = ()) -> str:
    """The error's type, and those parts of its text that are no data. For code that sees the features.

    They are the string constants of the code that raised, the libraries' known phrases, dtypes, and `known`: the names,
    sizes of axes and messages that the config, the model and the schema give. All else becomes "…". So rows that fail
    in the same way get the same text.
    """
    cause = find_root_cause(error)
    names = frozenset(known)
    allowed = AllowList(templates=names.union(KNOWN_PHRASES, list_constants(error)), names=names)
    text = allowed.filter(" ".join(list_telling_lines(cause)))
    description = clip(f"{type(cause).__name__}: {text}".rstrip(":., "), _MAX_LINE_LENGTH)
    node = find_node(cause)
    return f"{description}, at node {node}" if node else description
