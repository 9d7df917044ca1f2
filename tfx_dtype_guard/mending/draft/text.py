"""Writes a draft in text format, with a comment on each choice."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence

from google.protobuf import text_encoding

from tfx_dtype_guard.evidence.scales import Direction
from tfx_dtype_guard.mending.draft.metrics import Bound, DraftMetric
from tfx_dtype_guard.mending.draft.naming import Sign
from tfx_dtype_guard.mending.draft.outline import Head, Outline
from tfx_dtype_guard.words import printable

_COMMENT_WIDTH = 100
_MAX_OTHERS = 4  # columns that a comment names beside the label
_BOUND_DIGITS = 6  # with one positive in 10,000, a blind accuracy and its bound differ in the fifth
_NO_WORSE = 1e-10  # as in TFX's templates: a model that equals its baseline passes

_REASONS = {
    Sign.NONE: "the model doesn't read it",
    Sign.TRANSFORMED: "Transform hands it on, and the model doesn't read it",
    Sign.HINT: "it is named like a label",
    Sign.LABEL: "it is named like a label",
    Sign.OUTPUT: "it is named like the output",
}


def write_config(outline: Outline, *, has_baseline: bool, lends_labels: bool = False) -> str:
    """With `lends_labels`, the baseline calls no function, and the Evaluator gives it the candidate's labels."""
    lines = [*_comment("Drafted by tfx-dtype-guard. Read it, and decide each line that is marked CHOOSE.")]
    for doubt in outline.doubts:
        lines += _comment(f"CHOOSE: {doubt.headline}; {doubt.help}.")
    lines += _two_model_specs(outline) if lends_labels else _block("model_specs", _model_spec(outline))
    for head in outline.heads:
        lines += _metrics_specs(head, is_named=len(outline.heads) > 1, has_baseline=has_baseline)
    lines += _comment("All examples together. Add a spec with `feature_keys` for each slice that matters.")
    lines += ["slicing_specs {}"]
    if outline.table.has_compiled_metrics:
        lines += _comment("The metrics that were compiled into the model may not fit what its signature returns.")
        lines += ["options { include_default_metrics { value: false } }"]
    return "\n".join(lines) + "\n"


def _two_model_specs(outline: Outline) -> Iterator[str]:
    fields = list(_model_spec(outline))
    yield from _block("model_specs", ['name: "candidate"', *fields])
    yield from _comment(
        "The baseline lacks the function, so it gets the candidate's labels. "
        "Remove this spec, and the name above, once a model with the function is blessed."
    )
    shared = [field for field in fields if not field.startswith(("#", "preprocessing_function_names"))]
    yield from _block("model_specs", ['name: "baseline"', "is_baseline: true", *shared])


def _model_spec(outline: Outline) -> Iterator[str]:
    heads = outline.heads
    if outline.table.signature:
        yield f"signature_name: {_string(outline.table.signature)}"
    if outline.needs_signature:
        yield from _comment("The model that `mend` or `SignatureGen` writes has this function. The original doesn't.")
    for function in outline.functions:
        yield f"preprocessing_function_names: {_string(function)}"
    if outline.table.predicts_dict and len(heads) == 1:
        yield f"prediction_key: {_string(heads[0].output.name)}"
    for head in heads:
        output = head.output.name if len(heads) > 1 else None
        yield from _comment(_explain_label(head))
        yield _key_field("label", head.label.feature.key, output)
        yield from _comment(head.weighting.comment)
        if head.weighting.weight:
            yield _key_field("example_weight", head.weighting.weight.key, output)


def _explain_label(head: Head) -> str:
    label = head.label
    text = f"The label is {label.feature.described}, for {head.task}: {_REASONS[label.sign]}."
    text += f" Its correlation with the prediction is {label.correlation:.2f}."
    if others := [f"{other.feature.described} has {other.correlation:.2f}" for other in head.others[:_MAX_OTHERS]]:
        text += f" Of the others that could be the label, {', '.join(others)}."
    if any(other.sign is label.sign for other in head.others):
        text += " CHOOSE: only the fit speaks for this one."
    return text


def _key_field(kind: str, key: str, output: str | None) -> str:
    if output is None:
        return f"{kind}_key: {_string(key)}"
    return f"{kind}_keys {{ key: {_string(output)} value: {_string(key)} }}"


def _metrics_specs(head: Head, *, is_named: bool, has_baseline: bool) -> Iterator[str]:
    def spec(metrics: Sequence[DraftMetric], *fields: str) -> Iterator[str]:
        name = [f"output_names: {_string(head.output.name)}"] if is_named else []
        lines = [line for metric in metrics for line in _metric(metric, has_baseline)]
        return _block("metrics_specs", [*name, *fields, *lines])

    if of_second_class := [metric for metric in head.metrics if metric.of_second_class]:
        yield from spec(of_second_class, "binarize { class_ids { values: 1 } }")
    yield from spec([*(metric for metric in head.metrics if not metric.of_second_class), DraftMetric("ExampleCount")])


def _metric(metric: DraftMetric, has_baseline: bool) -> Iterator[str]:
    fields = [f"class_name: {_string(metric.class_name)}", *_settings(metric.settings)]
    if metric.bound:
        yield from _block("metrics", [*fields, *_block("threshold", _threshold(metric.bound, has_baseline))])
    else:
        yield f"metrics {{ {' '.join(fields)} }}"


def _settings(settings: Mapping[str, object]) -> list[str]:
    return [f"config: '{json.dumps(settings)}'"] if settings else []


def _threshold(bound: Bound, has_baseline: bool) -> Iterator[str]:
    side = "lower_bound" if bound.direction is Direction.HIGHER_IS_BETTER else "upper_bound"
    yield from _comment(
        f"CHOOSE: set the bound that your use needs. This one is only a little better than "
        f"{bound.blind:.{_BOUND_DIGITS}g}, the score of a model that ignores its input."
    )
    yield f"value_threshold {{ {side} {{ value: {bound.value:.{_BOUND_DIGITS}g} }} }}"
    if has_baseline:
        allowed = -_NO_WORSE * bound.direction.value
        yield from _comment("CHOOSE: how much worse than the baseline a model may be. This allows nothing.")
        yield f"change_threshold {{ direction: {bound.direction.name} absolute {{ value: {allowed:g} }} }}"


def _block(name: str, lines: Iterable[str]) -> Iterator[str]:
    yield f"{name} {{"
    yield from (f"  {line}" for line in lines)
    yield "}"


def _comment(text: str) -> list[str]:
    lines = textwrap.wrap(printable(text), _COMMENT_WIDTH, break_long_words=False, break_on_hyphens=False)
    return [f"# {line}" for line in lines]


def _string(text: str) -> str:
    return f'"{text_encoding.CEscape(text, as_utf8=True)}"'
