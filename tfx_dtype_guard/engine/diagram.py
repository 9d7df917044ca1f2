"""What the report draws for each output: the label's way to the metrics, the prediction, and their distributions."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.counts import MAX_BINS
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.profile import MAX_TEXTS, Profile, ValueFlag
from tfx_dtype_guard.evidence.sample import LabelOrigin
from tfx_dtype_guard.report import Output, Step, StepKind
from tfx_dtype_guard.rules.core.facts import shape_of
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs, inputs_of_metrics
from tfx_dtype_guard.words import clip, printable

Bars = tuple[tuple[str, int], ...]  # each a class or a range, with its count
ClassNames = Mapping[int, str]

# These keep the page small.
_MAX_OUTPUTS = 12
_MAX_STEP_NAME = 200
_MAX_BAR_NAME = 60

_EDGE_DIGITS = range(4, 18)  # from what is easy to read, to what tells any two floats apart

_MIN_ROWS_OF_A_CLASS = 5  # a string that fewer rows have may be one person's


def outputs(evidence: Evidence, verdicts: Sequence[Verdict]) -> tuple[Output, ...]:
    """The outputs that some metric scores, the candidate model's first."""
    if evidence.models is None:
        return ()
    by_output: dict[OutputKey, list[MetricInputs]] = {}
    for inputs in inputs_of_metrics(evidence):
        by_output.setdefault(inputs.metric.output_key, []).append(inputs)
    scored = [group for group in by_output.values() if any(inputs.reads_label or inputs.prediction for inputs in group)]
    scored.sort(key=lambda group: group[0].model_plan.role == "baseline")
    return tuple(_output(group, verdicts) for group in scored[:_MAX_OUTPUTS])


def _output(metrics: Sequence[MetricInputs], verdicts: Sequence[Verdict]) -> Output:
    metrics = [_without_borrowed_label(inputs) for inputs in metrics]
    inputs = metrics[0]  # they all get the same labels and predictions
    broken = _broken_steps(inputs, verdicts)
    class_names = dict(enumerate(inputs.lookup.class_names)) or inputs.label_origin.class_names

    label_counts = predicted_counts = None
    scores_classes = any(metric.reads_label and not metric.requirements.same_scale for metric in metrics)
    if scores_classes:
        label_counts = inputs.profile.label_counts
        predicted_counts = inputs.profile.predicted_counts

    return Output(
        model=inputs.model_plan.role,
        name=inputs.metric.output,
        label_path=_label_path(metrics, broken),
        prediction=_step("prediction", _prediction_name(inputs), broken, inputs.prediction),
        labels=_label_bars(inputs.label, label_counts, class_names),
        predictions=_bars(inputs.prediction, predicted_counts, class_names if inputs.classes > 1 else {}),
    )


def _without_borrowed_label(inputs: MetricInputs) -> MetricInputs:
    """Where a model lacks the label's function, the scan has counted what the other model's function made."""
    if inputs.label_function not in inputs.model.missing_functions:
        return inputs
    profile = replace(inputs.profile, label=Profile(), label_counts_by_width={})
    return replace(inputs, profile=profile, label_origin=LabelOrigin())


def _broken_steps(inputs: MetricInputs, verdicts: Sequence[Verdict]) -> set[StepKind | None]:
    problems = [verdict.problem for verdict in verdicts if not verdict.waived]
    return {
        problem.step
        for problem in problems
        if problem.model in (None, inputs.model_plan.role) and problem.output in (None, inputs.metric.output)
    }


def _step(kind: StepKind, name: str, broken: Collection[StepKind | None], profile: Profile | None = None) -> Step:
    return Step(
        kind=kind,
        name=clip(name, _MAX_STEP_NAME),
        dtype=profile.dtype if profile else "",
        shape=shape_of(profile) if profile else "",
        broken=kind in broken,
    )


def _label_path(metrics: Sequence[MetricInputs], broken: Collection[StepKind | None]) -> tuple[Step, ...]:
    inputs = metrics[0]
    origin = inputs.label_origin
    if inputs.label_function and origin.sources:
        steps = [_step("feature", ", ".join(origin.sources), broken, origin.source_profile)]
    elif inputs.label and not inputs.label_function:
        steps = [_step("feature", inputs.label_key, broken, inputs.label)]
    else:
        steps = [_step("feature", "the examples", broken)]

    if inputs.label_function or "function" in broken:
        function = inputs.label_function or ", ".join(inputs.model_plan.functions) or "none is called"
        steps.append(_step("function", function, broken))
    steps.append(_step("label", inputs.label_key or "unset", broken, inputs.label))
    readers = dict.fromkeys(metric.name for metric in metrics if metric.reads_label)
    steps.append(_step("metric", ", ".join(readers) or inputs.name, broken))
    return tuple(steps)


def _prediction_name(inputs: MetricInputs) -> str:
    called = " / ".join(filter(None, [inputs.model.predicts_with, inputs.lookup.chosen]))
    return called or inputs.model_plan.key("prediction", inputs.metric.output) or "the model"


def _label_bars(label: Profile, class_counts: np.ndarray | None, class_names: ClassNames) -> Bars:
    """Ids of no class are drawn by their value. A sequence has no histogram, so there they share one bar."""
    if class_counts is None or not label[ValueFlag.NO_CLASS]:
        return _bars(label, class_counts, class_names)
    if by_value := _bars(label, None, class_names):
        return by_value
    steps = sum(math.prod(shape) * count.rows for shape, count in label.shapes.items())
    return (*_bars(label, class_counts, class_names), ("no class", steps - int(class_counts.sum())))


def _bars(profile: Profile, class_counts: np.ndarray | None, class_names: ClassNames) -> Bars:
    if profile.is_string:
        return _text_bars(profile.texts)
    if class_counts is not None:
        commonest = np.argsort(-class_counts, kind="stable")[:MAX_BINS].tolist()
        return tuple((class_names.get(i, str(i)), int(class_counts[i])) for i in sorted(commonest))
    return _histogram_bars(profile, class_names)


def _text_bars(texts: Mapping[bytes, int]) -> Bars:
    """Of a column with many distinct strings only the common ones are drawn: the others may be free text."""
    min_rows = _MIN_ROWS_OF_A_CLASS if len(texts) >= MAX_TEXTS else 1
    drawn = sorted(text for text, rows in texts.items() if rows >= min_rows)
    return tuple((clip(printable(text), _MAX_BAR_NAME), texts[text]) for text in drawn)


def _histogram_bars(profile: Profile, class_names: ClassNames) -> Bars:
    width = math.ldexp(1, profile.histogram.exponent)
    counts = profile.histogram.counts
    if profile.low == profile.high:
        by_value = {profile.low: sum(counts.values())}
    elif width <= 1 and not profile[ValueFlag.FRACTIONAL]:  # each bin holds one whole number
        by_value = {index * width: rows for index, rows in sorted(counts.items())}
    else:
        bins = range(min(counts, default=0), max(counts, default=-1) + 1)
        edges = _told_apart([i * width for i in range(bins.start, bins.stop + 1)])
        return tuple(
            (f"{low} to {high}", counts.get(i, 0)) for i, low, high in zip(bins, edges, edges[1:], strict=False)
        )
    return tuple((class_names.get(int(value), f"{value:g}"), rows) for value, rows in by_value.items())


def _told_apart(edges: Sequence[float]) -> list[str]:
    """The edges with as few digits as leave no two alike."""
    spellings = ([f"{edge:.{digits}g}" for edge in edges] for digits in _EDGE_DIGITS)
    return next(spelled for spelled in spellings if len(set(spelled)) == len(set(edges)))
