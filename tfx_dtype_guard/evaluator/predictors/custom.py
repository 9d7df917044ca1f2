"""Predictions, labels and all else from the `custom_extractors` of the Evaluator's module."""

import contextlib
import threading
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple

import apache_beam as beam
import numpy as np
import pyarrow as pa
import tensorflow_model_analysis as tfma
from apache_beam.utils.shared import Shared
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors import slice_key_extractor, unbatch_extractor
from tensorflow_model_analysis.extractors.extractor import Extractor
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tfx_bsl.tfxio import record_based_tfxio, tensor_adapter

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator import beam_runner, layouts
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.known_names import list_known_names
from tfx_dtype_guard.evaluator.layouts import Extracts
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.all_rows import ROW_NUMBERS, ResultsByRow, groups_rows, read_all
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.trouble import UserCodeError, user_code

CUSTOM_EXTRACTORS = "custom_extractors"  # stands for a function's name in findings
_UNBATCH = unbatch_extractor.UNBATCH_EXTRACTOR_STAGE_NAME
_SLICING = (_UNBATCH, slice_key_extractor.SLICE_KEY_EXTRACTOR_STAGE_NAME)
_SCORED = (constants.LABELS_KEY, constants.PREDICTIONS_KEY)
_SLICED = (constants.FEATURES_KEY, constants.TRANSFORMED_FEATURES_KEY)
_UNWANTED = (constants.SLICE_KEY_TYPES_KEY, constants.ARROW_RECORD_BATCH_KEY)


class _Steps(NamedTuple):
    """The user's extractors, without the last ones that only unbatch and slice."""

    extractors: list[Extractor]
    give_batches: bool
    group_rows: bool


class CustomExtractorsPredictor(Predictor):
    """Extractors are Beam transforms, so each batch gets a small pipeline in this process."""

    replaces_all_steps = True

    def __init__(
        self,
        request: CheckRequest,
        make_extractors: Callable[..., Iterable[Extractor]],
        config: EvalConfig,
        models: Mapping[str, Model],
        decoder: Decoder,
    ) -> None:
        self._request = request
        self._make_extractors = make_extractors
        self._config = config
        self._shared_models = [model.shared for model in models.values() if model.shared]
        self._decoder = decoder
        self._known_names = list_known_names(config, models.values(), decoder)
        self._results = Shared()
        self._lock = threading.Lock()  # the user's code need not be safe in threads
        self._steps: _Steps | None = None  # made once, as the Evaluator does, but from a batch's schema
        self._of_all_rows: ResultsByRow | UserCodeError | None = None  # where the steps group rows

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        rows = batch.rows
        record_batch = self._decode(rows)
        try:
            with self._lock:
                if self._steps is None:
                    self._steps = self._make(record_batch.schema)
                if self._steps.group_rows:
                    return _as_rows(rows, self._run_on_all_rows(self._steps).of_batch(rows), self._config)
                results = self._run(self._steps.extractors, [_start(record_batch, np.arange(len(rows)))])
            return _as_batch(rows, results, self._steps.give_batches, self._config)
        except UserCodeError as failed:
            words = without_data(failed.error, self._known_names)
            kind = FailureKind.RAISES_ON_GROUPS if failed is self._of_all_rows else FailureKind.RAISES
            raise RowError(RowFailure(kind, words, function=CUSTOM_EXTRACTORS)) from None

    def _run_on_all_rows(self, steps: _Steps) -> ResultsByRow:
        """Only once. An error is every row's, since no smaller run can locate it."""
        if self._of_all_rows is None:
            starts = []
            for rows in read_all(self._request):
                with contextlib.suppress(RowError):  # the scan reports it
                    starts.append(_start(self._decode(rows), packed(rows.record_ids)))
            try:
                results = _unbatched(self._run(steps.extractors, starts), steps.give_batches)
                self._of_all_rows = ResultsByRow.of(results, np.hstack([start[ROW_NUMBERS] for start in starts]))
            except UserCodeError as failed:
                self._of_all_rows = failed
        if isinstance(self._of_all_rows, UserCodeError):
            raise self._of_all_rows.with_traceback(None)
        return self._of_all_rows

    def _decode(self, rows: Rows) -> pa.RecordBatch:
        record_batch = self._decoder.arrow(rows)
        if rows.records is None:
            return record_batch
        records = rows.records.numpy().tolist()
        return record_based_tfxio.AppendRawRecordColumn(record_batch, constants.ARROW_INPUT_COLUMN, records)

    def _make(self, schema: pa.Schema) -> _Steps:
        representations = self._decoder.representations
        adapter_config = tensor_adapter.TensorAdapterConfig(schema, representations) if representations else None
        models = self._shared_models
        arguments = {
            "eval_shared_model": models[0] if len(models) == 1 else models,
            "eval_config": self._config,
            "tensor_adapter_config": adapter_config,
        }
        with user_code():
            # TFMA takes its own where it is given none.
            extractors = list(self._make_extractors(**arguments) or tfma.default_extractors(**arguments))
            names = [extractor.stage_name for extractor in extractors]
        kept = len(names)
        while kept and names[kept - 1] in _SLICING:  # we count slices ourselves, on whole batches
            kept -= 1
        with user_code(sees_features=True):
            group_rows = groups_rows(self._build(extractors[:kept], [{}]))
        return _Steps(extractors[:kept], give_batches=_UNBATCH in names[kept:], group_rows=group_rows)

    def _build(self, extractors: list[Extractor], starts: list[Extracts]) -> beam.Pipeline:
        pipeline = beam_runner.pipeline(())
        extracts = pipeline | beam.Create(starts, reshuffle=False)
        for extractor in extractors:
            extracts |= extractor.stage_name >> extractor.ptransform
        _ = extracts | beam.Map(_keep, self._results)
        return pipeline

    def _run(self, extractors: list[Extractor], starts: list[Extracts]) -> list[Extracts]:
        results = self._results.acquire(_Results)
        try:
            with user_code(sees_features=True):
                self._build(extractors, starts).run().wait_until_finish()
            return list(results)
        finally:
            results.clear()


