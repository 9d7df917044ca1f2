"""Predictions, labels and all else from the `custom_extractors` of the Evaluator's module."""

import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import apache_beam as beam
import numpy as np
import pyarrow as pa
from apache_beam.utils.shared import Shared
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors import slice_key_extractor, unbatch_extractor
from tensorflow_model_analysis.extractors.extractor import Extractor
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tensorflow_model_analysis.utils import util
from tfx_bsl.tfxio import record_based_tfxio, tensor_adapter

from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.known_names import list_known_names
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.redact import without_data

Extracts = dict[str, Any]

CUSTOM_EXTRACTORS = "custom_extractors"  # stands for a function's name in findings
_ROW_NUMBERS = "dtype_guard_row"  # an extract of our own, which shows the rows that an extractor filtered out
_UNBATCH = unbatch_extractor.UNBATCH_EXTRACTOR_STAGE_NAME
_SLICING = (_UNBATCH, slice_key_extractor.SLICE_KEY_EXTRACTOR_STAGE_NAME)


class CustomExtractorsPredictor(Predictor):
    """Extractors are Beam transforms, so each batch gets a small pipeline in this process."""

    replaces_all_steps = True

    def __init__(
        self,
        make_extractors: Callable[..., Iterable[Extractor]],
        config: EvalConfig,
        models: Mapping[str, Model],
        decoder: Decoder,
    ) -> None:
        self._make_extractors = make_extractors
        self._config = config
        self._shared_models = [model.shared for model in models.values() if model.shared]
        self._decoder = decoder
        self._known_names = list_known_names(config, models.values(), decoder)
        self._results = Shared()
        self._lock = threading.Lock()  # the user's code need not be safe in threads
        self._extractors: list[Extractor] | None = None  # made once, as the Evaluator does, but from a batch's schema

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        rows = batch.rows
        record_batch = self._decode(rows)
        try:
            with self._lock:
                if self._extractors is None:
                    self._extractors = self._make(record_batch.schema)
                results = self._run(self._extractors, record_batch)
            if not results:
                return ExtractedBatch(rows.take([]))
            extracts = _as_one_batch(results, self._extractors)
            kept = extracts.pop(_ROW_NUMBERS, np.arange(len(rows)))
            return ExtractedBatch(rows.take(kept.ravel()), extracts)
        except Exception as error:  # the user's code can raise anything
            failure = RowFailure(FailureKind.RAISES, without_data(error, self._known_names), function=CUSTOM_EXTRACTORS)
            raise RowError(failure) from None

    def _decode(self, rows: Rows) -> pa.RecordBatch:
        record_batch = self._decoder.arrow(rows)
        if rows.records is None:
            return record_batch
        records = rows.records.numpy().tolist()
        return record_based_tfxio.AppendRawRecordColumn(record_batch, constants.ARROW_INPUT_COLUMN, records)

    def _make(self, schema: pa.Schema) -> list[Extractor]:
        representations = self._decoder.representations
        models = self._shared_models
        extractors = list(
            self._make_extractors(
                eval_shared_model=models[0] if len(models) == 1 else models,
                eval_config=self._config,
                tensor_adapter_config=(
                    tensor_adapter.TensorAdapterConfig(schema, representations) if representations else None
                ),
            )
        )
        while extractors and extractors[-1].stage_name in _SLICING:  # we count slices ourselves, on whole batches
            extractors.pop()
        return extractors

    def _run(self, extractors: list[Extractor], record_batch: pa.RecordBatch) -> list[Extracts]:
        results = self._results.acquire(_Results)
        start = {constants.ARROW_RECORD_BATCH_KEY: record_batch, _ROW_NUMBERS: np.arange(record_batch.num_rows)}
        try:
            with beam_runner.pipeline(()) as pipeline:
                extracts = pipeline | beam.Create([start], reshuffle=False)
                for extractor in extractors:
                    extracts |= extractor.stage_name >> extractor.ptransform
                _ = extracts | beam.Map(_keep, self._results)
            return list(results)
        finally:
            results.clear()


class _Results(list[Extracts]):
    """Beam copies what a transform refers to, unless it is behind a shared handle. A plain list can't be."""


def _keep(extracts: Extracts, results: Shared) -> None:
    wanted = {key: value for key, value in extracts.items() if key != constants.SLICE_KEY_TYPES_KEY}
    results.acquire(_Results).append(wanted)


def _as_one_batch(results: list[Extracts], extractors: list[Extractor]) -> Extracts:
    if any(extractor.stage_name == _UNBATCH for extractor in extractors):
        rows = results
    elif len(results) > 1:
        rows = [row for batch in results for row in util.split_extracts(batch)]
    else:
        return results[0]
    return util.merge_extracts(rows, squeeze_two_dim_vector=False)
