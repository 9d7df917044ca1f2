"""The only file that uses names which TFMA keeps private. They are the same in TFMA 0.47 and 0.52."""

import copy
from collections.abc import Callable
from typing import Any

from tensorflow_model_analysis.evaluators import metrics_plots_and_validations_evaluator as _evaluator
from tensorflow_model_analysis.extractors import features_extractor, tflite_predict_extractor
from tensorflow_model_analysis.slicer import slicer_lib

separate_computations = _evaluator._filter_and_separate_computations
slice_value = slicer_lib._to_type


def usable_columns(record_batch: Any) -> Any:
    return features_extractor._drop_unsupported_columns_and_fetch_raw_data_column(record_batch)[0]


def combine(computation: Any, rows: list[dict[str, Any]], model: Callable[[], Any] | None = None) -> dict[Any, Any]:
    """Runs one metric computation without Beam. As in Beam, one copy of it adds the rows and another merges.

    `model` gives each copy of a Keras combiner its model.
    """

    def combiner() -> Any:
        fresh = copy.copy(computation.combiner)
        if model is not None:
            fresh._model = model()
        wrapped = _evaluator._ComputationsCombineFn([computation._replace(combiner=fresh)])
        wrapped.setup()
        return wrapped

    preprocessor, adder = _evaluator._PreprocessorDoFn([computation]), combiner()
    preprocessor.setup()
    preprocessor.start_bundle()
    accumulator = adder.create_accumulator()
    for row in rows:
        for element in preprocessor.process(row):
            accumulator = adder.add_input(accumulator, element)
    accumulator, merger = adder.compact(accumulator), combiner()
    return merger.extract_output(merger.merge_accumulators([accumulator]))


class LitePredictor:
    """TFMA's TFLite step, called without Beam."""

    def __init__(self, config: Any, shared_models: dict[str, Any]) -> None:
        self._step = tflite_predict_extractor.TFLitePredictionDoFn(config, shared_models)
        self._step.setup()

    def inputs(self, model: str) -> list[str]:
        details = self._step._interpreters[model].get_input_details()
        return [self._step._get_input_name_from_input_detail(detail) for detail in details]

    def __call__(self, extracts: dict[str, Any]) -> dict[str, Any]:
        return self._step._batch_reducible_process(extracts)[0]
