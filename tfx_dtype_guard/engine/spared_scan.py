"""The full scan under `max_predictions`, or of an untrained model: every row's label, and some rows' predictions.

One pass over the files calls no model's body. It draws rows by their hashes, and keeps those that are unusual. The
models are then called on both.
"""

import math
from dataclasses import replace

import numpy as np

from tfx_dtype_guard.engine.sample import Sample
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, Sparing
from tfx_dtype_guard.evaluator.stand_in import StandIn
from tfx_dtype_guard.examples.draw import hash_rows, share_of
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.scan.batch import Limits, scan_in_turn
from tfx_dtype_guard.scan.beam_job import scan_all_files
from tfx_dtype_guard.scan.partial import join_predictions
from tfx_dtype_guard.scan.result import ScanResult

_ROWS_TO_TRY = 8  # for one that the models accept


def find_stand_in(extractor: BatchExtractor, rows: Rows) -> StandIn:
    """From the first of the rows that gets a prediction."""
    batches = (extractor.extract_most(rows.take([row])) for row in range(min(len(rows), _ROWS_TO_TRY)))
    return StandIn.like(next(filter(None, batches), None))


def scan_labels(extractor: BatchExtractor, stand_in: StandIn, batch_rows: int) -> ScanResult:
    return scan_all_files(replace(extractor, sparing=Sparing(stand_in=stand_in), memory=None), batch_rows)


def add_predictions(
    extractor: BatchExtractor, labelled: ScanResult, sample: Sample, of_sample: ScanResult, batch_rows: int
) -> ScanResult:
    """`labelled` is what `scan_labels` gave, and `of_sample` the scan of the sample, with its predictions."""
    extractor = replace(extractor, memory=None)
    request = extractor.request
    wanted = 0 if request.untrained else request.max_predictions or 0  # more would say no more of an untrained model
    total = labelled.scan.rows
    if wanted >= total:
        return scan_all_files(extractor, batch_rows)

    draw = labelled.draw
    if wanted <= len(draw.rows) or draw.counts.sum() == total:
        more = _without(draw.rows.first(wanted), sample.rows)
        drawn = of_sample + _scan(extractor, _in_batches(more, batch_rows), batch_rows)
        predicted = [sample.rows, more]
    else:  # more rows than a draw holds, so the workers read them again
        share = wanted / total
        drawn = scan_all_files(replace(extractor, sparing=Sparing(share=share)), batch_rows)
        predicted = [share_of(labelled.unusual.rows, share)]

    unusual = _without(labelled.unusual.rows, *predicted)
    batches = [*_in_batches(unusual, batch_rows), *_of_each_label_shape(labelled)]
    return join_predictions(labelled, drawn, _scan(extractor, batches, batch_rows))


def _without(rows: Rows, *others: Rows) -> Rows:
    """In the order of their hashes."""
    hashes = hash_rows(rows)
    order = np.argsort(hashes)
    left_out = np.concatenate([hash_rows(each) for each in others])
    return rows.take(order[~np.isin(hashes[order], left_out)])


def _in_batches(rows: Rows, batch_rows: int) -> list[Rows]:
    return rows.split(math.ceil(len(rows) / batch_rows)) if len(rows) else []


def _of_each_label_shape(labelled: ScanResult) -> list[Rows]:
    """Where labels differ in shape, a row of each on its own, which shows whether the predictions differ with them."""
    labels = [output.label for output in labelled.scan.outputs.values() if output.label.is_uneven]
    record_ids = {count.samples[0].record_id for label in labels for count in label.shapes.values()}
    return [Rows.of({record_id: record}) for record_id, record in labelled.records(sorted(record_ids)).items()]


def _scan(extractor: BatchExtractor, batches: list[Rows], batch_rows: int) -> ScanResult:
    return scan_in_turn(extractor, batches, Limits.at_start(extractor, batch_rows)).result
