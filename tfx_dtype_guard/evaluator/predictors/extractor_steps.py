"""The user's extractors, as a Beam pipeline that hands back what the metrics would get."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.pipeline import AppliedPTransform, PipelineVisitor
from apache_beam.transforms.userstate import is_stateful_dofn
from apache_beam.utils.shared import Shared
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors import slice_key_extractor, unbatch_extractor
from tensorflow_model_analysis.extractors.extractor import Extractor

from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evaluator.layouts import Extracts
from tfx_dtype_guard.trouble import user_code

ROW_NUMBERS = "dtype_guard_row"  # an extract of our own: each row's position among the rows of a run

_UNBATCH = unbatch_extractor.UNBATCH_EXTRACTOR_STAGE_NAME
_SLICE = slice_key_extractor.SLICE_KEY_EXTRACTOR_STAGE_NAME
_UNWANTED = (constants.SLICE_KEY_TYPES_KEY, constants.ARROW_RECORD_BATCH_KEY)


@dataclass(frozen=True)
class Steps:
    """TFMA's metrics get the output of the step that slices. With no such step they get nothing."""

    for_metrics: Sequence[Extractor]  # without the steps that unbatch and slice: we count slices on whole batches
    others: Sequence[Extractor]  # these run only to show their crashes
    give_batches: bool = False
    reach_metrics: bool = True

    @classmethod
    def of(cls, extractors: Sequence[Extractor]) -> "Steps":
        names = [extractor.stage_name for extractor in extractors]
        if _SLICE not in names:
            return cls((), extractors, reach_metrics=False)
        end = names.index(_SLICE)
        is_last = end == len(names) - 1
        give_batches = names[end - 1 : end] == [_UNBATCH]
        if give_batches:
            end -= 1
        return cls(extractors[:end], () if is_last else extractors[end:], give_batches=give_batches)

    @cached_property
    def need_all_rows(self) -> bool:
        """Whether a row's result can depend on other rows."""
        finder = _JoinFinder()
        with user_code(sees_features=True):
            self._build([{}], Shared()).visit(finder)
        return finder.found

    def run(self, batches: Sequence[pa.RecordBatch]) -> list[Extracts]:
        starts = []
        first_row = 0
        for batch in batches:
            numbers = first_row + np.arange(batch.num_rows)
            starts.append({constants.ARROW_RECORD_BATCH_KEY: batch, ROW_NUMBERS: numbers})
            first_row += batch.num_rows
        handle = Shared()
        results = handle.acquire(_Results)
        try:
            with user_code(sees_features=True):
                self._build(starts, handle).run().wait_until_finish()
            return list(results)
        finally:
            results.clear()  # Beam keeps the last shared object alive

    def _build(self, starts: list[Extracts], results: Shared) -> beam.Pipeline:
        pipeline = beam_runner.pipeline(())
        extracts = _apply(self.for_metrics, pipeline | beam.Create(starts, reshuffle=False))
        if self.reach_metrics:
            _ = extracts | beam.Map(_keep, results)
        _apply(self.others, extracts)
        return pipeline


def _apply(extractors: Sequence[Extractor], extracts: beam.PCollection) -> beam.PCollection:
    for extractor in extractors:
        extracts |= extractor.stage_name >> extractor.ptransform
    return extracts


class _Results(list[Extracts]):
    """Beam copies what a transform refers to, unless it is behind a shared handle. A plain list can't be."""


def _keep(extracts: Extracts, results: Shared) -> None:
    wanted = {key: value for key, value in extracts.items() if key not in _UNWANTED}
    results.acquire(_Results).append(wanted)


class _JoinFinder(PipelineVisitor):
    """Beam has three ways to bring rows together: a GroupByKey, a side input, and state."""

    found = False

    def visit_transform(self, transform_node: AppliedPTransform) -> None:
        transform = transform_node.transform
        if isinstance(transform, beam.GroupByKey):
            self.found |= "Reshuffle" not in transform_node.full_label  # that only moves rows
        elif isinstance(transform, beam.ParDo):
            self.found |= bool(transform_node.side_inputs) or is_stateful_dofn(transform.dofn)
