"""Reads an EvalConfig or a Schema from text format or JSON, with errors that name the line."""

import io
import json
import os
from typing import TypeVar

from google.protobuf import json_format, text_format
from google.protobuf.message import Message

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.words import clip

Proto = TypeVar("Proto", bound=Message)

# Protobuf's errors quote the line, which may be the whole config. Those for JSON name each enclosing field first.
_MAX_TEXT_ERROR_LENGTH = 200
_MAX_JSON_ERROR_LENGTH = 300


def load(source: object, proto_type: type[Proto], argument: str) -> Proto:
    """Takes the proto itself, a file's path, or an artifact's folder with one file."""
    if isinstance(source, proto_type):
        return source
    type_name = proto_type.__name__
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"{argument}: expected a proto of type {type_name} or a file's path, not {type(source).__name__}"
        )
    path = _locate_file(files.existing(source, argument), argument)
    content = files.read(path)
    try:
        text = io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeError:
        raise UsageError(
            f"{argument}: expected a text-format or JSON {type_name}, but {path} is not UTF-8 or UTF-16 text"
        ) from None
    return _parse(text, proto_type, origin=f"{argument}: {path}")


def _locate_file(path: str, argument: str) -> str:
    if not files.is_dir(path):
        return path
    entries = files.children(path)
    if len(entries) != 1:
        raise UsageError(f"{argument}: expected a file, or a folder with one file, but {path} has {len(entries)}")
    return entries[0]


def _parse(text: str, proto_type: type[Proto], origin: str) -> Proto:
    """`origin` says in an error where the text came from."""
    text = _blank_comments(text)
    complaint = f"{origin} is no text-format or JSON {proto_type.__name__}"
    if not text.strip():
        raise UsageError(f"{complaint}: it is empty")
    try:
        if text.lstrip().startswith("{"):
            return json_format.Parse(_unwrap(text), proto_type())
        return text_format.Parse(text, proto_type())
    except text_format.ParseError as error:
        raise UsageError(f"{complaint}: {_describe_text_error(error)}") from None
    except json_format.ParseError as error:
        raise UsageError(f"{complaint}: {_describe_json_error(error, text)}") from None


def _unwrap(text: str) -> str:
    """The config in the `eval_config.json` that TFMA writes beside an evaluation. Other text stays as it is."""
    try:
        config = json.loads(text).get("evalConfig")
    except ValueError:
        return text  # protobuf says what is wrong with it
    return json.dumps(config) if isinstance(config, dict) else text


def _blank_comments(text: str) -> str:
    """Leaves an empty line for each comment, so that the other lines keep their numbers."""
    lines = ["" if line.lstrip().startswith(("#", "//")) else line for line in text.split("\n")]
    return "\n".join(lines)


def _describe_text_error(error: text_format.ParseError) -> str:
    _position, _, detail = str(error).partition(" : ")
    return f"line {error.GetLine()}: {clip(detail or str(error), _MAX_TEXT_ERROR_LENGTH)}"


def _describe_json_error(error: json_format.ParseError, text: str) -> str:
    """Protobuf names the field but not its line, so this gives the first line that holds the name."""
    detail = str(error).splitlines()[0]
    field = _find_faulty_field(detail)
    description = clip(detail, _MAX_JSON_ERROR_LENGTH)
    for number, line in enumerate(text.split("\n"), start=1):
        if field and f'"{field}"' in line:
            return f"line {number}: {description}"
    return description


def _find_faulty_field(detail: str) -> str:
    """The unknown field, or else the last one in "Failed to parse a field: Failed to parse b field: ..."."""
    if 'no field named "' in detail:
        return detail.partition('no field named "')[2].partition('"')[0]
    if "Failed to parse " in detail:
        return detail.rpartition("Failed to parse ")[2].partition(" field")[0]
    return ""
