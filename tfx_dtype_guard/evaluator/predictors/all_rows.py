"""For extractors that group rows, and so give a batch other results than they give it in the Evaluator.

They run once, over all rows. Any batch is then answered from those results.
"""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import apache_beam as beam
import numpy as np
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor

from tfx_dtype_guard.evaluator.layouts import Extracts
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import ReadError, Rows
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.request import CheckRequest

ROW_NUMBERS = "dtype_guard_row"  # an extract of our own, which shows what became of each row

_BATCH_ROWS = 1000  # the Evaluator's largest


def groups_rows(pipeline: beam.Pipeline) -> bool:
    finder = _GroupingFinder()
    pipeline.visit(finder)
    return finder.found


class _GroupingFinder(PipelineVisitor):
    """Joins and combines have a GroupByKey inside. So has a reshuffle, which only moves rows."""

    found = False

    def visit_transform(self, transform_node: AppliedPTransform) -> None:
        if isinstance(transform_node.transform, beam.GroupByKey) and "Reshuffle" not in transform_node.full_label:
            self.found = True


def read_all(request: CheckRequest) -> Iterator[Rows]:
    for index in range(len(request.files)):
        with contextlib.suppress(ReadError):  # the scan reports it
            yield from read(request, index, _BATCH_ROWS)


@dataclass(frozen=True)
class ResultsByRow:
    """What the extractors made of each row: as a rule one result, but it may be none or several."""

    results: Mapping[int, Sequence[Extracts]]  # by packed record id

    @classmethod
    def of(cls, results: Sequence[Extracts], numbers: np.ndarray) -> "ResultsByRow":
        """`numbers` are those of all rows. A result that is made of several rows counts as the first one's."""
        by_row = defaultdict(list)
        for position, result in enumerate(results):
            own = result.get(ROW_NUMBERS, numbers[position % len(numbers)])  # an extractor may have dropped it
            by_row[int(np.min(own))].append(result)
        return cls(dict(by_row))

    def of_batch(self, rows: Rows) -> list[Extracts]:
        """Each with its row's position in the batch."""
        numbered = enumerate(packed(rows.record_ids).tolist())
        return [result | {ROW_NUMBERS: row} for row, number in numbered for result in self.results.get(number, ())]
