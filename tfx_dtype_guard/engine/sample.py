"""Draws the sample, finds how many rows the models can take at once, and scans it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.diagnose.export.saved_graph import widest_row
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evidence.counts import RecordId
from tfx_dtype_guard.examples.arrow import KindsByFolder, infer_kinds
from tfx_dtype_guard.examples.read import head
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, Rows
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan.batch import Limits, scan_in_turn
from tfx_dtype_guard.scan.result import Records, ScanResult

SAMPLE_ROWS = 1000  # enough for a correlation, and quick to call any function on
_SMALL_SAMPLE_ROWS = 64  # a sample may take two batches to reach this
_LAYER_ALLOWANCE = 4  # a layer's tensor is soon freed, so it may be this many times a batch's bytes


@dataclass(frozen=True, kw_only=True)
class Sample:
    """The rows on which all closer looks and trials run."""

    rows: Rows
    is_everything: bool  # the files hold no other row
    kinds: KindsByFolder  # the type of each feature that these rows have

    def cut_for(self, batch_rows: int) -> "Sample":
        """Large rows make small batches, and the sample must fit in memory as they do."""
        most = max(batch_rows, min(_SMALL_SAMPLE_ROWS, 2 * batch_rows))
        if len(self.rows) <= most:
            return self
        return replace(self, rows=self.rows.first(most), is_everything=False)

    def joined_by(self, witnesses: Records, first: int | None = None) -> Rows:
        """The sample's rows, or its `first` few, and the witnesses, in the order of the files."""
        own = self.rows if first is None else self.rows.first(first)
        records = {**own.by_record_id(), **witnesses}
        return Rows.of({record_id: records[record_id] for record_id in sorted(records)})


class SampleScan(NamedTuple):
    """What the scan of a sample gave."""

    result: ScanResult
    good_rows: Rows  # that the models accept, and accept at once
    batch_rows: int


def draw_sample(request: CheckRequest) -> Sample:
    rows, is_everything = head(request, SAMPLE_ROWS)
    return Sample(rows=rows, is_everything=is_everything, kinds=infer_kinds(request, rows))


def fit_batch(extractor: BatchExtractor, rows: Rows) -> int:
    """Rows in a batch, so that its records, its outputs and the model's widest layer stay within the bound."""
    loaded = [model for model in extractor.models.values() if model.loaded is not None]
    row_bytes = [1, *(widest_row(model.path) // _LAYER_ALLOWANCE for model in loaded)]
    if len(rows):
        row_bytes.append(int(rows.sizes.mean()))
    if first_row := extractor.extract_most(rows.first(1)):
        row_bytes.append(first_row.output_bytes)
    return max(1, min(MAX_BATCH_ROWS, MAX_BATCH_BYTES // max(row_bytes)))


def scan_sample(extractor: BatchExtractor, rows: Rows, batch_rows: int) -> SampleScan:
    """The Evaluator's first batch is one row, so ours is too."""
    first, rest = np.split(np.arange(len(rows)), [1])
    batches = [rows.take(positions) for positions in (first, rest) if len(positions)]
    scanned = scan_in_turn(extractor, batches, Limits.at_start(extractor, batch_rows))

    record_ids = map(RecordId._make, rows.record_ids.tolist())
    good = [position for position, record_id in enumerate(record_ids) if record_id not in scanned.bad_rows]
    if scanned.batch_rows < batch_rows:
        batch_rows = scanned.batch_rows
        good = good[:batch_rows]
    return SampleScan(scanned.result, rows.take(good), batch_rows)
