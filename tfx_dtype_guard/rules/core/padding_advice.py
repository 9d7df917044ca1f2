"""How to keep a label's padding out of a metric."""

from dataclasses import replace

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.sample import Mask, Padding
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, Edit, joined, setting
from tfx_dtype_guard.rules.core.label_edits import call_function, label_edits
from tfx_dtype_guard.rules.core.metric_edits import setting_edits
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.rules.core.problem import Problem

_IGNORE_A_CLASS = ("SparseCategoricalCrossentropy", "IoU", "MeanIoU")  # these take `ignore_class`
_SEVERAL_OUTPUTS_NOTE = "with several outputs, use `example_weight_keys`, and give each a weight, be it always 1"


def with_padding_advice(problem: Problem, inputs: MetricInputs, strays: RowCount | None = None) -> Problem:
    """Where the labels that a problem faults are padding, the advice is to mask them, and never to call them a class.

    `strays` are those labels, where the rule knows their range.
    """
    padding = inputs.padding
    if padding is None or (strays is not None and {strays.low, strays.high} != {padding.filler}):
        return problem
    if padding.share or not inputs.metric.weighted:
        advice = _how_to_mask(inputs, padding)
        edits = _mask_edits(inputs, padding) or _ignore_edits(inputs, padding)
        notes: tuple[str, ...] = (
            (f"padding is {padding.share:.1%} of the steps that count in the sample",) if padding.share else ()
        )
        if len(inputs.outputs) > 1 and not inputs.weight_key:
            notes += (_SEVERAL_OUTPUTS_NOTE,)
    else:
        advice = "put 0 in the padding's place in a preprocessing function, and keep the weight"
        edits = _ignore_edits(inputs, padding) or label_edits(inputs)
        notes = (f"that is padding, on which {inputs.name} fails although its weight is 0",)
    return replace(problem, help=advice, notes=notes, edits=edits, explains=(*problem.explains, "unmasked-padding"))


def _how_to_mask(inputs: MetricInputs, padding: Padding) -> str:
    if inputs.model_plan.key("example_weight", inputs.metric.output) and not inputs.metric.weighted:
        return "give the padding a weight of 0, and let this metric be weighted"
    if inputs.weight_key and not inputs.weight.is_always_missing:
        return f"make the weight `{inputs.weight_key}` 0 on all the padding, in a preprocessing function"
    if not padding.masks:
        return "make a weight that is 0 on the padding in a preprocessing function, and name it in `example_weight_key`"
    mask = min(padding.masks, key=lambda mask: mask.is_inverted)
    if mask.is_inverted:
        return f"return 1 minus `{mask.key}` from a preprocessing function, and name that in `example_weight_key`"
    if mask.function not in ("", *inputs.model.functions):
        return f"export a function that returns `{mask.key}`, and name that mask in `example_weight_key`"
    advice = f"name the mask `{mask.key}` in `example_weight_key`"
    return f"{advice}, and put 0 in the padding's place if {inputs.name} still fails" if inputs.crashes else advice


def _mask_edits(inputs: MetricInputs, padding: Padding) -> tuple[Edit, ...]:
    """The masks are all alike, so the first that works will do. A weight that the user chose is never replaced."""
    if inputs.model_plan.key("example_weight", inputs.metric.output):
        return ()
    reachable = ("", *inputs.model.functions)
    masks = [mask for mask in padding.masks if not mask.is_inverted and mask.function in reachable]
    return tuple(replace(_weigh_by(inputs, mask), far=mask is not masks[0]) for mask in masks[:MAX_EDITS])


def _weigh_by(inputs: MetricInputs, mask: Mask) -> Edit:
    output = inputs.metric.output
    field = ("example_weight_keys", output) if output else ("example_weight_key",)
    return joined(setting((*inputs.model_plan.path, *field), mask.key), *call_function(inputs, mask.function, mask.key))


def _ignore_edits(inputs: MetricInputs, padding: Padding) -> tuple[Edit, ...]:
    if inputs.name not in _IGNORE_A_CLASS or not padding.filler.is_integer() or 0 <= padding.filler < inputs.classes:
        return ()
    return setting_edits(inputs, "ignore_class", int(padding.filler))
