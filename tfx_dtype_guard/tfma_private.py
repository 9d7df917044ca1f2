"""The only file that uses names which TFMA keeps private. They are the same in TFMA 0.47 and 0.52."""

from typing import Any

from tensorflow_model_analysis.evaluators import metrics_plots_and_validations_evaluator as _evaluator
from tensorflow_model_analysis.extractors import features_extractor, tflite_predict_extractor
from tensorflow_model_analysis.slicer import slicer_lib

separate_computations = _evaluator._filter_and_separate_computations
slice_value = slicer_lib._to_type


def usable_columns(record_batch: Any) -> Any:
    return features_extractor._drop_unsupported_columns_and_fetch_raw_data_column(record_batch)[0]


def combine(computation: Any, rows: list[dict[str, Any]], model: Any = None) -> dict[Any, Any]:
    """Runs one metric computation without Beam. `model` spares a Keras combiner its own load."""
    preprocessor, combiner = (
        _evaluator._PreprocessorDoFn([computation]),
        _evaluator._ComputationsCombineFn([computation]),
    )
    if model is not None:
        computation.combiner._model = model
    preprocessor.setup()
    preprocessor.start_bundle()
    combiner.setup()
    accumulator = combiner.create_accumulator()
    for row in rows:
        for element in preprocessor.process(row):
            accumulator = combiner.add_input(accumulator, element)
    return combiner.extract_output(combiner.merge_accumulators([combiner.compact(accumulator)]))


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