def _start(record_batch: pa.RecordBatch, numbers: np.ndarray) -> Extracts:
    return {constants.ARROW_RECORD_BATCH_KEY: record_batch, ROW_NUMBERS: numbers}


class _Results(list[Extracts]):
    """Beam copies what a transform refers to, unless it is behind a shared handle. A plain list can't be."""


def _keep(extracts: Extracts, results: Shared) -> None:
    wanted = {key: value for key, value in extracts.items() if key not in _UNWANTED}
    results.acquire(_Results).append(wanted)


def _as_batch(rows: Rows, results: list[Extracts], give_batches: bool, config: EvalConfig) -> ExtractedBatch:
    if len(results) == 1 and _are_batches(results, give_batches):
        extracts = dict(results[0])
        kept = np.ravel(extracts.pop(ROW_NUMBERS, np.arange(len(rows))))
        if layouts.is_batch_of_arrays(extracts, len(kept)):
            return ExtractedBatch(rows.take(kept), extracts)
    return _as_rows(rows, _unbatched(results, give_batches), config)


def _are_batches(results: list[Extracts], give_batches: bool) -> bool:
    """They are where TFMA's step to unbatch them would follow, and as a rule otherwise rows."""
    return give_batches or any(np.size(result.get(ROW_NUMBERS, 0)) > 1 for result in results)


def _unbatched(results: list[Extracts], give_batches: bool) -> list[Extracts]:
    if not _are_batches(results, give_batches):
        return results
    with user_code(sees_features=True):  # the Evaluator fails here too, on a layout that it doesn't take
        return [row for result in results for row in tfma_private.unbatch(result)]


def _as_rows(rows: Rows, results: list[Extracts], config: EvalConfig) -> ExtractedBatch:
    if results:
        _try_slicing(results[0], config)
    return _stack_rows(rows, results)


def _try_slicing(row: Extracts, config: EvalConfig) -> None:
    """Stacking makes an array of a bare value, by which TFMA's slicer may refuse to slice."""
    if layouts.has_bare_values({key: row.get(key) for key in _SLICED}):
        with user_code(sees_features=True):
            specs = [tfma.slicer.SingleSliceSpec(spec=spec) for spec in config.slicing_specs]
            slice_key_extractor.ExtractSliceKeysFn(config, materialize=False).process(row, specs)


def _stack_rows(rows: Rows, results: list[Extracts]) -> ExtractedBatch:
    if not results:
        return ExtractedBatch(rows.take([]))
    # Where an extractor dropped the numbers, the order is all that is known.
    numbers = [result.pop(ROW_NUMBERS, min(position, len(rows) - 1)) for position, result in enumerate(results)]
    kept = np.hstack(numbers)
    _require_even_shapes(rows, results, kept)
    return ExtractedBatch(rows.take(kept), layouts.stack(results))


def _require_even_shapes(rows: Rows, results: list[Extracts], kept: np.ndarray) -> None:
    """Raises Uneven where labels or predictions are matrices of several shapes, as for sequences of several lengths."""
    groups: dict[Hashable, int] = {}
    group_of_row = np.zeros(len(rows), np.int64)
    for number, result in zip(kept, results, strict=True):
        shapes = layouts.matrix_shapes({key: result.get(key) for key in _SCORED})
        group_of_row[number] = groups.setdefault(shapes, len(groups))
    if group_of_row.min() != group_of_row.max():
        raise Uneven(group_of_row)
