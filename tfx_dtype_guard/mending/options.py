"""The options of `mend`: those of a check, but for two."""

from dataclasses import replace
from typing import Any

from tfx_dtype_guard.options import FrontEnd, Option, options_of

_DIFFERENCES: dict[str, dict[str, Any]] = {
    "eval_config": {
        "help": "The EvalConfig to mend, as a file in text format or JSON. Leave it out to have one drafted.",
        "required": False,
    },
    "output": {
        "help": "The folder for `eval_config.pbtxt` and, where it is needed, `model`. It must hold neither yet.",
        "required": True,
    },
}


def mend_options(front_end: FrontEnd) -> list[Option]:
    return [replace(option, **_DIFFERENCES.get(option.name, {})) for option in options_of(front_end)]
