"""Lifts a guard out of its `Cond` blocks. Its task then always runs, and tests their predicates itself.

On Vertex a task needs all its upstream tasks to succeed, so nothing outside a `Cond` can wait for a task inside it.
"""

import json
from collections.abc import Mapping
from typing import Any

from google.protobuf import json_format
from tfx.dsl.components.base.base_component import BaseComponent
from tfx.types import BaseChannel

from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts

_PROPERTY = "only_if"  # the predicates, outermost first, as JSON


def lift(guard: BaseComponent) -> None:
    """The predicates become an execution property, and the channels that they read become inputs."""
    predicates = tfx_private.list_predicates(guard)
    if not predicates:
        return
    channels = dict.fromkeys(tfx_private.list_condition_channels(guard))
    keys: dict[BaseChannel, str] = {channel: f"condition_{number}" for number, channel in enumerate(channels, 1)}
    for channel, key in keys.items():
        tfx_private.add_input(guard, key, channel)
    expressions = [tfx_private.encode_predicate(predicate, keys.__getitem__) for predicate in predicates]
    guard.exec_properties[_PROPERTY] = json.dumps(list(map(json_format.MessageToDict, expressions)), sort_keys=True)
    tfx_private.leave_conditions(guard)


def is_skipped(inputs: Artifacts, properties: Mapping[str, Any]) -> bool:
    """Whether the node was lifted out of a `Cond` that is false. One that has no value skips no check."""
    stored = json.loads(properties.get(_PROPERTY, "[]"))
    expressions = [json_format.ParseDict(expression, tfx_private.Expression()) for expression in stored]
    return any(tfx_private.evaluate_predicate(expression, inputs) is False for expression in expressions)
