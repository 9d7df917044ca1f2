"""Evidence -> the parts of a report that describe the run: outputs, distributions, and what was not checked."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.counts import MAX_BINS
from tfx_dtype_guard.evidence.failure import FailureKind
from tfx_dtype_guard.evidence.profile import Profile, ValueFlag
from tfx_dtype_guard.report import Model, Output, Step, StepKind
from tfx_dtype_guard.rules import Verdict
from tfx_dtype_guard.rules.use import MetricInputs
from tfx_dtype_guard.words import batch_shape, clip, count, names, printable

Bars = tuple[tuple[str, int], ...]
_OUTPUTS = 12


def models(ev: Evidence) -> tuple[Model, ...]:
    return tuple(
        Model(role=ev.plan.model(name).role, path=m.path, type=m.type) for name, m in ev.models.items() if m.path
    )


def verified(ev: Evidence) -> tuple[str, ...]:
    matches = [run for run in ev.export.targets if run.outcome == "matches"]
    return tuple(
        f"`{r.signature}` matches on {r.target}, for {count(r.rows, 'example')} ({r.version})" for r in matches
    )


def not_checked(ev: Evidence) -> Iterator[str]:
    if not ev.complete:
        skipped = f"{count(ev.scan.skipped, 'example')} in failing batches" if ev.scan.skipped else ""
        damaged = (
            "the rest of each damaged file"
            if any(cause.kind == FailureKind.UNREADABLE_FILE for cause in ev.scan.failures)
            else ""
        )
        yield skipped or damaged or f"{'the other' if ev.scan.rows else 'the'} examples: an error ended the scan"
    if any(model.type == "tf_js" for model in ev.models.values()):
        yield "the predictions of a tf_js model: TFMA would download a program to compute them"
    elif not ev.replay.ran and ev.metrics:
        yield "the metrics: the model gave no predictions"
    if unclassified := sorted({metric.class_name for metric in ev.metrics if metric.requirements is None}):
        yield f"{names(unclassified, 20)}: checked for crashes only"
    if ev.plan.sql_works and any(each.sql for each in ev.plan.slices):
        yield "the SQL in `slice_keys_sql`"
    yield from ev.export.not_checked


def outputs(ev: Evidence, verdicts: list[Verdict]) -> tuple[Output, ...]:
    uses: dict[tuple[str, str], list[MetricInputs]] = {}
    for use in (MetricInputs(ev, metric) for metric in ev.metrics if ev.models):
        uses.setdefault(use.metric.output_key, []).append(use)
    scored = [group for group in uses.values() if any(use.reads_label or use.prediction for use in group)]
    scored.sort(key=lambda group: group[0].model.role == "baseline")
    return tuple(_output(group, verdicts) for group in scored[:_OUTPUTS])


def _output(uses: list[MetricInputs], verdicts: list[Verdict]) -> Output:
    use = uses[0]
    ev, role = use.ev, use.model.role
    problems = [verdict.problem for verdict in verdicts if not verdict.waived]
    broken = {p.step for p in problems if p.model in (None, role) and p.output in (None, use.metric.output)}

    def step(kind: StepKind, name: str, seen: Profile | None = None) -> Step:
        shape = batch_shape(seen.shape if len(seen.shapes) == 1 else (None,)) if seen else ""
        return Step(
            kind=kind, name=clip(name, 200), dtype=seen.dtype if seen else "", shape=shape, broken=kind in broken
        )

    function = use.loaded.transformed.get(use.key)
    sources = ev.label_sources.get(use.key) if function else None
    raw = ev.raw_labels.get(sources[0]) if sources and len(sources) == 1 else None
    path = [
        step("feature", ", ".join(sources or ["the examples"]), raw)
        if function or not use.label
        else step("feature", use.key, use.label)
    ]
    if function or "function" in broken:
        path.append(step("function", function or ", ".join(use.model.functions) or "none is called"))
    metrics = dict.fromkeys(each.name for each in uses if each.reads_label) or [use.name]
    path += [step("label", use.key or "unset", use.label), step("metric", ", ".join(metrics))]

    classes = dict(enumerate(use.pair.lookup.class_names)) or ev.class_names.get(use.key, {})
    is_vector_of_numbers = all(each.requirements.same_scale or not each.reads_label for each in uses)
    by_class = [None, None] if is_vector_of_numbers else [use.pair.label_counts, use.pair.predicted_counts]
    origin = " / ".join(filter(None, [use.loaded.predicts_with, use.pair.lookup.chosen])) or use.model.key(
        "prediction", use.metric.output
    )
    return Output(
        model=role,
        name=use.metric.output,
        label_path=tuple(path),
        prediction=step("prediction", origin or "the model", use.prediction),
        labels=_bars(use.label, None if use.label[ValueFlag.NO_CLASS] else by_class[0], classes),
        predictions=_bars(use.prediction, by_class[1], classes if use.classes > 1 else {}),
    )


def _bars(seen: Profile, by_class: np.ndarray | None, classes: Mapping[int, str]) -> Bars:
    if seen.is_string:
        return tuple((clip(printable(text), 60), rows) for text, rows in sorted(seen.texts.items()))
    if by_class is not None:
        shown = sorted(np.argsort(-by_class, kind="stable")[:MAX_BINS].tolist())
        return tuple((classes.get(i, str(i)), int(by_class[i])) for i in shown)
    width, counts = math.ldexp(1, seen.histogram.exponent), seen.histogram.counts
    if seen.low == seen.high or (width <= 1 and not seen[ValueFlag.FRACTIONAL]):
        values = {seen.low if seen.low == seen.high else index * width: rows for index, rows in sorted(counts.items())}
        return tuple((classes.get(int(value), f"{value:g}"), rows) for value, rows in values.items())
    every = range(min(counts, default=0), max(counts, default=-1) + 1)
    return tuple((f"{i * width:.4g} to {(i + 1) * width:.4g}", counts.get(i, 0)) for i in every)
