"""What a threshold asks for"""

import math
from collections.abc import Iterator

from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.evidence.scales import Direction
from tfx_dtype_guard.rules.core.edits import Edit
from tfx_dtype_guard.rules.core.limits import PERCENT, Limit, is_percentage, list_limits
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule

_LEAP = 0.5  # nobody expects each retraining to gain this share of the baseline's value, or of the metric's range
_RATIO_LOW = 0.75  # from here on, a relative change reads as "so many times the baseline"
_RATIO_HIGH = 2  # and from here on, as a percentage
_LEAST_PERCENTAGE = 5  # a score of 0.02 is no more likely to be meant than one of 2


@rule("threshold-impossible", proved_by_sample=True)
def threshold_impossible(plan: Plan, models: Models | None) -> Iterator[Problem]:
    """No value can pass a threshold.

    It asks for a value or a change that the metric can't have, its lower bound is above its upper bound, or it limits a
    change without saying which direction is better.

    Bad: `lower_bound { value: 50 }` on an accuracy.
    Good: `lower_bound { value: 0.5 }`
    """
    for limit in list_limits(plan, models):
        if problem := _find_impossibility(limit):
            yield problem


def _find_impossibility(limit: Limit) -> Problem | None:
    impossible = f"no model can pass the threshold on {limit.name}"
    if any(map(math.isnan, limit.bounds.values())):
        return limit.problem(f"{impossible}: a bound is NaN", "give it a number")
    if limit.threshold.change:
        return _impossible_change(limit, impossible)

    lower = limit.bounds.get("lower_bound", -math.inf)
    upper = limit.bounds.get("upper_bound", math.inf)
    if lower > limit.scale.high:
        return _out_of_range(limit, f"{impossible}: its lower bound is {lower:g}, and {limit.range}", lower)
    if upper < limit.scale.low:
        return _out_of_range(limit, f"{impossible}: its upper bound is {upper:g}, and {limit.range}", upper)
    if lower > upper:
        swapped = limit.rewriting({"lower_bound": upper, "upper_bound": lower})
        return limit.problem(f"{impossible}: its lower bound is above its upper bound", "swap the bounds", swapped)
    return None


def _out_of_range(limit: Limit, headline: str, bound: float) -> Problem:
    if is_percentage(bound, limit.scale) and abs(bound) >= _LEAST_PERCENTAGE:
        return limit.problem(headline, "write the percentage as a fraction", _mend_bounds(limit))
    return limit.problem(headline, "choose a bound in that range")


def _impossible_change(limit: Limit, impossible: str) -> Problem | None:
    stated, better = limit.threshold.direction, limit.scale.direction
    if not limit.bounds or _has_wrong_direction(limit):
        return None
    if stated is None:
        headline = f"{impossible}: it has no direction"
        if better is None:
            return limit.problem(headline, "set `direction` to HIGHER_IS_BETTER or LOWER_IS_BETTER")
        return limit.problem(headline, "say which way is better", limit.rewriting(limit.bounds, better))

    absolute = limit.bounds.get("absolute", 0)
    if absolute * stated.value > limit.scale.width:
        headline = f"{impossible}: it asks for a {_move(absolute)} of {abs(absolute):g}, and {limit.range}"
        return limit.problem(headline, "write the change as a fraction", _as_fraction(limit, "absolute"))
    relative = limit.bounds.get("relative", 0)
    if stated is Direction.LOWER_IS_BETTER and relative < -1 and limit.scale.low >= 0:
        headline = f"{impossible}: it asks for a fall of {_percent(relative)}, and {limit.range}"
        return limit.problem(headline, "write the change as a fraction", _as_fraction(limit, "relative"))
    return None


