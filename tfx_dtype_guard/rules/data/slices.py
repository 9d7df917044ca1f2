"""Slices and queries"""

import math
from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.evidence.plan import Slice, spelled
from tfx_dtype_guard.rules.base import Evidence, Problem, located, rule, share
from tfx_dtype_guard.rules.core.edits import Change, Edit, setting
from tfx_dtype_guard.words import count, did_you_mean, nearest


def _computed(ev: Evidence) -> tuple[Slice, ...]:
    return ev.plan.computed_slices


def _absent(ev: Evidence, each: Slice) -> list[str]:
    unsure = any(model.missing_functions or model.load_error for model in ev.models.values())
    return [
        key for key in each.features if key in ev.scan.rows_with_key and not ev.scan.rows_with_key[key] and not unsure
    ]


@rule("slice-key-not-found")
def slice_key_not_found(ev: Evidence) -> Iterator[Any]:
    """A slicing key is in no example, raw or transformed.

    The Evaluator leaves those slices out without a word, and blesses a model that fails on them.

    Bad: `slicing_specs { feature_keys: "iland" }`
    Good: `slicing_specs { feature_keys: "island" }`
    """
    known = ev.features.union(*(model.transformed for model in ev.models.values()))
    for each in _computed(ev):
        for key in _absent(ev, each):
            close = nearest(key, known - {key}, 0.75)
            if ev.complete or close:
                yield Problem(
                    f"the slicing key `{key}` is in none of {count(ev.scan.rows, 'example')}",
                    did_you_mean(
                        key,
                        known - {key},
                        "name a raw feature, or an output of a preprocessing function that the config calls",
                    ),
                    {"config": spelled(each.path)},
                    ("the Evaluator would leave these slices out, and judge the model without them",),
                    edits=tuple(_renamed(each, key, name) for name in close),
                )


def _renamed(each: Slice, old: str, new: str) -> Edit:
    if old in each.keys:
        return setting((*each.path, "feature_keys"), [new if key == old else key for key in each.keys])
    path = (*each.path, "feature_values")
    return Edit(f"slice by `{new}`, not `{old}`", (Change((*path, new), source=(*path, old)), Change((*path, old))))


@rule("empty-slice", "warning")
def empty_slice(ev: Evidence) -> Iterator[Any]:
    """No example is in a slice.

    The data may lack it just this once. It is an error where a threshold needs that slice, or where it is the only
    slice, since no model can then be blessed. TFMA reads a value such as "7" as a number, which no string equals.

    Bad: `feature_values { key: "island" value: "dream" }`, where the data has "Dream".
    Good: the value as the data spells it.
    """
    computed = _computed(ev)
    nothing = bool(ev.plan.thresholds) and not any(map(ev.scan.rows_in_slice.get, computed))
    for each in ev.plan.slices:
        if ev.complete and each in ev.scan.rows_in_slice and not ev.scan.rows_in_slice[each] and not _absent(ev, each):
            needed = nothing or any(each in threshold.slices for threshold in ev.plan.thresholds)
            yield Problem(
                f"no example is in the slice `{each}`" + (", so no model can be blessed" if needed else ""),
                "spell the value as the data does, or remove the slice",
                {"config": spelled(each.path)},
                severity="error" if needed else "warning",
            )


@rule("threshold-slice-not-computed", proved_by_sample=True)
def threshold_slice_not_computed(ev: Evidence) -> Iterator[Any]:
    """A threshold is for a slice that the config doesn't compute, so no model can be blessed.

    `per_slice_thresholds` picks among the config's `slicing_specs`; it adds none.

    Bad: a per-slice threshold on `island`, and only the overall slice.
    Good: `slicing_specs { feature_keys: "island" }` as well.
    """

    def covers(computed: Slice, wanted: Slice) -> bool:
        fixed, asked = dict(computed.values), dict(wanted.values)
        return set(computed.features) == set(wanted.features) and all(asked.get(k, v) == v for k, v in fixed.items())

    for wanted in ev.plan.threshold_only_slices:
        if not any(each.sql or covers(each, wanted) for each in _computed(ev)) and not wanted.sql:
            yield Problem(
                f"a threshold is for the slice `{wanted}`, which the config doesn't compute",
                "add that slice to `slicing_specs`",
                {"config": spelled(wanted.path)},
                explains=("empty-slice",),
            )


