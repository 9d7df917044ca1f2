"""The Evaluator's module: the user's `module_file` or `module_path`."""

import functools
import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import ModuleType
from typing import Any, Literal

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.process_state import keeping_keras_choice
from tfx_dtype_guard.redact import first_line
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.trouble import UserCodeError, user_code

Hook = Literal["custom_eval_shared_model", "custom_extractors"]
Function = Callable[..., Any]

_log = logging.getLogger(__name__)

_CHECKS_AT_ONCE = 32  # in one process; past it, a check only imports its module again
_TFX_PREFIX = "user_module_"  # of the name that TFX gives to a module file


@dataclass(frozen=True)
class _Module:
    """One check's module. TFX runs a module again for each look-up, so each check does its own only once."""

    file: str | None
    path: str | None
    check: str  # its token

    def __str__(self) -> str:
        return self.file or self.path or ""


def user_function(request: CheckRequest, name: Hook) -> Function | None:
    """One of the functions that the Evaluator looks for, if it would find it."""
    if not (request.module_file or request.module_path):
        return None
    return _find_hooks(_Module(request.module_file, request.module_path, request.token))[name]


def import_module(request: CheckRequest) -> None:
    """Runs the module, which may define metrics and register ops."""
    user_function(request, "custom_extractors")


def find_ignored_error(request: CheckRequest) -> str:
    """An AttributeError that the module's import raises. The Evaluator takes it for a module without the functions."""
    if not (request.module_file or request.module_path):
        return ""
    try:
        _import_function(_Module(request.module_file, request.module_path, request.token), "__name__")  # all have it
    except UserCodeError as failed:
        return first_line(failed.error) if isinstance(failed.error, AttributeError) else ""
    return ""


@functools.lru_cache(_CHECKS_AT_ONCE)
def _find_hooks(module: _Module) -> dict[Hook, Function | None]:
    """As in the Evaluator, the first look-up imports the module, and the second one runs it again."""
    return {"custom_eval_shared_model": _find_loader(module), "custom_extractors": _find_extractors(module)}


def _find_loader(module: _Module) -> Function | None:
    try:
        return _look_up(module, "custom_eval_shared_model")
    except UserCodeError as failed:
        earlier = _find_earlier_import(module)
        if earlier and isinstance(failed.error, ValueError):  # a first import, as in the Evaluator's process, works
            return getattr(earlier, "custom_eval_shared_model", None)
        raise UsageError(f"the module {module} cannot be imported: {first_line(failed.error)}") from None


def _find_extractors(module: _Module) -> Function | None:
    try:
        return _look_up(module, "custom_extractors")
    except UserCodeError as failed:
        if not isinstance(failed.error, ValueError):
            reason = first_line(failed.error)
            raise UsageError(f"the Evaluator imports {module} twice, and the second time fails: {reason}") from None
    # The Evaluator takes a ValueError for a module without the function.
    if hasattr(_find_earlier_import(module), "custom_extractors"):
        _log.warning("The Evaluator ignores the custom_extractors of %s, since it can't be imported twice.", module)
    return None


def _look_up(module: _Module, name: Hook) -> Function | None:
    try:
        return _import_function(module, name)
    except UserCodeError as failed:
        if isinstance(failed.error, AttributeError):
            return None
        raise


def _import_function(module: _Module, name: str) -> Function:
    # Late: TFX is slow to import, and most checks have no module.
    with keeping_keras_choice():
        import tfx.components  # noqa: F401  (it gives TFMA names that modules use, such as `tfma.EvalConfig`)
        from tfx.utils import import_utils

    with user_code():
        if module.path:
            return import_utils.import_func_from_module(module.path, name)
        return import_utils.import_func_from_source(module.file, name)


def _find_earlier_import(module: _Module) -> ModuleType | None:
    """A file is known by its content, since TFX imports a remote one from a new copy each time."""
    if not module.file:
        return sys.modules.get(module.path or "")
    source = files.read(module.file)
    for name, imported in sys.modules.copy().items():
        path = imported.__spec__.origin if name.startswith(_TFX_PREFIX) and imported.__spec__ else None
        if path and _is_complete(name, path) and files.exists(path) and files.read(path) == source:
            return imported
    return None


def _is_complete(name: str, path: str) -> bool:
    """TFX leaves a module in `sys.modules` though its import failed, but then doesn't offer it for a reload."""
    finders = [finder for finder in sys.meta_path if hasattr(finder, "get_module_name_by_path")]
    return any(finder.get_module_name_by_path(path) == name for finder in finders)
