"""What TFMA's own metric code did with the witnesses: a few rows that show each shape, extreme and fault."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence.plan import Metric


@dataclass(frozen=True, kw_only=True)
class Replay:
    """Which metrics crash, and which results exist."""

    crashes: Mapping[Metric, str] = field(default_factory=dict)  # with the first line of the error
    results: Mapping[str, float | None] = field(default_factory=dict)  # by `Threshold.key`; None: not one number
    not_finite: frozenset[Metric] = frozenset()
