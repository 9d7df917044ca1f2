"""MetricInputs under the names that the rules of `base.py` know. It goes with them."""

from typing import Any

from tfx_dtype_guard.rules.base import Evidence, share
from tfx_dtype_guard.rules.core import facts, label_edits, metric_edits
from tfx_dtype_guard.rules.core.metric_inputs import LabelForm, MetricInputs

_NAMES = {
    "model": "model_plan",
    "loaded": "model",
    "pair": "profile",
    "incidental": "is_incidental",
    "key": "label_key",
    "thresholded": "has_threshold",
    "has_strings": "label_is_text",
    "takes_ids": "reads_class_ids",
    "fits": "shapes_fit",
    "block_if": "error_if",
    "rare": "is_rare",
}
_FITS = {LabelForm.SAME_SHAPE: "same", LabelForm.CLASS_IDS: "ids", LabelForm.OTHER_SHAPE: "other"}


class Use:
    """One metric, with all the evidence."""

    def __init__(self, ev: Evidence, inputs: MetricInputs) -> None:
        self.ev, self._inputs = ev, inputs
        self.fit = _FITS.get(inputs.label_form, "unknown")
        self.options = label_edits.other_labels(inputs)
        self.label_fact = lambda at: f"{facts.describe_label(inputs)}, {share(ev, at)}, such as {at.samples[0].value}"
        self.label_config = lambda: facts.key_fact(inputs, "label")
        self.belongs_to_an_output = lambda option: label_edits.belongs_to_an_output(inputs, option)
        self.option_notes = lambda: label_edits.other_label_notes(inputs)
        self.label_edits = lambda: label_edits.label_edits(inputs)
        self.prediction_edits = lambda: metric_edits.prediction_edits(inputs)
        self.instead = lambda name: metric_edits.class_edits(inputs, name)
        self.with_setting = lambda name, value: metric_edits.setting_edits(inputs, name, value)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inputs, _NAMES.get(name, name))
