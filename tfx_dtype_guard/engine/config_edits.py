"""Applies a rule's edit to a copy of the EvalConfig."""

import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from google.protobuf import json_format

from tfx_dtype_guard.evidence.plan import Path, within_spec
from tfx_dtype_guard.rules.core.edits import Change, Edit

if TYPE_CHECKING:
    from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

Fields = dict[str, Any]  # a config as JSON


def edited(config: "EvalConfig", edit: Edit, *, both_models: bool) -> "EvalConfig":
    """With `both_models`, a change to one ModelSpec goes to each that has the same value there."""
    before = json_format.MessageToDict(config, preserving_proto_field_name=True)
    before.setdefault("model_specs", [{}])  # the one that TFMA adds
    after = copy.deepcopy(before)
    for change in edit.changes:
        for each in _in_like_specs(before, change) if both_models else [change]:
            value = _get(before, each.source) if each.source else each.value
            if each.appends:
                value = [*(_get(after, each.path) or ()), value]
            _set(after, each.path, value)
    return json_format.ParseDict(after, type(config)())


def _in_like_specs(config: Fields, change: Change) -> list[Change]:
    if not change.in_model_spec:
        return [change]
    paths = [("model_specs", index, *within_spec(change.path)) for index in range(len(config["model_specs"]))]
    return [replace(change, path=path) for path in paths if _get(config, path) == _get(config, change.path)]


def _get(config: Fields, path: Path) -> Any:
    value: Any = config
    for part in path:
        if value is None:
            break
        value = value[part] if isinstance(part, int) else value.get(part)
    return value


def _set(config: Fields, path: Path, value: Any) -> None:
    *parents, field = path
    message: Any = config
    for part in parents:
        message = message[part] if isinstance(part, int) else message.setdefault(part, {})
    if value is None:
        message.pop(field, None)
    else:
        message[field] = value
