"""The edit that takes thresholds off the slices that can't bear them."""

from collections.abc import Collection, Mapping
from typing import Any

from tfx_dtype_guard.evidence.plan import Path, Plan, Slice, Threshold
from tfx_dtype_guard.rules.core.edits import Change, Edit
from tfx_dtype_guard.words import names

_LAST = -1


def confining_edits(plan: Plan, unfit: Mapping[Path, Collection[Slice]]) -> tuple[Edit, ...]:
    """Moves the `threshold` of the metric at each path to `per_slice_thresholds`, on all specs but its unfit ones."""
    thresholds = [threshold for threshold in plan.thresholds if threshold.path in unfit]
    if not all(map(_is_on_every_slice, thresholds)) or any(spec.sql for spec in plan.computed_slices):
        return ()
    changes = []
    for path, specs in unfit.items():
        kept = dict.fromkeys([Slice(), *(spec for spec in plan.computed_slices if spec not in specs)])
        per_slice = (*path, "per_slice_thresholds")
        changes += [
            Change(per_slice, {"slicing_specs": [_as_json(spec) for spec in kept]}, appends=True),
            Change((*per_slice, _LAST, "threshold"), source=(*path, "threshold")),
            Change((*path, "threshold")),
        ]
    if Slice() not in plan.computed_slices:
        changes.append(Change(("slicing_specs",), {}, appends=True))
    metrics = names(dict.fromkeys(threshold.name for threshold in thresholds))
    dropped = names(sorted({str(spec) for specs in unfit.values() for spec in specs}))
    says = f"move the threshold of {metrics} to `per_slice_thresholds`, without the slices of {dropped}"
    return (Edit(says, tuple(changes)),)


def _is_on_every_slice(threshold: Threshold) -> bool:
    return not threshold.slices and not threshold.by_name


def _as_json(spec: Slice) -> dict[str, Any]:
    return {"feature_keys": list(spec.keys), "feature_values": dict(spec.values)}
