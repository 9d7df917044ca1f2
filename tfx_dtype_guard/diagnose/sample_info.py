"""How the sample's labels relate to its predictions, and where they come from."""

from tfx_dtype_guard.diagnose.other_columns import other_columns
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.diagnose.served import compare_with_served
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import OutputColumns, output_columns
from tfx_dtype_guard.evidence.models import ModelInfo, UnnamedFunction
from tfx_dtype_guard.evidence.plan import ModelPlan, OutputKey
from tfx_dtype_guard.evidence.sample import LabelOrigin, Mask, Padding, SampleInfo
from tfx_dtype_guard.profiling.class_names import name_classes
from tfx_dtype_guard.profiling.flattering_weights import hides_errors
from tfx_dtype_guard.profiling.padding import find_padding
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.profiling.profile import profile

_PREFERRED_TO_SERVING = (UnnamedFunction.KERAS_MODEL, "predict")  # by an Evaluator that is given no signature_name


def describe_sample(
    extractor: BatchExtractor, sample: SampleOutputs, batch: ExtractedBatch | None, model: ModelInfo
) -> SampleInfo:
    """`batch` is what the extractor makes of the sample, and `model` describes the candidate model."""
    model_plan = extractor.plan.candidate
    columns = {key: output_columns(batch, extractor.plan, key) for key in extractor.output_keys} if batch else {}

    served = None
    if model.predicts_with in _PREFERRED_TO_SERVING and not model_plan.signature and not model.untrained:
        own = (key for key in columns if key.model == sample.name and columns[key].prediction.dense is not None)
        if first := next(own, None):
            served = compare_with_served(extractor, sample, first, columns[first])

    paddings = _paddings(sample, columns, model.predicts_with)
    flattering_weights = {
        key: _flattering_weights(sample, output, paddings.get(key), model.predicts_with)
        for key, output in columns.items()
        if extractor.plan.model(key.model).key("example_weight", key.output) and not output.weight.values.size
    }
    return SampleInfo(
        rows=len(sample.rows),
        correlations={key: correlation(output.label, output.prediction) for key, output in columns.items()},
        label_origins=_label_origins(sample, model_plan, model),
        served=served,
        paddings=paddings,
        flattering_weights=flattering_weights,
    )


def _paddings(
    sample: SampleOutputs, columns: dict[OutputKey, OutputColumns], predicts_with: str
) -> dict[OutputKey, Padding]:
    paddings = {}
    for key, output in columns.items():
        masks = ((Mask(named.key, named.function), named.column) for named in other_columns(sample, predicts_with))
        if padding := find_padding(output.label, output.prediction, output.weight, masks):
            paddings[key] = padding
    return paddings


def _flattering_weights(
    sample: SampleOutputs, output: OutputColumns, padding: Padding | None, predicts_with: str
) -> frozenset[str]:
    """A mask is none of them: errors on the padding should not count."""
    columns = other_columns(sample, predicts_with)
    keys = frozenset(named.key for named in columns if hides_errors(named.column, output.label, output.prediction))
    return keys - padding.mask_keys if padding else keys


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
