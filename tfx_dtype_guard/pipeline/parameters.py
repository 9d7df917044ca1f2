"""How a check's options travel through TFX: from DtypeGuard's constructor, by its spec, to its executor."""

import json
from collections.abc import Mapping
from typing import Any

from tfx_dtype_guard.options import FrontEnd, Option, options_of, verify_options

# TFX has its own ways to carry a proto and Beam's arguments.
_CARRIED_BY_TFX = ("eval_config", "beam_pipeline_args")

INPUT_OPTIONS = tuple(option for option in options_of(FrontEnd.TFX) if option.artifact)
PROPERTY_OPTIONS = tuple(
    option for option in options_of(FrontEnd.TFX) if not option.artifact and option.name not in _CARRIED_BY_TFX
)


def verify_known_values(options: Mapping[str, Any]) -> None:
    """Verifies what is known while the pipeline is defined. The check itself verifies the rest."""
    deferred = [name for name, value in options.items() if _is_deferred(value)]
    verify_options(options, deferred)


def _is_deferred(value: object) -> bool:
    """Whether this is JSON text, or stands for a later value as a runtime parameter does."""
    if isinstance(value, str):
        return value.lstrip().startswith(("[", "{", "null"))
    return not isinstance(value, Mapping | list | tuple | int | float)


def property_type(option: Option) -> type:
    """Kubeflow can't carry a bool, a list or a dict, so they travel as an int and as JSON."""
    if option.plain_type is bool:
        return int
    if option.plain_type in (list, dict):
        return str
    return option.plain_type


def encode_properties(options: Mapping[str, Any]) -> dict[str, Any]:
    """The execution properties that carry these options."""
    given = [option for option in PROPERTY_OPTIONS if option.name in options]
    return {option.name: _encode(option, options[option.name]) for option in given}


def _encode(option: Option, value: Any) -> Any:
    if option.plain_type is bool:
        return int(value)
    if isinstance(value, Mapping):
        return json.dumps(dict(value), sort_keys=True)
    if isinstance(value, list | tuple):
        return json.dumps(value)
    return value  # which may be None, a runtime parameter, or JSON already


def decode_properties(properties: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `check` that these execution properties hold."""
    options = {}
    for option in PROPERTY_OPTIONS:
        value = properties.get(option.name)
        if value is not None:
            options[option.name] = _decode(option, value)
    return options


def _decode(option: Option, value: Any) -> Any:
    if option.plain_type is bool:
        return bool(value)
    if option.plain_type in (list, dict):
        return json.loads(value or "null")
    return value
