"""What the scan finds out about slices and queries as wholes. Their values are private, so a row stands for each."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from tfx_dtype_guard.evidence.counts import RecordId, RowCount, merged
from tfx_dtype_guard.evidence.plan import Metric, OutputKey, Plan, Slice, Threshold

TINY_ROWS = 2  # in a slice this small, one row moves a metric by half its range
MAX_AVERAGED_CLASSES = 32  # each costs a table of slices for every batch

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
    ONE_LABEL = auto()  # another than 0 or 1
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
    largest: int  # its rows
    odd: Mapping[Oddity, RowCount] = field(default_factory=dict)  # these count groups, each by its first row

    def __add__(self, other: "GroupCounts") -> "GroupCounts":
        return GroupCounts(
            groups=self.groups + other.groups,
            smallest=min(self.smallest, other.smallest),
            largest=max(self.largest, other.largest),
            odd=merged(self.odd, other.odd),
        )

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
    """Its slices, but for the overall one, which the profiles describe."""
    metrics = plan.metrics_under(threshold)
    if threshold.cross_slice or any(metric.query_key or _counts_examples(metric) for metric in metrics):
        return []
    class_ids: Sequence[int | None] = [threshold.class_id]
    if threshold.class_id is None and metrics and metrics[0].averaged_ids:
        class_ids = metrics[0].averaged_ids[:MAX_AVERAGED_CLASSES]
    specs = [spec for spec in plan.slices_under(threshold) if spec.features]
    return [Grouping(spec, threshold.output_key, i, threshold.weighted) for spec in specs for i in class_ids]


def _counts_examples(metric: Metric) -> bool:
    """That is a real number on any slice."""
    return metric.scale.is_count and metric.scale.direction is None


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
