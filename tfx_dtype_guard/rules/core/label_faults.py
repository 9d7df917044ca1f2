"""The rows whose label is outside the range that a metric takes. Several rules share them out by cause."""

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs


def ids_without_class(inputs: MetricInputs) -> RowCount:
    """The rows whose class id has no score in the prediction."""
    label = inputs.scored.label
    if not (inputs.reads_class_ids and inputs.shapes_fit):
        return RowCount()
    if label[ValueFlag.FRACTIONAL]:
        return RowCount()  # these are no class ids at all
    strays = label[ValueFlag.NO_CLASS]
    ignored = inputs.metric.settings.get("ignore_class")
    if strays.low == ignored and strays.high == ignored:
        return RowCount()
    return strays


def non_binary_labels(inputs: MetricInputs) -> RowCount:
    """The rows whose label is outside 0 to 1, where the metric needs it inside."""
    if not (inputs.requirements.binary_labels and inputs.shapes_fit):
        return RowCount()
    if inputs.label_form is not LabelForm.SAME_SHAPE:
        return RowCount()  # TFMA makes class ids binary
    return inputs.scored.label[ValueFlag.OUTSIDE_0_1]