@rule("threshold-wrong-direction", proved_by_sample=True)
def threshold_wrong_direction(plan: Plan, models: Models | None) -> Iterator[Problem]:
    """A change threshold has the wrong direction for its metric, and so blesses worse models and refuses better ones.

    Beside one with the right direction on the same metric, it makes a band, which is no fault. With no baseline model
    the Evaluator skips it, and this is a warning.

    Bad: `direction: HIGHER_IS_BETTER absolute { value: -0.01 }` on a loss.
    Good: `direction: LOWER_IS_BETTER absolute { value: 0.01 }`
    """
    for limit in list_limits(plan, models):
        stated, better = limit.threshold.direction, limit.scale.direction
        if stated is None or better is None or not _has_wrong_direction(limit):
            continue
        mirrored = {name: -bound for name, bound in limit.bounds.items()}
        yield limit.problem(
            f"the change threshold on {limit.name} says {stated.name}, so it blesses worse models, not better ones",
            "turn the direction, and with it the sign of the change",
            limit.rewriting(mirrored, better),
        )


def _has_wrong_direction(limit: Limit) -> bool:
    better = limit.scale.direction
    if better is None or limit.threshold.direction is None or not limit.bounds:
        return False
    if _is_negative_when_good(limit) and "absolute" not in limit.bounds:
        return False  # a negative baseline turns the comparison
    return not any(sibling.direction is better and sibling.bounds for sibling in limit.siblings)


def _is_negative_when_good(limit: Limit) -> bool:
    """As the cosine loss is."""
    return limit.scale.direction is Direction.LOWER_IS_BETTER and -math.inf < limit.scale.low < 0


@rule("threshold-wrong-side", "warning", proved_by_sample=True)
def threshold_wrong_side(plan: Plan, models: Models | None) -> Iterator[Problem]:
    """A value threshold limits only how good a model may be.

    It refuses a perfect model, and passes any bad one. That is a warning, since it could be meant to catch a leaked
    label. Two bounds make a band, which is no fault.

    Bad: only a `lower_bound` on MeanSquaredError, or only an `upper_bound` on AUC.
    Good: an `upper_bound` on the error, and a `lower_bound` on AUC.
    """
    for limit in list_limits(plan, models):
        if not _is_on_wrong_side(limit) or _find_impossibility(limit):
            continue
        ((field, bound),) = limit.bounds.items()
        effect = "refuses a perfect model" if bound in limit.scale else "passes every model"
        yield limit.problem(
            f"the threshold on {limit.name} has only `{field}`, so it {effect}",
            "bound the side on which models are worse",
            _mend_bounds(limit),
        )


def _is_on_wrong_side(limit: Limit) -> bool:
    guarding = _guarding_field(limit)
    if limit.threshold.change or not guarding or not limit.bounds:
        return False
    if any(guarding in sibling.bounds for sibling in limit.siblings):
        return False
    # One at the end of the range, or far past it, is a way to ask for a blessing and no more.
    (bound,) = limit.bounds.values()
    refuses_some = bound < limit.scale.high if guarding == "lower_bound" else bound > limit.scale.low
    return refuses_some or _is_lax_percentage(bound, limit)


def _guarding_field(limit: Limit) -> str:
    """The bound that keeps worse models out. Empty where no way is known to be better."""
    fields = {Direction.HIGHER_IS_BETTER: "lower_bound", Direction.LOWER_IS_BETTER: "upper_bound", None: ""}
    return fields[limit.scale.direction]


def _mend_bounds(limit: Limit) -> Edit:
    """Percentages become fractions, and a lone bound moves to the side that it should guard."""
    bounds = {}
    for field, bound in limit.bounds.items():
        meant_field = _guarding_field(limit) if _is_on_wrong_side(limit) else field
        bounds[meant_field] = bound / PERCENT if is_percentage(bound, limit.scale) else bound
    return limit.rewriting(bounds)


