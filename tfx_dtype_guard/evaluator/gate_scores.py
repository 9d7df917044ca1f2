"""Scores rows with the metrics that have a threshold, and asks TFMA's validator whether they would be blessed."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tensorflow_model_analysis.evaluators.metrics_validator import validate_metrics
from tensorflow_model_analysis.metrics.metric_types import MetricKey

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.gate_rows import with_predictions
from tfx_dtype_guard.evaluator.metric_rows import Row, group_queries, slices_by_key
from tfx_dtype_guard.evaluator.metric_stage import Bundles, Entry, Results, as_number, crash_of, run_apart
from tfx_dtype_guard.evaluator.metrics_specs import result_key
from tfx_dtype_guard.evidence.chance import MIN_TELLING_ROWS
from tfx_dtype_guard.evidence.gate import GateScores

_MAX_SLICES = 100  # each costs milliseconds in each run
_OVERALL = ()  # TFMA's key of the slice that has every row

Numbers = dict[MetricKey, float]


class MetricCrash(Exception):
    """A metric can't take these predictions. That says nothing of the Evaluator, which never gets them."""


class Validation(NamedTuple):
    """What the Evaluator would make of some predictions."""

    scores: GateScores
    blessed: bool


@dataclass(frozen=True, kw_only=True)
class Scorer:
    """Each method takes one prediction for each row, in place of the candidate model's own."""

    extractor: BatchExtractor
    entries: Sequence[Entry]
    rows: Sequence[Row]
    copies: Sequence[int]  # how often each row counts
    total_rows: float  # in the data
    has_all_rows: bool

    @property
    def can_validate(self) -> bool:
        """Whether these rows have a slice for every threshold."""
        thresholds = self.extractor.plan.thresholds
        if not 0 < len(self._slices) <= _MAX_SLICES or any(threshold.cross_slice for threshold in thresholds):
            return False
        at_hand = {frozenset(feature for feature, _ in key) for key in self._slices}
        return all(frozenset(spec.features) in at_hand for threshold in thresholds for spec in threshold.slices)

    def score(self, predictions: Sequence[Any]) -> GateScores:
        return _by_threshold_key(self._compute(predictions, {})[_OVERALL])

    def validate(self, predictions: Sequence[Any]) -> Validation:
        numbers = self._compute(predictions, self._slices)
        config = self.extractor.config
        results = (validate_metrics((key, self._with_changes(numbers[key])), config) for key in self._slices)
        return Validation(_by_threshold_key(numbers[_OVERALL]), all(result.validation_ok for result in results))

    @cached_property
    def _slices(self) -> dict[Any, Sequence[int]]:
        """The positions of each slice's rows."""
        positions = {id(row): position for position, row in enumerate(self.rows)}
        return {
            key: [positions[id(row)] for row in rows]
            for key, rows in slices_by_key(self.rows, self.extractor.config).items()
            if self.has_all_rows or len(rows) >= MIN_TELLING_ROWS
        }

    def _with_changes(self, numbers: Numbers) -> Numbers:
        baselines = [model.name for model in self.extractor.plan.models if model.role == "baseline"]
        changes = {
            key.make_diff_key(): number - numbers[key.make_baseline_key(baseline)]
            for baseline in baselines
            for key, number in numbers.items()
            if key.make_baseline_key(baseline) in numbers
        }
        return changes | numbers

    def _compute(self, predictions: Sequence[Any], slices: Mapping[Any, Sequence[int]]) -> dict[Any, Numbers]:
        """For all rows together, and for each of the slices."""
        rows = with_predictions(self.rows, self.extractor.plan.candidate.name, predictions)
        groups = {key: self._bundle(rows, positions) for key, positions in slices.items()}
        groups[_OVERALL] = self._bundle(rows, range(len(rows)))
        computed: dict[Any, Numbers] = {key: {} for key in groups}
        for query_key in {entry.query_key for entry in self.entries}:
            for key, results in zip(groups, self._run(list(groups.values()), query_key), strict=True):
                computed[key] |= self._as_numbers(results)
        return computed

    def _bundle(self, rows: Sequence[Row], positions: Iterable[int]) -> Bundles:
        """Rows that count several times make one bundle, which is there that often."""
        by_copies = defaultdict(list)
        for position in positions:
            by_copies[self.copies[position]].append(rows[position])
        return [bundle for copies, bundle in by_copies.items() for _ in range(copies)]

    def _run(self, groups: Sequence[Bundles], query_key: str) -> list[Results]:
        entries = [entry for entry in self.entries if entry.query_key == query_key]
        try:
            if query_key:
                groups = [[group_queries(rows, query_key, min_rows=1) for rows in bundles] for bundles in groups]
            return run_apart(self.extractor, entries, groups, beside=entries)
        except Exception as error:  # a metric can raise anything
            raise MetricCrash from crash_of(error).error

    def _as_numbers(self, results: Results) -> Numbers:
        """The results that are numbers. Counts are scaled up to all rows."""
        counts = {metric.name for entry in self.entries for metric in entry.metrics if metric.scale.is_count}
        numbers = {}
        for key, result in results.items():
            if (number := as_number(result)) is not None:
                numbers[key] = number * self.total_rows / sum(self.copies) if key.name in counts else number
        return numbers


def _by_threshold_key(numbers: Numbers) -> GateScores:
    of_changes = {result_key(key.make_diff_key()): number for key, number in numbers.items()}
    return of_changes | {result_key(key): number for key, number in numbers.items()}
