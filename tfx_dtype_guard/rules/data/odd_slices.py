"""Slices that give no real number"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.groups import (
    TINY_ROWS,
    GroupCounts,
    Grouping,
    Oddity,
    divides_by_weights,
    groupings_of_threshold,
)
from tfx_dtype_guard.evidence.models import Models, all_metrics
from tfx_dtype_guard.evidence.output import OutputProfile
from tfx_dtype_guard.evidence.plan import Metric, Path, Plan, Slice, Threshold
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.requirements import Pairing
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.rules.core.slice_edits import confining_edits
from tfx_dtype_guard.words import count

_ONE_CLASS = (Oddity.NO_POSITIVES, Oddity.NO_NEGATIVES)
_HELP = "name only slices that can bear the threshold in `per_slice_thresholds`, or slice more coarsely"


class _Harm(IntEnum):
    """What odd slices do to a threshold, from the least to the worst."""

    NOISY = 1
    UNTESTED = 2  # any model passes on them
    EMPTY = 3  # and the threshold has no other slice
    IMPOSSIBLE = 4


_CONSEQUENCES = {
    _Harm.NOISY: "one wrong prediction there can refuse a good model",
    _Harm.UNTESTED: "any model passes there",
    _Harm.EMPTY: "any model passes",
    _Harm.IMPOSSIBLE: "no model can be blessed",
}


@dataclass(frozen=True)
class _OddSlices:
    """The slices of one spec that have one oddity, under one threshold."""

    threshold: Threshold
    spec: Slice
    counts: GroupCounts
    oddity: Oddity
    harm: _Harm
    score: float = math.nan  # of a model that is right on them

    @property
    def slices(self) -> RowCount:
        return self.counts[self.oddity]


@rule("one-class-slice")
def one_class_slice(plan: Plan, models: Models, full_scan: Scan, replay: Replay) -> Iterator[Problem]:
    """A threshold applies to slices with no positives or no negatives, and its metric needs them.

    A `threshold` holds on every slice. AUC is 0 on such a slice and Recall is NaN, whatever the model. It is an error
    where no model can then be blessed, or where the threshold has only such slices and every model passes it.

    Bad: a lower bound on AUC, and a country with no positives.
    Good: the bound in `per_slice_thresholds`, for the overall slice and the large countries.
    """
    yield from _problems(_ONE_CLASS, plan, _find_odd_slices(plan, models, full_scan, replay))


@rule("weightless-slice")
def weightless_slice(plan: Plan, models: Models, full_scan: Scan, replay: Replay | None) -> Iterator[Problem]:
    """All weights of a slice are 0, and a metric or a threshold needs some.

    ExactMatch crashes on such a slice. Other metrics give 0 or NaN, whatever the model. It is a warning where that
    passes a threshold which also holds on other slices.

    Bad: slicing by country, with the weight 0 on every example of one country.
    Good: those examples left out of the evaluated split.
    """
    if crashes := list(_divisions_by_zero(plan, full_scan)):
        yield from crashes
    elif replay:
        yield from _problems([Oddity.WEIGHTLESS], plan, _find_odd_slices(plan, models, full_scan, replay))


@rule("tiny-slice", "warning")
def tiny_slice(plan: Plan, models: Models, full_scan: Scan, replay: Replay) -> Iterator[Problem]:
    """A threshold applies to slices of one or two examples.

    It must hold on every one of them, so a single wrong prediction can refuse a good model.

    Bad: a `threshold` on accuracy, and slices by height and weight.
    Good: the same bound in `per_slice_thresholds`, for the overall slice.
    """
    yield from _problems([Oddity.TINY], plan, _find_odd_slices(plan, models, full_scan, replay))


def _divisions_by_zero(plan: Plan, scan: Scan) -> Iterator[Problem]:
    for metric in filter(divides_by_weights, plan.metrics):
        output = scan.outputs.get(metric.output_key)
        if output is None or output.weight.high <= 0:
            continue  # `zero-weights` reports that
        for spec in plan.computed_slices:
            counts = scan.groups.get(Grouping(spec, metric.output_key))
            if counts and (weightless := counts[Oddity.WEIGHTLESS]):
                at_fault = count(weightless.rows, "slice")
                yield Problem(
                    headline=f"every weight is 0 in {at_fault} of `{spec}`, so {metric.class_name} divides by zero",
                    help="leave those examples out, or slice in another way",
                    facts=config_fact(spec.path),
                    samples=weightless.samples,
                    model=plan.model(metric.model).role,
                )


def _find_odd_slices(plan: Plan, models: Models, scan: Scan, replay: Replay) -> list[_OddSlices]:
    found: list[_OddSlices] = []
    for threshold in plan.thresholds:
        metric = next(filter(threshold.applies_to, all_metrics(plan, models)), None)
        if metric and not metric.scale.is_count and threshold.bounds and threshold.output_key in scan.outputs:
            found += _under_threshold(threshold, metric, plan, scan, replay)
    return [odd for odd in found if odd.slices]


def _under_threshold(
    threshold: Threshold, metric: Metric, plan: Plan, scan: Scan, replay: Replay
) -> Iterator[_OddSlices]:
    counts_by_spec = {
        grouping.by: scan.groups[grouping]
        for grouping in groupings_of_threshold(threshold, plan)
        if grouping in scan.groups and isinstance(grouping.by, Slice)
    }
    output = scan.outputs[threshold.output_key]
    scores = {
        oddity: odd.right
        for oddity, odd in replay.odd_scores.get(threshold.key, {}).items()
        if _can_show(oddity, metric, output) and _says_nothing(odd.right, odd.wrong, metric)
    }
    real_slices = sum(_count_others(counts, scores) for counts in counts_by_spec.values())
    has_real_slice = real_slices > 0 or Slice() in plan.slices_under(threshold)
    for spec, counts in counts_by_spec.items():
        for oddity, score in scores.items():
            harm = _harm_of(score, threshold, has_real_slice=has_real_slice)
            yield _OddSlices(threshold, spec, counts, oddity, harm, score)
        if metric.scale.direction or metric.requirements is None:
            yield _OddSlices(threshold, spec, counts, Oddity.TINY, _Harm.NOISY)


def _can_show(oddity: Oddity, metric: Metric, output: OutputProfile) -> bool:
    """Whether the scan's count of that oddity is about what the metric gets."""
    if oddity is Oddity.WEIGHTLESS:
        return output.weight.high > 0  # `zero-weights` reports the rest
    if metric.requirements is None or metric.requirements.pairing is not Pairing.FLATTENED:
        return False
    if metric.top_k or metric.ranks or metric.aggregated or not output.prediction.is_probabilities:
        return False
    has_label_for_each_score = math.prod(output.label.shape) == math.prod(output.prediction.shape)
    return bool(metric.class_ids) or (has_label_for_each_score and output.label.is_probabilities)


