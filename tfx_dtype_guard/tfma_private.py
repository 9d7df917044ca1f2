"""The only file that uses names which TFMA keeps private. They are the same in TFMA 0.47 and 0.52."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import apache_beam as beam
import pyarrow as pa
from tensorflow_model_analysis.api.types import EvalSharedModel
from tensorflow_model_analysis.evaluators import metrics_plots_and_validations_evaluator as _evaluator
from tensorflow_model_analysis.extractors import features_extractor, unbatch_extractor
from tensorflow_model_analysis.extractors.tflite_predict_extractor import TFLitePredictionDoFn as LiteStep
from tensorflow_model_analysis.metrics.metric_types import MetricComputation, MetricKey
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig
from tensorflow_model_analysis.slicer import slicer_lib

separate_computations = _evaluator._filter_and_separate_computations  # into plain ones, derived ones and others
slice_value = slicer_lib._to_type  # a SlicingSpec's text, as the number or string that it is compared as


def unbatch(extracts: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows that TFMA's UnbatchExtractor makes of a batch."""
    return list(unbatch_extractor._extract_unbatched_inputs(extracts))


def usable_columns(record_batch: pa.RecordBatch) -> pa.RecordBatch:
    """Without the columns that TFMA drops, such as a SequenceExample's feature lists."""
    columns, _ = features_extractor._drop_unsupported_columns_and_fetch_raw_data_column(record_batch)
    return columns


def combine(
    computation: MetricComputation, rows: Iterable[dict[str, Any]], keras_model: Callable[[], Any] | None = None
) -> dict[MetricKey, Any]:
    """Runs one metric computation without Beam. As in Beam, one copy of it adds the rows and another merges.

    `keras_model` gives each copy of a compiled metric's combiner its model.
    """
    preprocessor = _evaluator._PreprocessorDoFn([computation])
    adder = _new_combiner(computation, keras_model)
    preprocessor.setup()
    preprocessor.start_bundle()
    accumulator = adder.create_accumulator()
    for row in rows:
        for element in preprocessor.process(row):
            accumulator = adder.add_input(accumulator, element)
    accumulator = adder.compact(accumulator)

    merger = _new_combiner(computation, keras_model)
    return merger.extract_output(merger.merge_accumulators([accumulator]))


def _new_combiner(computation: MetricComputation, keras_model: Callable[[], Any] | None) -> beam.CombineFn:
    combiner = copy.copy(computation.combiner)
    if keras_model is not None:
        combiner._model = keras_model()
    wrapped = _evaluator._ComputationsCombineFn([computation._replace(combiner=combiner)])
    wrapped.setup()
    return wrapped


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
