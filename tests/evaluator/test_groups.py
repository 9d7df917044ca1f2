"""Faults of a whole query or slice, whose rows may be in any batch and any file."""

import numpy as np
import pytest

from benchmarks.building import records
from tests.support.configs import WEIGHTED, at_least, config, metric_settings, top_k_per_query
from tests.support.evaluator import evaluate
from tests.support.exporting import echo
from tests.support.orders import write_shards
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check

TWO_WORKERS = ["--direct_running_mode=multi_threading", "--direct_num_workers=2"]


def ranked(queries, eval_config, weights=None):
    """The first and the second example of each query are in different files."""
    count = len(queries)
    scores = np.linspace(0, 1, count)
    columns = {"query": queries, "y": np.arange(count) % 2, "p": scores, "expected": scores}
    serialized = records(columns | {"weight": np.ones(count) if weights is None else weights})
    return {"model": echo(1), "examples": write_shards(serialized[::2], serialized[1::2]), "eval_config": eval_config}


def per_query(metric, settings=""):
    return config(
        metric, model_spec=WEIGHTED, metric_config=metric_settings(settings), metrics_spec='query_key: "query"'
    )


@pytest.mark.parametrize(
    "eval_config",
    [
        per_query("NDCG", '"gain_key": "p", "top_k_list": [2]'),
        per_query("MinLabelPosition"),
        per_query("QueryStatistics"),
    ],
    ids=["NDCG", "MinLabelPosition", "QueryStatistics"],
)
def test_weights_that_differ_inside_one_query(eval_config):
    queries = np.arange(400) // 2
    weights = 1.0 + queries % 3
    assert codes(check(**ranked(queries, eval_config, weights))) == []

    weights[201] = 2.5
    arguments = ranked(queries, eval_config, weights)
    report = check(**arguments)
    assert "within 1 of the queries" in only_message(report, "uneven-query-weights")
    assert report.findings[0].samples[0].record == 101
    assert "add_input failed" in evaluate(**arguments).crash


@pytest.mark.parametrize("beam_pipeline_args", [[], TWO_WORKERS], ids=["one worker", "two"])
def test_one_short_query_among_twenty_thousand(beam_pipeline_args):
    eval_config = config("Recall", metrics_spec=top_k_per_query(2))
    queries = np.arange(40_000) // 2
    assert codes(check(**ranked(queries, eval_config), beam_pipeline_args=beam_pipeline_args)) == []

    report = check(**ranked(np.append(queries, -1), eval_config), beam_pipeline_args=beam_pipeline_args)
    assert "a query has 1 score" in only_message(report, "short-query")
    assert report.findings[0].samples[0].record == 20_001


def test_one_small_slice_among_twenty_thousand():
    slicing = 'slicing_specs { feature_keys: "query" } options { min_slice_size { value: 2 } }'
    eval_config = config("ExampleCount", metric_config=at_least(1), top_level=slicing)
    only_message(check(**ranked(np.append(np.arange(40_000) // 2, -1), eval_config)), "small-slice")


def test_exact_match_on_a_slice_whose_weights_are_all_zero():
    eval_config = config(
        "ExactMatch", label="expected", model_spec=WEIGHTED, top_level='slicing_specs { feature_keys: "query" }'
    )
    queries = np.arange(30) // 10
    assert codes(check(**ranked(queries, eval_config, np.arange(30) % 2 * 1.0))) == []

    arguments = ranked(queries, eval_config, queries * 1.0)
    assert "in 1 slice of `query`" in only_message(check(**arguments), "weightless-slice")
    assert "ZeroDivisionError" in evaluate(**arguments).crash
