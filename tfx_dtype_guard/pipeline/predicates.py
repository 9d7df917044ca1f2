"""Which `Cond` predicates can hold together. It tries every kind of value for each thing that they compare."""

import itertools
import math
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.tfx_private import Expression, Predicate

_MAX_TRIALS = 100_000  # about a second. With more, the predicates are taken to be unrelated, which is the safe guess.

# TFX writes the other comparisons as the negations of these.
_COMPARISONS = {"EQUAL": operator.eq, "LESS_THAN": operator.lt, "GREATER_THAN": operator.gt}


class _Unknown(NamedTuple):
    """A value that only a run has, such as an artifact's property."""

    expression: bytes
    is_text: bool


def can_all_hold(predicates: Sequence[Predicate]) -> bool:
    """False only where that is certain, as for `x == 1` and `x == 0`."""
    return _can_be(true=predicates, false=[])


def imply(premises: Sequence[Predicate], conclusions: Sequence[Predicate]) -> bool:
    """Whether the conclusions hold whenever the premises do. True only where that is certain."""
    return not any(_can_be(true=premises, false=[conclusion]) for conclusion in conclusions)


def _can_be(true: Sequence[Predicate], false: Sequence[Predicate]) -> bool:
    wanted = [(_encode(predicate), True) for predicate in true] + [(_encode(predicate), False) for predicate in false]
    if any((expression, not outcome) in wanted for expression, outcome in wanted):
        return False
    trials = _list_trials(expression for expression, _ in wanted)
    if math.prod(map(len, trials.values())) > _MAX_TRIALS:
        return True
    for combination in itertools.product(*trials.values()):
        values = dict(zip(trials, combination, strict=True))
        if all(_evaluate(expression, values) == outcome for expression, outcome in wanted):
            return True
    return False


def _encode(predicate: Predicate) -> Expression:
    return tfx_private.encode_predicate(predicate, lambda channel: str(id(channel)))


def _list_trials(expressions: Iterable[Expression]) -> dict[_Unknown, set[Any]]:
    """For each unknown, values below, at and above each constant that it is compared with."""
    trials: dict[_Unknown, set[Any]] = {}
    for comparison in (leaf for expression in expressions for leaf in _list_comparisons(expression)):
        unknown, _, constant = _read_comparison(comparison)
        if unknown.is_text:
            around = {"", constant, constant + "\0"}
        else:
            around = {math.nextafter(constant, -math.inf), constant, math.nextafter(constant, math.inf), math.nan}
        trials.setdefault(unknown, set()).update(around)
    return trials


def _list_operands(expression: Expression) -> list[Expression]:
    """Those of a `not`, an `and` or an `or`."""
    if expression.operator.HasField("unary_logical_op"):
        return [expression.operator.unary_logical_op.expression]
    if expression.operator.HasField("binary_logical_op"):
        return [expression.operator.binary_logical_op.lhs, expression.operator.binary_logical_op.rhs]
    return []


def _list_comparisons(expression: Expression) -> Iterator[Expression]:
    operands = _list_operands(expression)
    if not operands:
        yield expression
    for operand in operands:
        yield from _list_comparisons(operand)


def _read_comparison(expression: Expression) -> tuple[_Unknown, str, Any]:
    """Its unknown, operation and constant. A comparison of two unknowns is itself one, which is 1 where it holds."""
    comparison = expression.operator.compare_op
    kind = comparison.rhs.value.WhichOneof("value")
    if kind not in ("int_value", "double_value", "string_value"):
        return _Unknown(expression.SerializeToString(deterministic=True), is_text=False), "EQUAL", 1
    unknown = _Unknown(comparison.lhs.SerializeToString(deterministic=True), is_text=kind == "string_value")
    return unknown, comparison.Operation.Name(comparison.op), getattr(comparison.rhs.value, kind)


def _evaluate(expression: Expression, values: Mapping[_Unknown, Any]) -> bool:
    outcomes = [_evaluate(operand, values) for operand in _list_operands(expression)]
    if expression.operator.HasField("unary_logical_op"):
        return not outcomes[0]
    if expression.operator.HasField("binary_logical_op"):
        both = expression.operator.binary_logical_op
        return all(outcomes) if both.op == both.AND else any(outcomes)
    unknown, operation, constant = _read_comparison(expression)
    return _COMPARISONS[operation](values[unknown], constant)
