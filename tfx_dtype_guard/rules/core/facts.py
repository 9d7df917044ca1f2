"""Words for what a metric gets, which findings show as their facts."""

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.models import ModelType
from tfx_dtype_guard.evidence.plan import KeyKind, Path, spelled
from tfx_dtype_guard.evidence.profile import Profile
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.words import batch_shape, count


def share(at_fault: RowCount, rows_checked: int) -> str:
    """3 of 1,200 examples"""
    if at_fault.among_predicted:
        return f"{at_fault.rows:,} of the {count(at_fault.among_predicted, 'example')} that the model was called on"
    return f"{at_fault.rows:,} of {count(rows_checked, 'example')}"


def shape_of(profile: Profile) -> str:
    """[batch, 3], or [batch, ?] for uneven rows."""
    return batch_shape((None,) if profile.is_uneven else profile.shape)


def dtype_and_shape(profile: Profile) -> str:
    """The dtype is padded, so that the label's and the prediction's shapes line up."""
    return f"{profile.dtype:<7} {shape_of(profile)}"


def config_fact(path: Path) -> dict[str, str]:
    """Points at a field of the config."""
    return {"config": spelled(path)}


def key_fact(inputs: MetricInputs, kind: KeyKind) -> dict[str, str]:
    """Points at the label, prediction or weight key of the metric's output."""
    return config_fact(inputs.model_plan.key_path(kind, inputs.metric.output))


def describe_label(inputs: MetricInputs) -> str:
    """Its dtype, shape and origin."""
    origin = f"from `{inputs.label_function}`" if inputs.label_function else "raw feature"
    return f"{dtype_and_shape(inputs.label)}  {origin}"


def metric_facts(inputs: MetricInputs) -> dict[str, str]:
    """The facts that every finding on a metric starts with."""
    metric, label = inputs.metric, inputs.label
    facts = {"config": f"`{metric.name}` is compiled into the model"} if metric.compiled else config_fact(metric.path)
    if label:
        value_range = f", {label.low:g} to {label.high:g}" if label.has_numbers else ""
        facts["label"] = describe_label(inputs) + value_range
    if inputs.prediction:
        facts["prediction"] = _describe_prediction(inputs)
    return facts


def _describe_prediction(inputs: MetricInputs) -> str:
    prediction = inputs.prediction
    unnamed = "stored" if inputs.model.type == ModelType.STORED else "the model"
    way = [inputs.model.predicts_with or unnamed, inputs.metric.output, inputs.lookup.chosen]
    words = f"{dtype_and_shape(prediction)}  {' / '.join(filter(None, way))}"
    if prediction.has_numbers and not prediction.is_string:
        words += f", {prediction.low:.3g} to {prediction.high:.3g}"
    return words
