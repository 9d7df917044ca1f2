"""Predictions, labels and all else from the `custom_extractors` of the Evaluator's module."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np
import pyarrow as pa
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors.extractor import Extractor
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tfx_bsl.tfxio import record_based_tfxio, tensor_adapter

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.known_names import list_known_names
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evaluator.predictors.extractor_results import ResultsByRow, as_batch
from tfx_dtype_guard.evaluator.predictors.extractor_steps import Steps
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import ReadError, RowError, Rows
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.request import CheckRequest
from tfx_dtype_guard.trouble import UserCodeError, user_code

CUSTOM_EXTRACTORS = "custom_extractors"  # stands for a function's name in findings
_EVALUATOR_BATCH_ROWS = 1000  # its largest


class CustomExtractorsPredictor(Predictor):
    """Extractors are Beam transforms, so each batch gets a small pipeline in this process.

    Those that bring rows together would give a batch other results than in the Evaluator. They run once, on all rows.
    """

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
        self._lock = threading.Lock()  # the user's code need not be safe in threads
        self._steps: Steps | None = None  # made once, as the Evaluator does, but from a batch's schema
        self._of_all_rows: ResultsByRow | RowFailure | None = None

    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        rows = batch.rows
        record_batch = self._decode(rows)
        try:
            with self._lock:
                steps = self._steps = self._steps or self._make_steps(record_batch.schema)
                if steps.need_all_rows:
                    return self._look_up(rows, steps)
                results = steps.run([record_batch])
            return as_batch(rows, results, self._config, give_batches=steps.give_batches)
        except UserCodeError as failed:
            raise RowError(self._describe(failed, FailureKind.RAISES)) from None

    def _look_up(self, rows: Rows, steps: Steps) -> ExtractedBatch:
        self._of_all_rows = self._of_all_rows or self._run_on_all_rows(steps)
        if isinstance(self._of_all_rows, RowFailure):
            raise RowError(self._of_all_rows)
        return self._of_all_rows.as_batch(rows, self._config)

    def _run_on_all_rows(self, steps: Steps) -> ResultsByRow | RowFailure:
        record_ids, batches = zip(*self._decode_all_rows(), strict=True)
        try:
            return ResultsByRow.of(np.concatenate(record_ids), steps.run(batches), give_batches=steps.give_batches)
        except UserCodeError as failed:
            return self._describe(failed, FailureKind.RAISES_ON_GROUPS)

    def _describe(self, failed: UserCodeError, kind: FailureKind) -> RowFailure:
        return RowFailure(kind, without_data(failed.error, self._known_names), function=CUSTOM_EXTRACTORS)

    def _decode_all_rows(self) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        """Each batch with its record ids. The scan reports what can't be read or decoded."""
        for index in range(len(self._request.files)):
            with contextlib.suppress(ReadError):
                for rows in read(self._request, index, _EVALUATOR_BATCH_ROWS):
                    yield from self._decode_sound_rows(rows)

    def _decode_sound_rows(self, rows: Rows) -> Iterator[tuple[np.ndarray, pa.RecordBatch]]:
        try:
            yield rows.record_ids, self._decode(rows)
        except RowError:
            for half in rows.split(2) if len(rows) > 1 else ():
                yield from self._decode_sound_rows(half)

    def _decode(self, rows: Rows) -> pa.RecordBatch:
        record_batch = self._decoder.arrow(rows)
        if rows.records is None:
            return record_batch
        records = rows.records.numpy().tolist()
        return record_based_tfxio.AppendRawRecordColumn(record_batch, constants.ARROW_INPUT_COLUMN, records)

    def _make_steps(self, schema: pa.Schema) -> Steps:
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
            return Steps.of(list(self._make_extractors(**arguments) or tfma.default_extractors(**arguments)))
