"""Cuts the sample to what the models can take at once, and scans it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.evaluator.batch_size import count_fitting_rows, find_usual_length, surely_fits
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS, Draw, hash_rows
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, RowError, Rows, Uneven
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.scan.batch import Limits, scan_in_turn
from tfx_dtype_guard.scan.result import Records, ScanResult

_SMALL_SAMPLE_ROWS = 64  # a sample may take two batches to reach this


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The rows on which all closer looks and trials run, in the order of their hashes."""

    rows: Rows
    counts: np.ndarray  # how many rows of the files each stands for
    is_everything: bool = False  # the files hold no other row
    max_rows: int = SAMPLE_ROWS

    @classmethod
    def of_rows(cls, rows: Rows, *, is_everything: bool) -> "Sample":
        ordered = rows.take(np.argsort(hash_rows(rows), kind="stable"))
        return cls(rows=ordered, counts=np.ones(len(rows), np.int64), is_everything=is_everything)

    @classmethod
    def of_draw(cls, draw: Draw) -> "Sample":
        return cls(rows=draw.rows, counts=draw.counts)

    def cut_for(self, batch_rows: int) -> "Sample":
        """Large rows make small batches, and the sample must fit in memory as they do."""
        at_least = min(_SMALL_SAMPLE_ROWS, 2 * batch_rows)
        return self.cut_to(max(batch_rows, at_least))

    def cut_to(self, rows: int) -> "Sample":
        most = min(self.max_rows, rows)
        is_everything = self.is_everything and len(self.rows) <= most
        return Sample(rows=self.rows.first(most), counts=self.counts[:most], is_everything=is_everything, max_rows=most)

    def joined_by(self, witnesses: Records) -> "Sample":
        """With the witnesses that it lacks, at its end."""
        own = self.rows.by_record_id()
        others = {record_id: witnesses[record_id] for record_id in sorted(witnesses) if record_id not in own}
        counts = np.append(self.counts, np.ones(len(others), np.int64))
        return replace(self, rows=Rows.of(own | others), counts=counts)

    def in_proportion(self, usable: np.ndarray | None = None) -> Rows:
        """The rows that the mask `usable` picks, each repeated by its count, so that they correlate as all rows do."""
        counts = self.counts if usable is None else self.counts * usable
        copies = np.ceil(counts * self.max_rows / max(self.max_rows, counts.sum())).astype(np.int64)
        return self.rows.take(np.repeat(np.arange(len(copies)), copies)[: self.max_rows])


class SampleScan(NamedTuple):
    """What the scan of a sample gave."""

    result: ScanResult
    good_rows: Rows  # that the models accept, and accept at once; in proportion
    batch_rows: int


def count_batch_rows(extractor: BatchExtractor, rows: Rows) -> int:
    """The most rows in a batch of the full scan. Large or long ones make a smaller batch where they come."""
    first_row = extractor.extract_most(rows.first(1))
    output_bytes = first_row.output_bytes if first_row else 0
    most = min(MAX_BATCH_ROWS, count_fitting_rows(extractor.row_cost, length=1))
    return max(1, min(most, MAX_BATCH_BYTES // max(output_bytes, 1)))


def count_sample_rows(extractor: BatchExtractor, rows: Rows) -> int:
    """How many such rows can be one batch, by their bytes and their usual length too."""
    mean_bytes = int(rows.sizes.sum()) // max(len(rows), 1)
    by_bytes = max(1, MAX_BATCH_BYTES // max(mean_bytes, 1))
    by_length = count_fitting_rows(extractor.row_cost, _find_length(extractor, rows))
    return min(count_batch_rows(extractor, rows), by_bytes, by_length)


def _find_length(extractor: BatchExtractor, rows: Rows) -> int:
    """The usual one, where it matters."""
    if surely_fits(extractor.row_cost, rows):
        return 1
    try:
        return find_usual_length(extractor.decoder.decode(rows, wanted=()).measure_lengths())
    except (RowError, Uneven):  # the scan finds the bad rows, and groups the others by their lengths
        return 1


def scan_sample(extractor: BatchExtractor, sample: Sample, batch_rows: int) -> SampleScan:
    """The Evaluator's first batch is one row, so ours is too. The rest go in the order of the files."""
    rows = sample.rows
    record_ids = packed(rows.record_ids)
    rest = 1 + np.argsort(record_ids[1:])
    batches = [batch for batch in (rows.first(1), rows.take(rest)) if len(batch)]
    outcome = scan_in_turn(extractor, batches, Limits.at_start(extractor, batch_rows))

    bad_rows = np.array(list(outcome.bad_rows), np.int64).reshape(-1, 2)
    good_rows = sample.in_proportion(~np.isin(record_ids, packed(bad_rows)))
    if outcome.batch_rows < batch_rows:
        batch_rows = outcome.batch_rows
        good_rows = good_rows.first(batch_rows)
    return SampleScan(outcome.result.with_groups_counted(), good_rows, batch_rows)
