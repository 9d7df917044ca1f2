"""Loads the models, and glances at the first rows, to choose how the sample is drawn.

The first rows of real data are of one class, day or source. So they only save time: the report doesn't rest on them.
"""

import posixpath
from dataclasses import dataclass, replace

from tfx_dtype_guard.engine.collect import Inspection, basic_evidence, first_look, witness_rows
from tfx_dtype_guard.engine.sample import Sample, count_batch_rows, scan_sample
from tfx_dtype_guard.engine.spared_scan import find_stand_in, scan_labels
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, make_extractor
from tfx_dtype_guard.evaluator.models import load_models
from tfx_dtype_guard.evaluator.replay import replay
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.plan import Plan
from tfx_dtype_guard.examples.arrow import KindsByFolder, infer_kinds
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS, draw_by_reading
from tfx_dtype_guard.examples.parse import Kinds
from tfx_dtype_guard.examples.read import head
from tfx_dtype_guard.examples.rows import MAX_BATCH_BYTES
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.scan.beam_job import scan_all_files

# A folder whose types are not known is decoded more slowly, so a few rows of each are read first.
_ROWS_OF_OTHER_FOLDERS = 100
_MAX_OTHER_FOLDERS = 64
_FIRST_ROWS = 128  # that the models are called on; an error that is rarer is left to the full scan
_SPARING_FIRST_ROWS = 4  # these predictions are not counted, so a model that is to be spared gets few


@dataclass(frozen=True, kw_only=True)
class Glance:
    """The loaded models, and the first rows."""

    extractor: BatchExtractor
    first_rows: Sample
    batch_rows: int
    evidence: Evidence | None  # what those rows show; None where they are all that there is, and so the sample

    def look_at_all_rows(self) -> Inspection:
        return first_look(self.extractor, self.first_rows)

    def look_after_reading(self) -> Inspection:
        """Draws the sample in a pass that calls no model."""
        sample = Sample.of_draw(draw_by_reading(self.extractor.request, self.batch_rows))
        return first_look(self._extractor_for(sample), sample)

    def look_after_scanning(self) -> Inspection:
        """Draws the sample in the full scan, which saves reading the files twice."""
        stand_in = find_stand_in(self.extractor, self.first_rows.rows) if self.extractor.spares_models else None
        if stand_in:
            full_scan = scan_labels(self.extractor, stand_in, self.batch_rows)
        else:
            full_scan = scan_all_files(self.extractor, self.batch_rows)
        sample = Sample.of_draw(full_scan.draw)
        extractor = self._extractor_for(sample)
        # Where the first rows have the rarer of two types, that scan has failed on most rows, and must be run again.
        is_sound = extractor.decoder.agrees_with(self.extractor.decoder)
        if is_sound and stand_in:  # the first rows must not decide what the labels are held to, or what a row lacks
            has_same_shapes = stand_in.shapes == find_stand_in(extractor, sample.rows).shapes
            is_sound = has_same_shapes and extractor.raw_features == self.extractor.raw_features
        return first_look(extractor, sample, full_scan if is_sound else None)

    def _extractor_for(self, sample: Sample) -> BatchExtractor:
        return self.extractor.with_kinds(infer_kinds(self.extractor.request, sample.rows))


def take_glance(request: CheckRequest, plan: Plan) -> Glance:
    rows, is_everything = head(request, SAMPLE_ROWS)
    fits_sample = len(rows) <= SAMPLE_ROWS and rows.sizes.sum() <= MAX_BATCH_BYTES
    first_rows = Sample.of_rows(rows, is_everything=bool(is_everything and fits_sample))
    kinds = infer_kinds(request, first_rows.rows)
    kinds = {**kinds, **_kinds_of_other_folders(request, kinds)}
    extractor = make_extractor(request, plan, load_models(request), kinds)
    if first_rows.is_everything:
        return Glance(extractor=extractor, first_rows=first_rows, batch_rows=len(rows), evidence=None)

    batch_rows = count_batch_rows(extractor, first_rows.rows)
    first_rows = first_rows.cut_to(_SPARING_FIRST_ROWS if extractor.spares_models else _FIRST_ROWS)
    scan = scan_sample(extractor, first_rows, batch_rows)
    batch = extractor.extract_most(scan.good_rows.first(1))
    witnesses = witness_rows(first_rows, scan.result)
    evidence = replace(
        basic_evidence(extractor, first_rows, scan.result, batch),
        replay=replay(extractor, witnesses, witnesses.first(0), {}, batch_rows=scan.batch_rows, total_rows=None),
    )
    return Glance(extractor=extractor, first_rows=first_rows, batch_rows=scan.batch_rows, evidence=evidence)


def _kinds_of_other_folders(request: CheckRequest, known: KindsByFolder) -> KindsByFolder:
    others: dict[str, list[str]] = {}
    for path in request.files:
        if posixpath.dirname(path) not in known:
            others.setdefault(posixpath.dirname(path), []).append(path)
    kinds: dict[str, Kinds] = {}
    for paths in list(others.values())[:_MAX_OTHER_FOLDERS]:
        of_folder = replace(request, files=tuple(paths))
        rows, _ = head(of_folder, _ROWS_OF_OTHER_FOLDERS)
        kinds.update(infer_kinds(of_folder, rows))
    return kinds
