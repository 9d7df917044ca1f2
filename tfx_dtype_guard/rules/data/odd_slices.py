"""Slices that give no real number"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.groups import (
    TINY_ROWS,
    Grouping,
    Oddity,
    divides_by_weights,
)
from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Path, Plan, Slice
from tfx_dtype_guard.evidence.replay import Replay
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import Edit
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.rules.core.slice_edits import confining_edits
from tfx_dtype_guard.rules.core.slice_harm import Harm, OddSlices, find_odd_slices
from tfx_dtype_guard.words import count

_ONE_CLASS = (Oddity.NO_POSITIVES, Oddity.NO_NEGATIVES, Oddity.ONE_LABEL)
_HELP = (
    "put the threshold in `per_slice_thresholds`, and name there only the overall slice and the `feature_values` "
    "that can bear it; or slice more coarsely"
)


_CONSEQUENCES = {
    Harm.NOISY: "one wrong prediction there can refuse a good model",
    Harm.UNTESTED: "any model passes there",
    Harm.EMPTY: "any model passes",
    Harm.IMPOSSIBLE: "no model can be blessed",
}


@rule("one-class-slice")
def one_class_slice(plan: Plan, models: Models, full_scan: Scan, replay: Replay) -> Iterator[Problem]:
    """A threshold applies to slices whose labels are all alike, or that lack a class which its metric needs.

    A `threshold` holds on every slice. AUC is 0 on such a slice and Recall is NaN, whatever the model. It is an error
    where no model can then be blessed, or where the threshold has only such slices and every model passes it.

    Bad: a lower bound on AUC, and a country with no positives.
    Good: the bound in `per_slice_thresholds`, for the overall slice and the large countries.
    """
    yield from _problems(_ONE_CLASS, plan, find_odd_slices(plan, models, full_scan, replay))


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
        yield from _problems([Oddity.WEIGHTLESS], plan, find_odd_slices(plan, models, full_scan, replay))


@rule("tiny-slice", "warning")
def tiny_slice(plan: Plan, models: Models, full_scan: Scan, replay: Replay) -> Iterator[Problem]:
    """A threshold applies to slices of one or two examples.

    It must hold on every one of them, so a single wrong prediction can refuse a good model.

    Bad: a `threshold` on accuracy, and slices by height and weight.
    Good: the same bound in `per_slice_thresholds`, for the overall slice.
    """
    yield from _problems([Oddity.TINY], plan, find_odd_slices(plan, models, full_scan, replay))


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


def _problems(oddities: Sequence[Oddity], plan: Plan, found: Sequence[OddSlices]) -> Iterator[Problem]:
    """One for each spec, about the threshold that is worst off. They share an edit, which mends them all."""
    own = [odd for odd in found if odd.kind.oddity in oddities]
    for spec in dict.fromkeys(odd.spec for odd in own):
        worst = max((odd for odd in own if odd.spec == spec), key=lambda odd: odd.harm)
        alike = [odd for odd in own if _subject(odd) == _subject(worst)]
        slices = sum((odd.slices for odd in alike), RowCount())
        yield Problem(
            headline=(
                f"the threshold on `{worst.threshold.name}` applies to {_how_many(slices, worst)} with "
                f"{_describe(alike)}, so {_CONSEQUENCES[worst.harm]}"
            ),
            help=_HELP,
            snippet=_snippet(spec),
            facts=config_fact(worst.threshold.path),
            notes=_notes(worst),
            samples=slices.samples,
            severity="error" if worst.harm >= Harm.EMPTY else "warning",
            explains=() if worst.harm is Harm.UNTESTED else ("tiny-slice",),
            edits=() if worst.harm is Harm.UNTESTED else _edits(plan, found),
        )


def _subject(odd: OddSlices) -> tuple[object, ...]:
    return odd.spec, odd.threshold, odd.harm, odd.kind.class_id


def _edits(plan: Plan, found: Sequence[OddSlices]) -> tuple[Edit, ...]:
    """An edit can't name a slice's value, and to drop a spec that has sound slices could bless a bad model."""
    harmful = [odd for odd in found if odd.harm is not Harm.UNTESTED]
    if any(odd.tests_other_slices for odd in harmful):
        return ()
    unfit: defaultdict[Path, set[Slice]] = defaultdict(set)
    for odd in harmful:
        unfit[odd.threshold.path].add(odd.spec)
    return confining_edits(plan, unfit)


def _snippet(spec: Slice) -> tuple[str, ...]:
    values = " ".join(f'feature_values {{ key: "{key}" value: "..." }}' for key in spec.features)
    return (
        "per_slice_thresholds {",
        "  slicing_specs { }",
        f"  slicing_specs {{ {values} }}",
        "  threshold { ... }",
        "}",
    )


def _how_many(slices: RowCount, odd: OddSlices) -> str:
    if not odd.spec.keys:
        return f"the slice `{odd.spec}`"
    return f"{slices.rows:,} of {count(odd.counts.groups, 'slice')} of `{odd.spec}`"


def _describe(alike: Sequence[OddSlices]) -> str:
    class_id = alike[0].kind.class_id
    of_class = "" if class_id is None else f" for class {class_id}"
    words = {
        Oddity.NO_POSITIVES: f"no positives{of_class}",
        Oddity.NO_NEGATIVES: f"no negatives{of_class}",
        Oddity.ONE_LABEL: "one label for all examples",
        Oddity.WEIGHTLESS: "only weights of 0",
        Oddity.TINY: f"at most {TINY_ROWS} examples",
    }
    return " or ".join(words[odd.kind.oddity] for odd in alike)


def _notes(odd: OddSlices) -> tuple[str, ...]:
    where = "a slice's value is private, so each is shown by its first example"
    if odd.kind.oddity is Oddity.TINY:
        return (where,)
    return (f"`{odd.threshold.name}` is {odd.score:g} there, even for a perfect model", where)
