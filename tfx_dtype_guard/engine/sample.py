"""Cuts the sample to what the models can take at once, and scans it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.graphs.saved_graph import widest_row
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS, Draw, hash_rows
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, Rows
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.scan.batch import Limits, scan_in_turn
from tfx_dtype_guard.scan.result import Records, ScanResult

_SMALL_SAMPLE_ROWS = 64  # a sample may take two batches to reach this
_LAYER_ALLOWANCE = 4  # a layer's tensor is soon freed, so it may be this many times a batch's bytes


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
        return self.cut_to(max(batch_rows, min(_SMALL_SAMPLE_ROWS, 2 * batch_rows)))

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


def fit_batch(extractor: BatchExtractor, rows: Rows) -> int:
    """Rows in a batch, so that its records, its outputs and the model's widest layer stay within the bound."""
    loaded = [model for model in extractor.models.values() if model.loaded is not None]
    row_bytes = [1, *(widest_row(model.path) // _LAYER_ALLOWANCE for model in loaded)]
    if len(rows):
        row_bytes.append(int(rows.sizes.mean()))
    if first_row := extractor.extract_most(rows.first(1)):
        row_bytes.append(first_row.output_bytes)
    return max(1, min(MAX_BATCH_ROWS, MAX_BATCH_BYTES // max(row_bytes)))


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