@rule("sql-slice-dropped", proved_by_sample=True)
def sql_slice_dropped(ev: Evidence) -> Iterator[Any]:
    """The config has `slice_keys_sql`, which this release of TFX drops without a word.

    TFX 1.21 has no SQL engine. The slices vanish, and a model that fails on them is blessed.

    Bad: `slicing_specs { slice_keys_sql: "SELECT ..." }` on TFX 1.21.
    Good: `feature_keys` on a feature that holds the slice.
    """
    for each in _computed(ev):
        if each.sql and not ev.plan.sql_works:
            yield Problem(
                "this release of TFX drops SQL slices, and judges the model without them",
                "make the slice a feature, in Transform say, and use `feature_keys`",
                {"config": spelled(each.path)},
            )


@rule("small-slice")
def small_slice(ev: Evidence) -> Iterator[Any]:
    """A slice is smaller than `min_slice_size`, so no model can be blessed.

    TFMA removes the metrics of such a slice, and then fails every threshold on it with "Metric not found."

    Bad: `min_slice_size: 50` and a threshold, with a slice of 3 examples.
    Good: coarser slices, or no `min_slice_size`.
    """
    size, index = min(
        ((size, ev.plan.slices.index(at.spec)) for at, size in ev.scan.slice_sizes.items()), default=(None, 0)
    )
    if ev.complete and size is not None and size < ev.plan.min_slice_size:
        each = ev.plan.slices[index]
        yield Problem(
            f"a slice of `{each}` has {count(size, 'example')}, under `min_slice_size`, so no model can be blessed",
            f"slice more coarsely, or lower `options.min_slice_size` from {ev.plan.min_slice_size}",
            {"config": spelled(each.path) or "options.min_slice_size"},
        )


@rule("bad-query-key")
def bad_query_key(ev: Evidence) -> Iterator[Any]:
    """A `query_key` is not a raw feature with one value in every example.

    Examples without it are all ranked as one query.

    Bad: `query_key: "query_xf"`, an output of Transform.
    Good: `query_key: "query"`, the raw feature.
    """
    for key, uneven in ev.scan.rows_lacking_key.items():
        if uneven and (metrics := tuple(metric for metric in ev.plan.metrics if metric.query_key == key)):
            path, others = (*metrics[0].path[:2], "query_key"), ev.features - {key}
            close = [] if key in ev.features else nearest(key, others, 0.75)
            yield Problem(
                f"the query key `{key}` is missing, or has several values, in {share(ev, uneven)}",
                did_you_mean(key, close, "name a raw feature that has one value in every example"),
                {"config": spelled(path)},
                explains_crashes_of=metrics,
                edits=tuple(setting(path, name) for name in close),
                **located(ev, uneven),
            )


@rule("missing-gain")
def missing_gain(ev: Evidence) -> Iterator[Any]:
    """NDCG's `gain_key` is missing in some examples, or in all.

    The Evaluator crashes on their queries.

    Bad: a relevance grade only on the documents that were judged.
    Good: the grade 0 on the others.
    """
    for key in sorted(ev.plan.gain_keys):
        if lacking := ev.scan.rows_lacking_key.get(key):
            metrics = tuple(metric for metric in ev.plan.metrics if metric.settings.get("gain_key") == key)
            yield Problem(
                f"NDCG's gain `{key}` is missing in {share(ev, lacking)}",
                did_you_mean(key, () if key in ev.features else ev.features, "give every example a gain"),
                {"config": spelled(metrics[0].path)},
                explains_crashes_of=metrics,
                **located(ev, lacking),
            )


@rule("short-query")
def short_query(ev: Evidence) -> Iterator[Any]:
    """A query has fewer examples than a metric's top k.

    Precision, Recall and their kin crash on it. NDCG does not.

    Bad: `top_k_list { values: 10 }`, and a query with 7 results.
    Good: a k that every query reaches.
    """
    for metric in ev.plan.metrics:
        sizes = [size for (_, key), size in ev.scan.query_sizes.items() if key == metric.query_key]
        seen = ev.scan.outputs.get(metric.output_key)
        counts_hits = metric.top_k and metric.requirements and metric.requirements.binary_labels
        scores = min(sizes) * seen.prediction.width if sizes and seen else math.inf
        if ev.complete and counts_hits and scores < max(metric.top_k):
            headline = f"a query has {count(int(scores), 'score')}, but the config asks for its top {max(metric.top_k)}"
            yield Problem(headline, "lower k, or leave short queries out", {"config": spelled(metric.path)})
