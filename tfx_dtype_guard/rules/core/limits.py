"""A threshold, read on the scale of its metric."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tfx_dtype_guard.evidence.models import Models, all_metrics
from tfx_dtype_guard.evidence.plan import Metric, Plan, Threshold, spelled
from tfx_dtype_guard.evidence.scales import UNKNOWN_SCALE, Direction, Scale, as_loss, scale_of
from tfx_dtype_guard.rules.core.edits import Change, Edit
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem

PERCENT = 100

_KERAS_AFFIXES = re.compile(r"^weighted_|_\d+$")  # it adds them to tell metrics of one class apart
_DIGITS = 12  # what arithmetic on a bound adds past these is noise


@dataclass(frozen=True, kw_only=True)
class Limit:
    """What a rule on bounds judges."""

    threshold: Threshold
    scale: Scale  # of the number that the threshold is on
    siblings: tuple[Threshold, ...]  # all that are on the same result and slices, itself among them
    doubt: str  # why a fault in it might do no harm, if it might not

    @property
    def name(self) -> str:
        return f"`{self.threshold.name}`"

    @property
    def bounds(self) -> Mapping[str, float]:
        return self.threshold.bounds

    @property
    def range(self) -> str:
        """For a message: `auc` is from 0 to 1."""
        subject = f"a difference in {self.name} between slices" if self.threshold.cross_slice else self.name
        if math.isinf(self.scale.high):
            return f"{subject} is never under {self.scale.low:g}"
        if math.isinf(self.scale.low):
            return f"{subject} is never over {self.scale.high:g}"
        return f"{subject} is from {self.scale.low:g} to {self.scale.high:g}"

    def problem(self, headline: str, advice: str, edit: Edit | None = None) -> Problem:
        return Problem(
            headline=headline,
            help=f"{advice}: {edit.says}" if edit else advice,
            facts=config_fact(self.threshold.path),
            notes=(self.doubt,) if self.doubt else (),
            severity="warning" if self.doubt else None,
            edits=(edit,) if edit else (),
        )

    def rewriting(self, bounds: Mapping[str, float], direction: Direction | None = None) -> Edit:
        """The edit that gives the threshold these bounds in place of its own, and perhaps another direction."""
        fields: dict[str, float | str] = {}
        if direction := direction or self.threshold.direction:
            fields["direction"] = direction.name
        for name, bound in bounds.items():
            fields[name] = float(f"{bound:.{_DIGITS}g}") or 0.0  # never -0
        words = " and ".join(f"{name}={value}" for name, value in fields.items())
        places = self.threshold.places
        return Edit(f"give {spelled(places[0])} {words}", tuple(Change(place, fields) for place in places))


def list_limits(plan: Plan, models: Models | None) -> list[Limit]:
    """One for each threshold, those that wait for a baseline too."""
    thresholds = (*plan.thresholds, *plan.dormant_thresholds)
    metrics = all_metrics(plan, models)
    limits = []
    for threshold in thresholds:
        scale = _find_scale(threshold, metrics)
        doubt = ""
        if scale is None and models is None:
            scale = scale_of(_KERAS_AFFIXES.sub("", threshold.name))
            doubt = "" if scale == UNKNOWN_SCALE else f"that is, if the model's `{threshold.name}` is Keras's own"
        scale = scale or UNKNOWN_SCALE
        if threshold in plan.dormant_thresholds:
            doubt = "the Evaluator skips this threshold until there is a baseline model"
        limits.append(
            Limit(
                threshold=threshold,
                scale=scale.of_differences() if threshold.cross_slice else scale,
                siblings=tuple(other for other in thresholds if _covers(other, threshold)),
                doubt=doubt,
            )
        )
    return limits


def _find_scale(threshold: Threshold, metrics: Sequence[Metric]) -> Scale | None:
    if metric := threshold.metric_among(metrics):
        return metric.scale
    if threshold.by_name and threshold.name == "loss":  # whatever model is trained
        return as_loss(UNKNOWN_SCALE)
    return None


def _covers(other: Threshold, threshold: Threshold) -> bool:
    """Whether `other` is on the same result, wherever `threshold` is."""
    if other.key != threshold.key or other.cross_slice != threshold.cross_slice:
        return False
    return other.slices in ((), threshold.slices)


def is_percentage(bound: float, scale: Scale) -> bool:
    """Whether the metric can't have this value, but can have a hundredth of it."""
    return bound not in scale and bound / PERCENT in scale
