"""Queries, for ranking metrics"""

import math
from collections.abc import Iterator

from tfx_dtype_guard.evidence.counts import RowSample
from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.groups import Grouping, Oddity, needs_one_weight_a_query, ranks_a_query
from tfx_dtype_guard.evidence.plan import (
    Metric,
    Plan,
    spec_of,
)
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import TYPO_CUTOFF, setting
from tfx_dtype_guard.rules.core.facts import config_fact, share
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule
from tfx_dtype_guard.words import count, did_you_mean, nearest

_MOST_QUERIES = 0.5  # a ranking metric is a mean over queries, which these then decide


@rule("bad-query-key")
def bad_query_key(plan: Plan, examples: ExamplesInfo, scan: Scan) -> Iterator[Problem]:
    """A `query_key` is not a raw feature with one value in every example.

    Examples without it are all ranked as one query.

    Bad: `query_key: "query_xf"`, an output of Transform.
    Good: `query_key: "query"`, the raw feature.
    """
    for key, lacking in scan.rows_lacking_key.items():
        metrics = tuple(metric for metric in plan.metrics if metric.query_key == key)
        if not lacking or not metrics:
            continue
        path = (*spec_of(metrics[0].path), "query_key")
        similar = [] if key in examples.features else nearest(key, examples.features, TYPO_CUTOFF)
        yield Problem(
            headline=f"the query key `{key}` is missing, or has several values, in {share(lacking, scan.rows)}",
            help=did_you_mean(key, similar, "name a raw feature that has one value in every example"),
            facts=config_fact(path),
            rows=lacking.rows,
            samples=lacking.samples,
            explains_crashes_of=metrics,
            edits=tuple(setting(path, name) for name in similar),
        )


@rule("missing-gain")
def missing_gain(plan: Plan, examples: ExamplesInfo, scan: Scan) -> Iterator[Problem]:
    """NDCG's `gain_key` is missing in some examples, or in all.

    The Evaluator crashes on their queries.

    Bad: a relevance grade only on the documents that were judged.
    Good: the grade 0 on the others.
    """
    for key in sorted(plan.gain_keys):
        lacking = scan.rows_lacking_key.get(key)
        if not lacking:
            continue
        metrics = tuple(metric for metric in plan.metrics if metric.settings.get("gain_key") == key)
        alternatives = () if key in examples.features else examples.features
        yield Problem(
            headline=f"NDCG's gain `{key}` is missing in {share(lacking, scan.rows)}",
            help=did_you_mean(key, alternatives, "give every example a gain"),
            facts=config_fact(metrics[0].path),
            rows=lacking.rows,
            samples=lacking.samples,
            explains_crashes_of=metrics,
        )


@rule("short-query")
def short_query(plan: Plan, full_scan: Scan) -> Iterator[Problem]:
    """A query has fewer examples than a metric's top k.

    Precision, Recall and similar metrics crash on such a query. NDCG does not.

    Bad: `top_k_list { values: 10 }`, and a query with 7 results.
    Good: a k that every query reaches.
    """
    for metric in filter(_counts_hits_in_top_k, plan.metrics):
        scores = _scores_in_shortest_query(metric, full_scan)
        top_k = max(metric.top_k)
        if scores is not None and scores < top_k:
            yield Problem(
                headline=f"a query has {count(scores, 'score')}, but the config asks for its top {top_k}",
                help="lower k, or leave short queries out",
                facts=config_fact(metric.path),
                samples=(RowSample(full_scan.groups[Grouping(metric.query_key)].smallest.record_id),),
                explains_crashes_of=(metric,),
            )


def _counts_hits_in_top_k(metric: Metric) -> bool:
    return bool(metric.top_k) and metric.requirements is not None and metric.requirements.binary_labels


def _scores_in_shortest_query(metric: Metric, scan: Scan) -> int | None:
    """None where the metric has no queries, or its output was never seen."""
    queries = scan.groups.get(Grouping(metric.query_key))
    output = scan.outputs.get(metric.output_key)
    if queries is None or output is None:
        return None
    return queries.smallest.rows * output.prediction.width


@rule("one-row-queries")
def one_row_queries(plan: Plan, full_scan: Scan) -> Iterator[Problem]:
    """Most queries have one example, so there is nothing to rank.

    A ranking metric gives every model the same score on such a query: a random one gets an NDCG of 1. It is an error
    where every query is like that and a threshold is on the metric, and otherwise a warning.

    Bad: `query_key: "doc_id"`, which no two examples share.
    Good: `query_key: "query_id"`.
    """
    ranking = [metric for metric in plan.metrics if ranks_a_query(metric) and _has_one_score(metric, full_scan)]
    for key in sorted({metric.query_key for metric in ranking}):
        queries = full_scan.groups.get(Grouping(key))
        if queries is None or queries[Oddity.ONE_ROW].rows <= _MOST_QUERIES * queries.groups:
            continue
        alone = queries[Oddity.ONE_ROW]
        metrics = [metric for metric in ranking if metric.query_key == key]
        gated = [metric for metric in metrics if any(threshold.applies_to(metric) for threshold in plan.thresholds)]
        first = (gated or metrics)[0]
        yield Problem(
            headline=f"{alone.rows:,} of the {queries.groups:,} queries by `{key}` have one example, "
            f"on which {first.class_name} is the same for every model",
            help="name the feature that the results of one search share, and not the id of a result",
            facts=config_fact((*spec_of(first.path), "query_key")),
            rows=alone.rows,
            samples=alone.samples,
            severity="error" if gated and alone.rows == queries.groups else "warning",
            explains=("short-query", "gate-tests-nothing"),
        )


def _has_one_score(metric: Metric, scan: Scan) -> bool:
    """An example with several scores may hold a whole list of results."""
    output = scan.outputs.get(metric.output_key)
    return output is not None and bool(output.prediction) and math.prod(output.prediction.shape) == 1


@rule("uneven-query-weights")
def uneven_query_weights(plan: Plan, scan: Scan) -> Iterator[Problem]:
    """The examples of one query have different weights.

    NDCG, MinLabelPosition and QueryStatistics weigh a query as a whole, and crash on such a query.

    Bad: a weight for each document, under NDCG.
    Good: the query's weight in each of its examples.
    """
    for metric in filter(needs_one_weight_a_query, plan.metrics):
        queries = scan.groups.get(Grouping(metric.query_key, metric.output_key))
        if queries is None or not queries[Oddity.UNEVEN_WEIGHTS]:
            continue
        uneven = queries[Oddity.UNEVEN_WEIGHTS]
        model_plan = plan.model(metric.model)
        key = model_plan.key("example_weight", metric.output)
        yield Problem(
            headline=f"the weight `{key}` differs within {uneven.rows:,} of the queries, but a query can have only one",
            help="give all examples of a query one weight, or leave the metric unweighted with `example_weights`",
            facts=config_fact(model_plan.key_path("example_weight", metric.output)),
            samples=uneven.samples,
            model=model_plan.role,
            explains_crashes_of=(metric,),
        )
