"""Metrics over a query, or over the top k."""

import numpy as np

from tests.evaluator.cases.case import Case, Evaluator
from tests.support.configs import at_least, binarize_top_k, config, ndcg_config, top_k_per_query
from tests.support.data import SCORES, spoil
from tests.support.inputs import ONE_SIGMOID, Inputs, binary_classifier

CASES = [
    Case(
        code="bad-query-key",
        name="a misspelt feature",
        bad=ONE_SIGMOID | Inputs(eval_config=ndcg_config(query_key="querry")),
        near_miss=Inputs(eval_config=ndcg_config(query_key="query")),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="threshold-without-metric",
        name="top_k_list in the config of NDCG",
        bad=ONE_SIGMOID | Inputs(eval_config=ndcg_config(query_key="query", threshold=at_least(0.9), gain_key="flag")),
        near_miss=Inputs(eval_config=ndcg_config(query_key="query")),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
        says=["binarize.top_k_list"],
    ),
    Case(
        code="missing-gain",
        name="in one row",
        bad=binary_classifier("AUC", **spoil("x", None)) | Inputs(eval_config=ndcg_config(query_key="query")),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.NOT_RUN,
        rows=1,
    ),
    Case(
        code="short-query",
        name="the top 7 of six",
        bad=ONE_SIGMOID | Inputs(eval_config=config("Recall", label="flag", metrics_spec=top_k_per_query(7))),
        near_miss=Inputs(eval_config=config("Recall", label="flag", metrics_spec=top_k_per_query(6))),
        evaluator=Evaluator.CRASHES,
        crash_says="_CalibrationHistogramCombiner",
    ),
    Case(
        code="top-k-on-negative-scores",
        name="log-probabilities",
        bad=Inputs(data={"p": np.log(SCORES)}, eval_config=config("Recall", metrics_spec=binarize_top_k(1))),
        near_miss=Inputs(data={"p": np.log(SCORES) + 1}),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="top-k-curve-without-thresholds",
        name="the top 2 for AUC",
        bad=Inputs(eval_config=config("AUC", metrics_spec=binarize_top_k(2))),
        near_miss=Inputs(eval_config=config("Recall", metrics_spec=binarize_top_k(2))),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
]
