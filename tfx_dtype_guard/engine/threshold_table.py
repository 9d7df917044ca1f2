"""What the blessing will rest on, for the report of a pass."""

import math

from tfx_dtype_guard import report
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import Plan, Slice, Threshold
from tfx_dtype_guard.evidence.scales import Direction


def list_thresholds(evidence: Evidence) -> tuple[report.Threshold, ...]:
    """The thresholds in force, then those that wait for a baseline model."""
    plan = evidence.plan
    constant_scores = evidence.gate.constant if evidence.gate else {}
    rows = [_row(threshold, plan, constant_scores.get(threshold.key, math.nan)) for threshold in plan.thresholds]
    rows += [_row(threshold, plan, math.nan) for threshold in plan.dormant_thresholds]
    return tuple(rows)


def _row(threshold: Threshold, plan: Plan, constant_score: float) -> report.Threshold:
    slices = threshold.slices if threshold.cross_slice else plan.slices_under(threshold)
    is_known = math.isfinite(constant_score) and not threshold.cross_slice
    is_decided = is_known and not threshold.change and Slice() in slices
    return report.Threshold(
        metric=f"{threshold.name} ({threshold.variant})" if threshold.variant else threshold.name,
        output=threshold.output,
        condition=_word_condition(threshold, plan),
        slices=tuple(map(_word_slices, slices)),
        constant_score=constant_score if is_known else None,
        constant_passes=threshold.accepts(constant_score) if is_decided else None,
    )


def _word_slices(spec: Slice) -> str:
    if spec.sql:
        return "by SQL"
    return f"each {spec}" if spec.keys else str(spec)


def _word_condition(threshold: Threshold, plan: Plan) -> str:
    words = _word_change(threshold) if threshold.change else _word_bounds(threshold)
    if threshold.cross_slice:
        words += ", for the first slice minus each other"
    if threshold in plan.dormant_thresholds:
        words += "; skipped until there is a baseline"
    return words


def _word_bounds(threshold: Threshold) -> str:
    sides = {"lower_bound": "at least", "upper_bound": "at most"}
    limits = [f"{side} {threshold.bounds[name]:g}" for name, side in sides.items() if name in threshold.bounds]
    return " and ".join(limits) or "any value"


def _word_change(threshold: Threshold) -> str:
    side = "at most" if threshold.direction is Direction.LOWER_IS_BETTER else "at least"
    changes = []
    for name, bound in threshold.bounds.items():
        size = f"{abs(bound) * 100:g}%" if name == "relative" else f"{abs(bound):g}"
        changes.append(f"{side} the baseline's {'minus' if bound < 0 else 'plus'} {size}")
    return " and ".join(changes) or "any change"
