"""Finds fields of a config by what they hold, wherever they stand."""

from collections.abc import Iterator
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message

from tfx_dtype_guard.evidence.plan import Letters, Path


def find_letters(config: Message) -> tuple[Letters, ...]:
    """The lists of several names, each of which is one character."""
    return tuple(Letters(path, tuple(value)) for path, value in _walk(_as_json(config), ()) if _are_letters(value))


def find_copies(wanted: Message, within: Message) -> list[Path]:
    """Where messages with the same fields stand."""
    fields = _as_json(wanted)
    return [path for path, value in _walk(_as_json(within), ()) if value == fields]


def _as_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def _walk(value: object, path: Path) -> Iterator[tuple[Path, Any]]:
    yield path, value
    if isinstance(value, dict):
        for name in sorted(value):  # a map has no order of its own
            yield from _walk(value[name], (*path, name))
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _walk(item, (*path, index))


def _are_letters(value: object) -> bool:
    if not isinstance(value, list) or len(value) <= 1:
        return False
    return all(isinstance(item, str) and len(item) == 1 for item in value)
