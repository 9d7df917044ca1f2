"""The only file that uses names which TFMA keeps private. They are the same in TFMA 0.47 and 0.52."""

import copy
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import apache_beam as beam
import pyarrow as pa
from tensorflow_model_analysis.api.types import EvalSharedModel
from tensorflow_model_analysis.evaluators import keras_util
from tensorflow_model_analysis.evaluators import metrics_plots_and_validations_evaluator as _evaluator
from tensorflow_model_analysis.extractors import features_extractor, unbatch_extractor
from tensorflow_model_analysis.extractors.tflite_predict_extractor import TFLitePredictionDoFn as LiteStep
from tensorflow_model_analysis.metrics.metric_types import (
    MetricComputation,
    MetricKey,
    StandardMetricInputsPreprocessor,
)
from tensorflow_model_analysis.metrics.tf_metric_accumulators import TFMetricsAccumulator
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tensorflow_model_analysis.slicer import slicer_lib

KerasModels = Callable[[str], Any]  # gives a compiled metric its model, by the model's name

KERAS_BATCH_ROWS: int = TFMetricsAccumulator._DEFAULT_DESIRED_BATCH_SIZE  # a Keras metric gets so many at a time
_CODER = beam.coders.FastPrimitivesCoder()  # accumulators travel in it, so one that it refuses crashes the Evaluator
_MAX_MERGED_BYTES = 64 << 20  # an accumulator may hold every row that it was given

separate_computations = _evaluator._filter_and_separate_computations  # into plain ones, derived ones and others
slice_value = slicer_lib._to_type  # a SlicingSpec's text, as the number or string that it is compared as


def unbatch(extracts: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows that TFMA's UnbatchExtractor makes of a batch."""
    return list(unbatch_extractor._extract_unbatched_inputs(extracts))


def usable_columns(record_batch: pa.RecordBatch) -> pa.RecordBatch:
    """Without the columns that TFMA drops, such as a SequenceExample's feature lists."""
    columns, _ = features_extractor._drop_unsupported_columns_and_fetch_raw_data_column(record_batch)
    return columns


class Adder:
    """The Beam worker that adds rows to accumulators, without Beam.

    TFMA merges the input filters of all metrics, so the `companions` give theirs, though they are not computed.
    """

    def __init__(
        self,
        computations: Sequence[MetricComputation],
        companions: Sequence[MetricComputation],
        keras_model: KerasModels,
    ) -> None:
        self._preprocessor = _evaluator._PreprocessorDoFn([*computations, *filter(_shares_inputs, companions)])
        self._combiner = _new_combiner(computations, keras_model)

    def setup(self) -> None:
        self._preprocessor.setup()
        self._combiner.setup()

    def add_rows(self, rows: Iterable[dict[str, Any]]) -> bytes:
        """The accumulator of one bundle, as it is sent on."""
        self._preprocessor.start_bundle()
        accumulator = self._combiner.create_accumulator()
        for row in rows:
            for element in self._preprocessor.process(row):
                accumulator = self._combiner.add_input(accumulator, element)
        return _CODER.encode(self._combiner.compact(accumulator))


class Merger:
    """The Beam worker that merges accumulators and gives the results. It has its own copy of each metric."""

    def __init__(self, computations: Sequence[MetricComputation], keras_model: KerasModels) -> None:
        self._combiner = _new_combiner(computations, keras_model)

    def setup(self) -> None:
        self._combiner.setup()

    def merge(self, accumulators: Sequence[bytes], repeats: int) -> dict[MetricKey, Any]:
        """Each accumulator counts `repeats` times, as far as memory allows."""
        repeats = min(repeats, math.ceil(_MAX_MERGED_BYTES / sum(map(len, accumulators))))
        merged = self._combiner.merge_accumulators(map(_CODER.decode, [*accumulators] * repeats))
        # TFMA spreads each slice over several keys, and Beam joins those by merging them into an empty accumulator.
        merged = self._combiner.merge_accumulators([self._combiner.create_accumulator(), merged])
        return self._combiner.extract_output(self._combiner.compact(merged))


def _shares_inputs(computation: MetricComputation) -> bool:
    kinds = [type(preprocessor) for preprocessor in computation.preprocessors or ()]
    return kinds in ([], [StandardMetricInputsPreprocessor])


def _new_combiner(computations: Sequence[MetricComputation], keras_model: KerasModels) -> beam.CombineFn:
    copies = [computation._replace(combiner=copy.copy(computation.combiner)) for computation in computations]
    for computation in copies:
        if isinstance(computation.combiner, keras_util._KerasCombiner):
            computation.combiner._model = keras_model(computation.combiner._model_name)
    return _evaluator._ComputationsCombineFn(copies)


def load_lite_step(config: EvalConfig, shared_models: Mapping[str, EvalSharedModel]) -> LiteStep:
    """TFMA's TFLite DoFn, set up to be called without Beam."""
    step = LiteStep(config, shared_models)
    step.setup()
    return step


def lite_inputs(step: LiteStep, model: str) -> list[str]:
    details = step._interpreters[model].get_input_details()
    return [step._get_input_name_from_input_detail(detail) for detail in details]


def run_lite_step(step: LiteStep, extracts: dict[str, Any]) -> dict[str, Any]:
    return step._batch_reducible_process(extracts)[0]