@rule("threshold-misread", "warning", proved_by_sample=True)
def threshold_misread(plan: Plan, models: Models | None) -> Iterator[Problem]:
    """A bound is most likely a ratio or a percentage, which TFMA takes for something else.

    TFMA compares `absolute` with `candidate - baseline`, and `relative` with that difference divided by the baseline.
    Under HIGHER_IS_BETTER they must be at least the bound, and under LOWER_IS_BETTER at most. A rate is from 0 to 1, so
    an `upper_bound` of 5 passes every model.

    Bad: `direction: HIGHER_IS_BETTER relative { value: 0.99 }`, for "99% of the baseline".
    Good: `direction: HIGHER_IS_BETTER relative { value: -0.01 }`
    """
    for limit in list_limits(plan, models):
        if _find_impossibility(limit) or _has_wrong_direction(limit) or _is_on_wrong_side(limit):
            continue
        stated = limit.threshold.direction
        problem = _misread_value(limit) if stated is None else _misread_change(limit, stated)
        if problem:
            yield problem


def _misread_value(limit: Limit) -> Problem | None:
    for field, bound in limit.bounds.items():
        if _guarding_field(limit) in (field, "") and _is_lax_percentage(bound, limit):
            headline = f"every model passes the `{field}` of {bound:g}: {limit.range}"
            return limit.problem(headline, "write the percentage as a fraction", _mend_bounds(limit))
    return None


def _is_lax_percentage(bound: float, limit: Limit) -> bool:
    """A bound of 100 or more is meant to pass every model."""
    return is_percentage(bound, limit.scale) and abs(bound) < PERCENT


def _misread_change(limit: Limit, stated: Direction) -> Problem | None:
    absolute = limit.bounds.get("absolute", 0)
    gain = absolute * stated.value
    subject = f"the change threshold on {limit.name}"
    if gain >= _LEAP * limit.scale.width:
        return limit.problem(
            f"{subject} asks for a {_move(absolute)} of {abs(absolute):g} from the baseline, though {limit.range}",
            "`absolute` bounds `candidate - baseline`; a bound on the metric itself goes in a `value_threshold`",
        )
    if limit.scale.width < -gain < PERCENT:
        headline = f"{subject} allows a {_move(absolute)} of {abs(absolute):g}, so every model passes: {limit.range}"
        return limit.problem(headline, "write the change as a fraction", _as_fraction(limit, "absolute"))
    if "relative" not in limit.bounds or limit.threshold.cross_slice:  # a gap near 0 may well double
        return None
    return _misread_relative(limit, stated, subject)


def _misread_relative(limit: Limit, stated: Direction, subject: str) -> Problem | None:
    relative = limit.bounds["relative"]
    if _is_negative_when_good(limit) and stated is limit.scale.direction:
        headline = f"{subject} divides by a baseline that is negative if it is good, and then blesses worse models"
        return limit.problem(headline, "use `absolute` in place of `relative`")

    gain = relative * stated.value
    is_lax = _RATIO_LOW <= -gain < PERCENT and stated is limit.scale.direction
    if gain < _LEAP and not is_lax:
        return None
    verb = "allows" if is_lax else "asks for"
    return limit.problem(
        f"{subject} {verb} a {_move(relative)} of {_percent(relative)} from the baseline",
        "`relative` bounds `(candidate - baseline) / baseline`",
        _mend_relative(limit, relative),
    )


def _mend_relative(limit: Limit, relative: float) -> Edit | None:
    if abs(relative) < _RATIO_LOW:
        return None
    if -1 < relative < _RATIO_HIGH:
        return limit.rewriting({**limit.bounds, "relative": abs(relative) - 1})
    return _as_fraction(limit, "relative")


def _as_fraction(limit: Limit, field: str) -> Edit | None:
    """None where the bound is too large for a percentage."""
    bound = limit.bounds[field]
    return limit.rewriting({**limit.bounds, field: bound / PERCENT}) if abs(bound) < PERCENT else None


def _move(change: float) -> str:
    return "rise" if change > 0 else "fall"


def _percent(change: float) -> str:
    return f"{abs(change) * PERCENT:g}%"
