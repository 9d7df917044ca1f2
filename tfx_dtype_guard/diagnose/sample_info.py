"""How the sample's labels relate to its predictions, and where they come from."""

import numpy as np

from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import output_columns
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence.models import SERVING, ModelInfo, UnnamedFunction
from tfx_dtype_guard.evidence.plan import ModelPlan
from tfx_dtype_guard.evidence.sample import LabelOrigin, SampleInfo, ServedPredictions
from tfx_dtype_guard.profiling.class_names import name_classes
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.compare import difference, reranked
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.profiling.profile import profile

_PREFERRED_TO_SERVING = (UnnamedFunction.KERAS_MODEL, "predict")  # by an Evaluator that is given no signature_name
_RERANKED_BY_ROUNDING = 0.02  # the share of rows that ties may put in another order


def describe_sample(
    extractor: BatchExtractor, sample: SampleOutputs, batch: ExtractedBatch | None, model: ModelInfo
) -> SampleInfo:
    """`batch` is what the extractor makes of the sample, and `model` describes the candidate model."""
    model_plan = extractor.plan.candidate
    columns = {key: output_columns(batch, extractor.plan, key) for key in extractor.output_keys} if batch else {}

    served = None
    if model.predicts_with in _PREFERRED_TO_SERVING and not model_plan.signature:
        own = (key for key in columns if key.model == sample.name and columns[key].prediction.dense is not None)
        if first := next(own, None):
            served = _served(sample, first.output, columns[first].label, columns[first].prediction)

    return SampleInfo(
        rows=len(sample.rows),
        correlations={key: correlation(output.label, output.prediction) for key, output in columns.items()},
        label_origins=_label_origins(sample, model_plan, model),
        served=served,
    )


def _label_origins(sample: SampleOutputs, model_plan: ModelPlan, model: ModelInfo) -> dict[str, LabelOrigin]:
    origins = {}
    for key in model_plan.all_keys("label"):
        function = model.transformed.get(key, "")
        if function in (*model.signatures, *model.layers):
            origins[key] = _label_origin(sample, function, key, sample.inputs_of(model.predicts_with))
    return origins


def _label_origin(sample: SampleOutputs, function: str, key: str, model_inputs: frozenset[str]) -> LabelOrigin:
    sources = sample.sources(function).get(key, frozenset())
    own_sources = sorted(sources - model_inputs)

    source_profile = None
    if len(own_sources) == 1:
        source_profile = profile(sample.raw_column(own_sources[0]), sample.rows.record_ids, "label")
    class_names = {}
    if len(sources) == 1 and key in sample.outputs(function) and sample.rows.records is not None:
        label = sample.column(sample.outputs(function)[key])
        class_names = name_classes(sample.raw_column(*sources), label, sample.rows.records.numpy().tolist())
    return LabelOrigin(sources=tuple(own_sources), source_profile=source_profile, class_names=class_names)


def _served(sample: SampleOutputs, output: str, label: Column, prediction: Column) -> ServedPredictions | None:
    """None unless serving_default returns scores of the prediction's size, and all of them have other values."""
    scores = prediction.dense
    if SERVING not in sample.model.signatures or scores is None or len(scores) != len(sample.rows):
        return None
    outputs = sample.outputs(SERVING)
    arrays = map(dense, [outputs[output]] if output in outputs else outputs.values())
    alike = [array.reshape(scores.shape) for array in arrays if array.size == scores.size and _floats(array, scores)]
    if not alike or not all(_differ(array, scores) for array in alike):
        return None
    best = max(correlation(label, Column(array)) for array in alike)
    return ServedPredictions(evaluated=correlation(label, prediction), served=best)


def _floats(*arrays: np.ndarray) -> bool:
    return all(array.dtype.kind == "f" for array in arrays)


def _differ(served: np.ndarray, scores: np.ndarray) -> bool:
    """By more than a softmax or an un-scaling in the signature would explain."""
    if all(array.min() >= 0 and array.max() <= 1 for array in (served, scores)):
        return bool(difference(served, scores))
    return reranked(served, scores, True) > _RERANKED_BY_ROUNDING
