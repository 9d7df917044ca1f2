"""Makes one finding of a cause that shows in several metrics, outputs or models."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from tfx_dtype_guard.engine.verdict import Verdict
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.words import names

_MAX_METRIC_NAMES = 5  # so that the note fits on a line
_COMPILED_NOTE = (
    "the Evaluator adds a Keras model's compiled loss and metrics unless `options.include_default_metrics` is false"
)
BASELINE_NOTE = "the baseline model has the same fault"


def merge_metrics(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One verdict for all metrics of an output that a metric rule faults."""
    groups: dict[Hashable, list[Verdict]] = {}
    for position, verdict in enumerate(verdicts):
        key = (verdict.rule.code, verdict.inputs.metric.output_key) if verdict.inputs else position
        groups.setdefault(key, []).append(verdict)
    return [_merged(group) if group[0].inputs else group[0] for group in groups.values()]


def _merged(group: list[Verdict]) -> Verdict:
    """The clearest case speaks for all: an error, and of those the first by `_rank`."""
    group = sorted(group, key=_rank)
    errors = [verdict for verdict in group if verdict.own_severity == "error"]
    lead = (errors or group)[0]

    notes = []
    crash = next(filter(None, (_inputs(verdict).crash for verdict in errors or [lead])), "")
    depends_on_batches = _inputs(lead).label_is_patchy and _inputs(lead).needs_inputs
    if crash and not lead.rule.never_crashes and not depends_on_batches:
        notes.append(f'the Evaluator would fail with "{crash}"')
    affected = dict.fromkeys(inputs.name for inputs in map(_inputs, group) if inputs.reads_label or inputs.crashes)
    if len(affected) > 1:
        notes.append(f"this affects {names(affected, _MAX_METRIC_NAMES)}")
    if _inputs(lead).metric.compiled:
        notes.append(_COMPILED_NOTE)
    return replace(lead, problem=replace(lead.problem, notes=(*notes, *lead.problem.notes)))


def _rank(verdict: Verdict) -> tuple[bool, ...]:
    """First a metric that the blessing rests on, then one that the user wrote, then one that crashes."""
    inputs = _inputs(verdict)
    return not inputs.has_threshold, inputs.metric.compiled, not inputs.crashes


def _inputs(verdict: Verdict) -> MetricInputs:
    assert verdict.inputs is not None
    return verdict.inputs


def merge_repeats(verdicts: Sequence[Verdict]) -> list[Verdict]:
    """One verdict where a rule says the same of several outputs, or of both models. The one that blocks stays."""
    groups: dict[Hashable, list[Verdict]] = {}
    for verdict in sorted(verdicts, key=lambda verdict: (not verdict.blocks, _is_baselines(verdict))):
        groups.setdefault((verdict.rule.code, verdict.problem.headline), []).append(verdict)

    merged = []
    for first, *repeats in groups.values():
        in_both_models = not _is_baselines(first) and any(map(_is_baselines, repeats))
        merged.append(first.with_notes(BASELINE_NOTE) if in_both_models else first)
    return merged


def _is_baselines(verdict: Verdict) -> bool:
    return verdict.problem.model == "baseline"
