"""Gives a function that takes `**options` a real signature, made from the declared options."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

from tfx_dtype_guard.options import FrontEnd, Option, options_of

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def takes_options(
    offered: FrontEnd | Sequence[Option],
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Spells out a function's `**options` for `help()`. An unknown or missing keyword raises TypeError."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        signature = _spell_out(inspect.signature(function), offered)

        @functools.wraps(function)
        def call(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
            try:
                signature.bind_partial(*positional, **keywords)  # first, so that a misspelled keyword is named
                signature.bind(*positional, **keywords)
            except TypeError as error:
                raise TypeError(f"{function.__qualname__}() {error}") from None
            return function(*positional, **keywords)

        call.__signature__ = signature  # type: ignore[attr-defined]
        return call

    return decorate


def typed_like(
    constructor: Callable[Arguments, Any],
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]:
    """Tells type checkers that a function takes a constructor's arguments. It changes nothing at run time."""
    return lambda function: function


def _spell_out(signature: inspect.Signature, offered: FrontEnd | Sequence[Option]) -> inspect.Signature:
    own = [parameter for parameter in signature.parameters.values() if parameter.kind != parameter.VAR_KEYWORD]
    options = options_of(offered) if isinstance(offered, FrontEnd) else offered
    declared = [_as_keyword(option, takes_channels=offered is FrontEnd.TFX) for option in options]
    return signature.replace(parameters=[*own, *declared])


def _as_keyword(option: Option, *, takes_channels: bool) -> inspect.Parameter:
    is_channel = takes_channels and option.artifact is not None
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if option.required else option.default,
        annotation=f"Channel[{option.artifact}]" if is_channel else option.annotation,
    )
