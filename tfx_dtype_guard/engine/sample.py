"""Draws the sample, and finds how many rows the models can take at once."""

from dataclasses import dataclass

from tfx_dtype_guard.diagnose.export.saved_graph import widest_row
from tfx_dtype_guard.diagnose.sample_outputs import extract_most
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.examples.read import head
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES, MAX_BATCH_ROWS, Rows
from tfx_dtype_guard.request import CheckRequest

SAMPLE_ROWS = 1000  # enough for a correlation, and quick to call any function on
_SMALL_SAMPLE_ROWS = 64  # a sample may take two batches to reach this
_LAYER_ALLOWANCE = 4  # a layer's tensor is soon freed, so it may be this many times a batch's bytes


@dataclass(frozen=True)
class Sample:
    """The rows on which all closer looks and trials run."""

    rows: Rows
    is_everything: bool  # the files hold no other row

    def cut_for(self, batch_rows: int) -> "Sample":
        """Large rows make small batches, and the sample must fit in memory as they do."""
        most = max(batch_rows, min(_SMALL_SAMPLE_ROWS, 2 * batch_rows))
        return self if len(self.rows) <= most else Sample(self.rows.first(most), is_everything=False)


def draw_sample(request: CheckRequest) -> Sample:
    rows, is_everything = head(request, SAMPLE_ROWS)
    return Sample(rows, is_everything)


def fit_batch(extractor: BatchExtractor, rows: Rows) -> int:
    """Rows in a batch, so that its records, its outputs and the model's widest layer stay within the bound."""
    loaded = [model for model in extractor.models.values() if model.loaded is not None]
    row_bytes = [1, *(widest_row(model.path) // _LAYER_ALLOWANCE for model in loaded)]
    if len(rows):
        row_bytes.append(int(rows.sizes.mean()))
    if first_row := extract_most(extractor, rows.first(1)):
        row_bytes.append(first_row.output_bytes)
    return max(1, min(MAX_BATCH_ROWS, MAX_BATCH_BYTES // max(row_bytes)))
