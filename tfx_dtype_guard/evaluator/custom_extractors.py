"""Runs the `custom_extractors` of an Evaluator's module.

They are Beam transforms, so each batch gets a small pipeline.
"""

import os
from typing import Any

import apache_beam as beam
import numpy as np
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors import slice_key_extractor, unbatch_extractor
from tensorflow_model_analysis.utils import util
from tfx_bsl.tfxio import record_based_tfxio, tensor_adapter

from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.redact import without_data

_ROW = "dtype_guard_row"
_UNBATCH = unbatch_extractor.UNBATCH_EXTRACTOR_STAGE_NAME
_SLICING = (_UNBATCH, slice_key_extractor.SLICE_KEY_EXTRACTOR_STAGE_NAME)
_COLLECTED: dict[str, list[Any]] = {}


def _collect(extracts: Any, token: str) -> None:
    _COLLECTED[token].append({key: value for key, value in extracts.items() if key != constants.SLICE_KEY_TYPES_KEY})


class CustomExtractors:
    def __init__(self, make: Any, shared_models: list[Any], config: Any) -> None:
        self._make, self._config = make, config
        self._models = shared_models[0] if len(shared_models) == 1 else shared_models
        self._extractors: list[Any] | None = None

    def __call__(self, rows: Rows, decoder: Decoder) -> tuple[dict[str, Any], Rows]:
        """The extracts as one batch, and the rows that are in it: an extractor may filter."""
        batch, token = decoder.arrow(rows), os.urandom(8).hex()
        if rows.records is not None:
            records = rows.records.numpy().tolist()
            batch = record_based_tfxio.AppendRawRecordColumn(batch, constants.ARROW_INPUT_COLUMN, records)
        found = _COLLECTED[token] = []
        try:
            with beam_runner.pipeline(()) as pipeline:
                extracts = pipeline | beam.Create(
                    [{constants.ARROW_RECORD_BATCH_KEY: batch, _ROW: np.arange(len(rows))}], reshuffle=False
                )
                steps = self._steps(batch, decoder)
                for extractor in steps:
                    extracts |= extractor.stage_name >> extractor.ptransform
                _ = extracts | beam.Map(_collect, token)
            if not found:
                return {}, rows.take([])
            unbatched = any(step.stage_name == _UNBATCH for step in steps)
            if len(found) > 1 or unbatched:
                singles = found if unbatched else [row for each in found for row in util.split_extracts(each)]
                found = [util.merge_extracts(singles, False)]
            return found[0], rows.take(found[0].pop(_ROW, np.arange(len(rows))).ravel())
        except Exception as error:  # the user's code can raise anything
            record = b"" if rows.records is None else rows.records[0].numpy()
            raise RowError(
                RowFailure(FailureKind.RAISES, without_data(error, record), function="custom_extractors")
            ) from None
        finally:
            del _COLLECTED[token]

    def _steps(self, batch: Any, decoder: Decoder) -> list[Any]:
        if self._extractors is None:
            adapter = None
            if decoder.representations:
                adapter = tensor_adapter.TensorAdapterConfig(batch.schema, decoder.representations)
            steps = list(
                self._make(eval_shared_model=self._models, eval_config=self._config, tensor_adapter_config=adapter)
            )
            while steps and steps[-1].stage_name in _SLICING:
                steps.pop()
            self._extractors = steps
        return self._extractors
