"""Which other columns could be a metric's label, and the edits that switch to one."""

from dataclasses import replace

from tfx_dtype_guard.evidence.profile import ValueFlag
from tfx_dtype_guard.evidence.sample import LabelCandidate
from tfx_dtype_guard.rules.core.edits import MAX_EDITS, Change, Edit, joined, setting
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.words import batch_shape, nearest

STRONG_CORRELATION = 0.8  # few raw features follow the predictions this closely, so it makes a column the label
_MAX_NOTES = 2  # more would bury the finding


def other_labels(inputs: MetricInputs) -> list[LabelCandidate]:
    """The columns that could be the label in place of the configured one, best first."""
    return [candidate for candidate in inputs.label_candidates if _could_be_label(inputs, candidate)]


def _could_be_label(inputs: MetricInputs, candidate: LabelCandidate) -> bool:
    is_current = candidate.key == inputs.label_key and candidate.function == inputs.label_function
    if (is_current and inputs.label) or candidate.profile.is_string:
        return False
    if candidate.is_input and not _comes_from_label(inputs, candidate):
        return False
    if candidate.flatters and not belongs_to_an_output(inputs, candidate):
        return False
    if _is_related(inputs, candidate):
        return True
    # A stranger is the label only if it holds classes: numbers may be some model's stored scores.
    return candidate.correlation > STRONG_CORRELATION and not candidate.profile[ValueFlag.FRACTIONAL]


def _comes_from_label(inputs: MetricInputs, candidate: LabelCandidate) -> bool:
    return candidate.key == inputs.label_key or inputs.label_key in candidate.sources


def _is_related(inputs: MetricInputs, candidate: LabelCandidate) -> bool:
    """Whether it is some output's label, shares a source with the configured label, or is named like it."""
    if belongs_to_an_output(inputs, candidate):
        return True
    if candidate.sources & {inputs.label_key, *inputs.label_origin.sources}:
        return True
    shorter, longer = sorted((inputs.label_key, candidate.key), key=len)
    is_part_of_name = bool(shorter) and shorter in longer.split("_")
    return is_part_of_name or bool(nearest(inputs.label_key, [candidate.key]))


def belongs_to_an_output(inputs: MetricInputs, candidate: LabelCandidate) -> bool:
    """Whether the config makes it the label of one of several outputs, or it is named after this one."""
    output = inputs.metric.output
    return bool(output) and candidate.key in {*inputs.model_plan.all_keys("label"), output, f"{output}_xf"}


def other_label_notes(inputs: MetricInputs) -> tuple[str, ...]:
    return tuple(_note(inputs, candidate) for candidate in other_labels(inputs)[:_MAX_NOTES])


def _note(inputs: MetricInputs, candidate: LabelCandidate) -> str:
    profile = candidate.profile
    described = f"{profile.dtype} {batch_shape(profile.shape)}"
    if _holds_only_the_label(inputs, candidate):  # any other feature's values are private
        described += f", {profile.low:g} to {profile.high:g}"
    column = f"`{candidate.key}` ({described})"

    if candidate.in_graph_only:
        return f"the TransformGraph makes {column}, but no function of the model returns it"
    if not candidate.function:
        return f"the examples have {column}"
    if candidate.function in inputs.model.transformed.values():
        return f"`{candidate.function}` returns {column}"
    return f"`{candidate.function}` returns {column}, but the config never calls it"


def _holds_only_the_label(inputs: MetricInputs, candidate: LabelCandidate) -> bool:
    """The raw feature behind a transformed label is another feature, even where it has the label's name."""
    if candidate.function and candidate.key == inputs.label_key:
        return True
    return not inputs.label_function and candidate.sources == {inputs.label_key}


def label_edits(inputs: MetricInputs) -> tuple[Edit, ...]:
    """An edit for each other label that the Evaluator can reach."""
    reachable = [candidate for candidate in other_labels(inputs) if not candidate.in_graph_only]
    edits = [_switch_to(inputs, candidate) for candidate in reachable[:MAX_EDITS]]
    return tuple(edit for edit in edits if edit.changes)  # the config may name it already, and an extractor lose it


def _switch_to(inputs: MetricInputs, candidate: LabelCandidate) -> Edit:
    is_another_key = candidate.key != inputs.label_key
    key_edits = [_set_label_key(inputs, candidate.key)] if is_another_key else []
    edit = joined(*key_edits, *call_function(inputs, candidate.function, candidate.key))
    return replace(edit, guess=is_another_key, far=not _is_related(inputs, candidate))


def _set_label_key(inputs: MetricInputs, key: str) -> Edit:
    path = inputs.model_plan.key_path("label", inputs.metric.output)
    is_shared = len(inputs.outputs) > 1 and not inputs.model_plan.keys_by_output("label")
    if not is_shared:
        return setting(path, key)
    # `label_key` becomes `label_keys`, so that the other outputs keep theirs.
    keys = {output: key if output == inputs.metric.output else inputs.label_key for output in inputs.outputs}
    edit = setting((*inputs.model_plan.path, "label_keys"), {output: key for output, key in keys.items() if key})
    return replace(edit, changes=(*edit.changes, Change(path)))


def call_function(inputs: MetricInputs, function: str, key: str) -> tuple[Edit, ...]:
    """Adds the function that makes `key`, if need be, in place of those whose outputs it also returns."""
    transformed = inputs.model.transformed
    if not function or transformed.get(key) == function:
        return ()
    new_outputs = inputs.model.signatures.get(function, ())
    still_needed = {origin for key, origin in transformed.items() if key not in new_outputs}
    called = inputs.model_plan.functions or dict.fromkeys(transformed.values())
    kept = [name for name in called if name in still_needed]
    return (setting((*inputs.model_plan.path, "preprocessing_function_names"), [*kept, function]),)
