"""What the scan finds out about slices and queries as wholes. Their values are private, so a row stands for each."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import RecordId, RowCount
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Plan, Slice

_ONE_WEIGHT_A_QUERY = ("NDCG", "MinLabelPosition", "QueryStatistics")
_DIVIDE_BY_WEIGHTS = ("ExactMatch",)


class Grouping(NamedTuple):
    """One way to put rows into groups."""

    by: Slice | str  # a slicing spec, or a query key
    weights_of: OutputKey | None = None  # where the groups' weights are compared, and not only their sizes


class Smallest(NamedTuple):
    """The group with the fewest rows."""

    rows: int
    record_id: RecordId  # of its first row


@dataclass(frozen=True)
class GroupCounts:
    """Counts over whole groups. They add up only where no group is in both."""

    smallest: Smallest
    unevenly_weighted: RowCount = field(default_factory=RowCount)  # groups, each by its first row
    weightless: RowCount = field(default_factory=RowCount)  # likewise: those whose weights are all 0

    def __add__(self, other: "GroupCounts") -> "GroupCounts":
        return GroupCounts(
            smallest=min(self.smallest, other.smallest),
            unevenly_weighted=self.unevenly_weighted + other.unevenly_weighted,
            weightless=self.weightless + other.weightless,
        )


def groupings(plan: Plan) -> list[Grouping]:
    """Those that some rule will ask about. With none, the Beam job needs no shuffle."""
    wanted = []
    if plan.min_slice_size > 1 and plan.thresholds:
        wanted += [Grouping(spec) for spec in plan.computed_slices]
    for metric in plan.metrics:
        if metric.query_key and metric.top_k:
            wanted.append(Grouping(metric.query_key))
        if needs_one_weight_a_query(metric):
            wanted.append(Grouping(metric.query_key, metric.output_key))
        if divides_by_weights(metric):
            wanted += [Grouping(spec, metric.output_key) for spec in plan.computed_slices if spec.features]
    return list(dict.fromkeys(wanted))


def needs_one_weight_a_query(metric: Metric) -> bool:
    return metric.weighted and bool(metric.query_key) and metric.class_name in _ONE_WEIGHT_A_QUERY


def divides_by_weights(metric: Metric) -> bool:
    """Whether it crashes on a slice whose weights sum to 0. TFMA's other metrics give NaN or 0."""
    return metric.weighted and metric.class_name in _DIVIDE_BY_WEIGHTS
