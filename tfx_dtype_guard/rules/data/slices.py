"""Slices"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.counts import RowSample
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.groups import Grouping
from tfx_dtype_guard.evidence.models import Models
from tfx_dtype_guard.evidence.plan import Plan, Slice
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import TYPO_CUTOFF, Change, Edit, setting
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import count, did_you_mean, nearest


@rule("slice-key-not-found")
def slice_key_not_found(
    plan: Plan, examples: ExamplesInfo, models: Models, scan: Scan, full_scan: Scan | None
) -> Iterator[Problem]:
    """A slicing key is in no example, raw or transformed.

    The Evaluator leaves those slices out without a word, and blesses a model that fails on them.

    Bad: `slicing_specs { feature_keys: "iland" }`
    Good: `slicing_specs { feature_keys: "island" }`
    """
    features = examples.features.union(*(model.transformed for model in models.values()))
    advice = "name a raw feature, or an output of a preprocessing function that the config calls"
    for spec in plan.computed_slices:
        for key in _absent_keys(spec, models, scan):
            others = features - {key}
            similar = nearest(key, others, TYPO_CUTOFF)
            if full_scan is None and not similar:
                continue  # it is no typo, and a later row may have it
            yield Problem(
                headline=f"the slicing key `{key}` is in none of {count(scan.rows, 'example')}",
                help=did_you_mean(key, others, advice),
                facts=config_fact(spec.path),
                notes=("the Evaluator would leave these slices out, and judge the model without them",),
                edits=tuple(_rename_key(spec, key, name) for name in similar),
            )


def _absent_keys(spec: Slice, models: Models, scan: Scan) -> list[str]:
    """The spec's keys that the scan looked for, and found in no row."""
    if any(model.missing_functions or model.load_error for model in models.values()):
        return []  # a function that didn't run might have made them
    return [key for key in spec.features if key in scan.rows_with_key and not scan.rows_with_key[key]]


def _rename_key(spec: Slice, old: str, new: str) -> Edit:
    if old in spec.keys:
        return setting((*spec.path, "feature_keys"), [new if key == old else key for key in spec.keys])
    values = (*spec.path, "feature_values")
    changes = (Change((*values, new), source=(*values, old)), Change((*values, old)))
    return Edit(f"slice by `{new}`, not `{old}`", changes)


@rule("empty-slice", "warning")
def empty_slice(plan: Plan, models: Models, full_scan: Scan) -> Iterator[Problem]:
    """No example is in a slice.

    This is a warning, since the data may lack the slice just this once. It is an error where a threshold needs that
    slice, or where it is the only slice, since no model can then be blessed. TFMA reads a value such as "7" as a
    number, so it never matches a feature that holds strings.

    Bad: `feature_values { key: "island" value: "dream" }`, where the data has "Dream".
    Good: the value as the data spells it.
    """
    for spec in plan.slices:
        is_empty = spec in full_scan.rows_in_slice and not full_scan.rows_in_slice[spec]
        if not is_empty or _absent_keys(spec, models, full_scan):  # those are for `slice-key-not-found`
            continue
        needed = _blessing_needs(spec, plan, full_scan)
        consequence = ", so no model can be blessed" if needed else ""
        yield Problem(
            headline=f"no example is in the slice `{spec}`{consequence}",
            help="spell the value as the data does, or remove the slice",
            facts=config_fact(spec.path),
            severity="error" if needed else "warning",
        )


def _blessing_needs(spec: Slice, plan: Plan, scan: Scan) -> bool:
    """Whether a threshold names the slice, or has no other slice with rows to be judged on."""
    if any(spec in threshold.slices for threshold in plan.thresholds):
        return True
    some_slice_has_rows = any(scan.rows_in_slice.get(computed) for computed in plan.computed_slices)
    return bool(plan.thresholds) and not some_slice_has_rows


@rule("threshold-slice-not-computed", proved_by_sample=True)
def threshold_slice_not_computed(plan: Plan) -> Iterator[Problem]:
    """A threshold is for a slice that the config doesn't compute, so no model can be blessed.

    `per_slice_thresholds` picks among the config's `slicing_specs`; it adds none.

    Bad: a per-slice threshold on `island`, and only the overall slice.
    Good: `slicing_specs { feature_keys: "island" }` as well.
    """
    for wanted in plan.threshold_only_slices:
        if wanted.sql or any(computed.sql or computed.overlap(wanted) for computed in plan.computed_slices):
            continue  # the guard doesn't read SQL
        yield Problem(
            headline=f"a threshold is for the slice `{wanted}`, which the config doesn't compute",
            help="add that slice to `slicing_specs`",
            facts=config_fact(wanted.path),
            explains=("empty-slice",),
        )


@rule("sql-slice-dropped", proved_by_sample=True)
def sql_slice_dropped(plan: Plan) -> Iterator[Problem]:
    """The config has `slice_keys_sql`, which this release of TFX drops without a word.

    TFX 1.21 has no SQL engine. The slices vanish, and a model that fails on them is blessed.

    Bad: `slicing_specs { slice_keys_sql: "SELECT ..." }` on TFX 1.21.
    Good: `feature_keys` on a feature that holds the slice.
    """
    if plan.sql_works:
        return
    for spec in plan.computed_slices:
        if spec.sql:
            yield Problem(
                headline="this release of TFX drops SQL slices, and judges the model without them",
                help="make the slice a feature, in Transform say, and use `feature_keys`",
                facts=config_fact(spec.path),
            )


@rule("small-slice")
def small_slice(plan: Plan, full_scan: Scan) -> Iterator[Problem]:
    """A slice is smaller than `min_slice_size`, so no model can be blessed.

    TFMA removes the metrics of such a slice, and then fails every threshold on it with "Metric not found."

    Bad: `min_slice_size: 50` and a threshold, with a slice of 3 examples.
    Good: coarser slices, or no `min_slice_size`.
    """
    counted = [spec for spec in plan.computed_slices if Grouping(spec) in full_scan.groups]
    if not counted:
        return
    spec = min(counted, key=lambda spec: full_scan.groups[Grouping(spec)].smallest.rows)
    smallest = full_scan.groups[Grouping(spec)].smallest
    if smallest.rows >= plan.min_slice_size:
        return
    size = count(smallest.rows, "example")
    yield Problem(
        headline=f"a slice of `{spec}` has {size}, under `min_slice_size`, so no model can be blessed",
        help=f"slice more coarsely, or lower `options.min_slice_size` from {plan.min_slice_size}",
        facts=config_fact(spec.path or ("options", "min_slice_size")),  # a slice that TFMA added has no path
        samples=(RowSample(smallest.record_id),),
        explains=("tiny-slice",),
    )


@rule("slice-by-vector", "warning")
def slice_by_vector(plan: Plan, full_scan: Scan) -> Iterator[Problem]:
    """A slicing key is a one-hot or multi-hot vector.

    TFMA slices by a feature's values, not by their positions. That gives the slices 0 and 1, which hold the same
    examples.

    Bad: `feature_keys: "island_one_hot"`
    Good: `feature_keys: "island"`, the feature that the vector is made from.
    """
    for spec in plan.computed_slices:
        for key in spec.features:
            vectors = full_scan.rows_with_indicator.get(key)
            if vectors and vectors.rows == full_scan.rows_with_key[key].rows:
                yield Problem(
                    headline=f"the slicing key `{key}` is a vector of 0s and 1s, so its only slices are 0 and 1",
                    help="slice by the feature that the vector is made from",
                    facts=config_fact(spec.path),
                )
