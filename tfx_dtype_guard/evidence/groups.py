"""What the scan finds out about slices and queries as wholes. Their values are private, so a row stands for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import RecordId, RowCount, merged
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Plan, Slice, Threshold

TINY_ROWS = 2  # in a slice this small, one row moves a metric by half its range

_ONE_WEIGHT_A_QUERY = ("NDCG", "MinLabelPosition", "QueryStatistics")
_READ_THE_ORDER = ("NDCG", "MinLabelPosition")
_DIVIDE_BY_WEIGHTS = ("ExactMatch",)


class Grouping(NamedTuple):
    """One way to put rows into groups."""

    by: Slice | str  # a slicing spec, or a query key
    output: OutputKey | None = None  # where the groups' labels and weights are compared, and not only their sizes
    class_id: int | None = None  # the class that counts as positive, where there are several
    weighted: bool = True


class Oddity(Enum):
    """What can set a group apart."""

    ONE_ROW = auto()
    TINY = auto()
    NO_POSITIVES = auto()  # among the labels that have a weight
    NO_NEGATIVES = auto()
    WEIGHTLESS = auto()
    UNEVEN_WEIGHTS = auto()


class Smallest(NamedTuple):
    """The group with the fewest rows."""

    rows: int
    record_id: RecordId  # of its first row


@dataclass(frozen=True)
class GroupCounts:
    """Counts over whole groups. They add up only where no group is in both."""

    groups: int
    smallest: Smallest
    odd: Mapping[Oddity, RowCount] = field(default_factory=dict)  # these count groups, each by its first row

    def __add__(self, other: "GroupCounts") -> "GroupCounts":
        return GroupCounts(self.groups + other.groups, min(self.smallest, other.smallest), merged(self.odd, other.odd))

    def __getitem__(self, oddity: Oddity) -> RowCount:
        return self.odd.get(oddity, RowCount())


def groupings(plan: Plan) -> list[Grouping]:
    """Those that some rule will ask about. With none, the Beam job needs no shuffle."""
    wanted = []
    if plan.min_slice_size > 1 and plan.thresholds:
        wanted += [Grouping(spec) for spec in plan.computed_slices]
    for threshold in plan.thresholds:
        wanted += groupings_of_threshold(threshold, plan)
    for metric in plan.metrics:
        if metric.query_key and (metric.top_k or ranks_a_query(metric)):
            wanted.append(Grouping(metric.query_key))
        if needs_one_weight_a_query(metric):
            wanted.append(Grouping(metric.query_key, metric.output_key))
        if divides_by_weights(metric) or metric.requirements is None:
            wanted += groupings_of_metric(metric, plan)
    return list(dict.fromkeys(wanted))


def groupings_of_threshold(threshold: Threshold, plan: Plan) -> list[Grouping]:
    """Its slices, but for the overall one, which the profiles describe. A count is a real number on any slice."""
    metrics = [metric for metric in plan.metrics if threshold.applies_to(metric)]
    if threshold.cross_slice or any(metric.query_key or metric.scale.is_count for metric in metrics):
        return []
    specs = [spec for spec in plan.slices_under(threshold) if spec.features]
    return [Grouping(spec, threshold.output_key, threshold.class_id, threshold.weighted) for spec in specs]


def groupings_of_metric(metric: Metric, plan: Plan) -> Iterator[Grouping]:
    """The slices on which it could crash: as its labels see them, and as its weights do."""
    for spec in plan.computed_slices:
        if spec.features and not metric.query_key:
            yield Grouping(spec, metric.output_key, weighted=False)
            if metric.weighted:
                yield Grouping(spec, metric.output_key)


def ranks_a_query(metric: Metric) -> bool:
    """Whether it is known to judge the order of a query's rows."""
    is_known = metric.requirements is not None
    return bool(metric.query_key) and is_known and bool(metric.top_k or metric.class_name in _READ_THE_ORDER)


def needs_one_weight_a_query(metric: Metric) -> bool:
    return metric.weighted and bool(metric.query_key) and metric.class_name in _ONE_WEIGHT_A_QUERY


def divides_by_weights(metric: Metric) -> bool:
    """Whether it crashes on a slice whose weights sum to 0. TFMA's other metrics give NaN or 0."""
    return metric.weighted and metric.class_name in _DIVIDE_BY_WEIGHTS