def _says_nothing(right: float, wrong: float, metric: Metric) -> bool:
    """Whether a metric's results on a slice, for a right and a wrong model, are no measure of a model."""
    return math.isnan(right) or (right == wrong and metric.scale.direction is not None)


def _count_others(counts: GroupCounts, oddities: Iterable[Oddity]) -> int:
    """A slice has one of those oddities at most."""
    return counts.groups - sum(counts[oddity].rows for oddity in oddities)


def _harm_of(score: float, threshold: Threshold, *, has_real_slice: bool) -> _Harm:
    if not threshold.accepts(score, baseline=score):
        return _Harm.IMPOSSIBLE
    return _Harm.UNTESTED if has_real_slice else _Harm.EMPTY


def _problems(oddities: Sequence[Oddity], plan: Plan, found: Sequence[_OddSlices]) -> Iterator[Problem]:
    """One for each spec, about the threshold that is worst off. They share an edit, which mends them all."""
    unfit: defaultdict[Path, set[Slice]] = defaultdict(set)
    for odd in found:
        if odd.harm is not _Harm.UNTESTED:
            unfit[odd.threshold.path].add(odd.spec)

    own = [odd for odd in found if odd.oddity in oddities]
    for spec in dict.fromkeys(odd.spec for odd in own):
        worst = max((odd for odd in own if odd.spec == spec), key=lambda odd: odd.harm)
        alike = [odd for odd in own if (odd.spec, odd.threshold, odd.harm) == (spec, worst.threshold, worst.harm)]
        slices = sum((odd.slices for odd in alike), RowCount())
        yield Problem(
            headline=(
                f"the threshold on `{worst.threshold.name}` applies to {_how_many(slices, worst)} with "
                f"{_describe(alike)}, so {_CONSEQUENCES[worst.harm]}"
            ),
            help=_HELP,
            facts=config_fact(worst.threshold.path),
            notes=_notes(worst),
            samples=slices.samples,
            severity="error" if worst.harm >= _Harm.EMPTY else "warning",
            explains=() if worst.harm is _Harm.UNTESTED else ("tiny-slice",),
            edits=() if worst.harm is _Harm.UNTESTED else confining_edits(plan, unfit),
        )


def _how_many(slices: RowCount, odd: _OddSlices) -> str:
    if not odd.spec.keys:
        return f"the slice `{odd.spec}`"
    return f"{slices.rows:,} of {count(odd.counts.groups, 'slice')} of `{odd.spec}`"


def _describe(alike: Sequence[_OddSlices]) -> str:
    class_id = alike[0].threshold.class_id
    of_class = "" if class_id is None else f" for class {class_id}"
    words = {
        Oddity.NO_POSITIVES: f"no positives{of_class}",
        Oddity.NO_NEGATIVES: f"no negatives{of_class}",
        Oddity.WEIGHTLESS: "only weights of 0",
        Oddity.TINY: f"at most {TINY_ROWS} examples",
    }
    return " or ".join(words[odd.oddity] for odd in alike)


def _notes(odd: _OddSlices) -> tuple[str, ...]:
    where = "a slice's value is private, so each is shown by its first example"
    if odd.oddity is Oddity.TINY:
        return (where,)
    return (f"`{odd.threshold.name}` is {odd.score:g} there, even for a perfect model", where)
