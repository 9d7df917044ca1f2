"""The Evaluator's module: the user's `module_file` or `module_path`."""

from collections.abc import Callable
from typing import Any, Literal

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest

Hook = Literal["custom_eval_shared_model", "custom_extractors"]


def user_function(request: CheckRequest, name: Hook) -> Callable[..., Any] | None:
    """One of the functions that the Evaluator looks for, if the module has it."""
    if not (request.module_file or request.module_path):
        return None
    from tfx.utils import import_utils  # late: TFX is slow to import, and most checks have no module

    try:
        if request.module_path:
            return import_utils.import_func_from_module(request.module_path, name)
        return import_utils.import_func_from_source(request.module_file, name)
    except AttributeError:
        return None


def import_module(request: CheckRequest) -> None:
    """Runs the module, which may define metrics and register ops."""
    try:
        user_function(request, "custom_extractors")
    except Exception as error:  # importing runs the user's code
        module = request.module_file or request.module_path
        raise UsageError(f"the module {module} cannot be imported: {first_line(error)}") from None
