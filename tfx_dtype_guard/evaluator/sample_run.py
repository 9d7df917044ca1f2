"""Judges metrics on the whole sample, laid out in the batches that the Evaluator would give them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tfx_dtype_guard.evaluator.crashes import arose_in_adding, arose_in_merging
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.metric_rows import Row, as_one_query, group_queries, slices_by_key
from tfx_dtype_guard.evaluator.metric_stage import Bundles, Entry, Outcome, crash_of, run_together
from tfx_dtype_guard.evidence.plan import Slice
from tfx_dtype_guard.evidence.requirements import CRASHES_ONLY
from tfx_dtype_guard.redact.reading import find_root_cause
from tfx_dtype_guard.tfma_private import KERAS_BATCH_ROWS

_MAX_REPEATED_ROWS = 100_000  # more than any top k asks for, and quick to merge
_LONG_QUERY_ROWS = 256  # more than a ranking metric looks at
_MISTAKES_IN_CODE = (TypeError, AttributeError, NameError, ImportError)  # more rows would not mend these


@dataclass(frozen=True, kw_only=True)
class SampleRun:
    """The metrics of one query key, or of none, with the sample's rows. TFMA evaluates each such group apart."""

    extractor: BatchExtractor
    entries: Sequence[Entry]  # all of the group, since each decides which inputs the others get
    rows: Sequence[Row]
    is_everything: bool
    total_rows: int | None  # that reach the metrics in the Evaluator, where that is known

    def run(self, entries: Sequence[Entry]) -> Outcome:
        try:
            slices = self._slices
        except Exception as error:  # TFMA can't make these rows a query either
            return crash_of(error)
        outcome = run_together(self.extractor, entries, slices, beside=self.entries)
        if outcome.error is None or arose_in_adding(outcome.error) or self._repeats == 1:
            return outcome
        # A result, such as the precision of the top 5,000, may need more rows than the sample has.
        return run_together(self.extractor, entries, slices, beside=self.entries, repeats=self._repeats)

    def proves(self, entry: Entry, error: Exception) -> bool:
        """Whether the Evaluator would crash too. A metric that we don't know may need the rows that a sample lacks."""
        if entry.is_classified or isinstance(find_root_cause(error), _MISTAKES_IN_CODE):
            return True
        if self.is_everything and not self.extractor.request.untrained:  # a result may need predictions that are right
            return True
        if not (arose_in_adding(error) or arose_in_merging(error)):
            return False
        return not entry.query_key or self.is_everything or self._long_query_crashes_alike(entry, error)

    def _long_query_crashes_alike(self, entry: Entry, error: Exception) -> bool:
        try:
            query = as_one_query(self.rows[:_LONG_QUERY_ROWS])
        except Exception:  # rows of different queries need not fit together
            return False
        again = run_together(self.extractor, [entry], [[[query]]], beside=self.entries).error
        return again is not None and str(find_root_cause(again)) == str(find_root_cause(error))

    @cached_property
    def _slices(self) -> list[Bundles]:
        query_key = self.entries[0].query_key
        if query_key and self.is_everything:
            return [self._bundles(group_queries(self.rows, query_key, min_rows=1))]
        if query_key:
            top_k = max((k for entry in self.entries for k in entry.metrics[0].top_k), default=1)
            return [self._bundles(group_queries(self.rows, query_key, min_rows=top_k))]
        if self.is_everything:
            return [self._bundles(rows) for rows in slices_by_key(self.rows, self.extractor.config).values()]
        return [self._bundles(self._lengthened_rows())]

    def _lengthened_rows(self) -> Sequence[Row]:
        """Repeats rows until the last batch of a Keras metric is as long as in the Evaluator."""
        metrics = [metric for entry in self.entries for metric in entry.metrics]
        if all(metric.requirements or metric.class_name in CRASHES_ONLY for metric in metrics):
            return self.rows  # no stock metric depends on the size of its batches

        has_overall_slice = Slice() in self.extractor.plan.computed_slices
        total = self.total_rows if self.total_rows and has_overall_slice else KERAS_BATCH_ROWS
        full_batches, last_batch = divmod(total, KERAS_BATCH_ROWS)
        needed_batches = math.ceil((len(self.rows) - last_batch) / KERAS_BATCH_ROWS)
        length = max(needed_batches, min(full_batches, 1)) * KERAS_BATCH_ROWS + last_batch
        return list(itertools.islice(itertools.cycle(self.rows), length))

    def _bundles(self, rows: Sequence[Row]) -> Bundles:
        """One file, or one batch, is one worker's. Otherwise a second worker gets the last batch."""
        start_of_last = (len(rows) - 1) // KERAS_BATCH_ROWS * KERAS_BATCH_ROWS
        if len(self.extractor.request.files) == 1 or not start_of_last:
            return [rows]
        return [rows[:start_of_last], rows[start_of_last:]]

    @property
    def _repeats(self) -> int:
        """How many times the sample goes into the data."""
        if self.is_everything:
            return 1
        total = min(self.total_rows or _MAX_REPEATED_ROWS, _MAX_REPEATED_ROWS)
        return math.ceil(total / len(self.rows))
