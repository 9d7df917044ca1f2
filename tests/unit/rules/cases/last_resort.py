"""When nothing else explains it."""

from tests.unit.builder.columns import (
    ONE_HOT,
    ONES,
)
from tests.unit.builder.pieces import (
    compiled,
    metric,
    threshold,
)
from tests.unit.rules.case import BINARY, CRASH, REGRESSION, Case
from tfx_dtype_guard.evidence import Bug

CASES = [
    Case(
        "check-failed",
        "a storage error",
        bad={"parts": {"mishaps": ("PermissionError: Permission denied",)}},
        near_misses=[{"parts": {}}],
    ),
    Case(
        "metric-crashes",
        "a user's metric",
        bad={"metrics": ["FirstScore"], "crash": CRASH},
        near_misses=[{"crash": ""}],
    ),
    Case("metric-crashes", "a compiled one", bad={"metrics": [compiled("FirstScore")], "crash": CRASH}),
    Case("metric-crashes", "on the baseline alone", bad={"baseline": {"crash": CRASH}}),
    Case("metric-crashes", "with a weight that fits", bad=BINARY | {"weights": ONES, "crash": CRASH}),
    Case(
        "metric-crashes",
        "with a threshold, whose result is then missing",
        bad={"thresholds": [threshold()], "replay": {"results": {}}, "crash": CRASH},
    ),
    Case(
        "metric-crashes",
        "a metric that builds its weights late",
        bad=REGRESSION | {"metrics": ["R2Score"], "crash": 'You called `set_weights(weights)` on layer "r2_score"'},
    ),
    Case(
        "metric-crashes",
        "TFMA's own cross-entropy",
        bad={"metrics": ["CategoricalCrossEntropy"], "labels": ONE_HOT, "crash": "output array is read-only"},
    ),
    Case(
        "metric-crashes",
        "a query's top k may exceed the prediction's width",
        bad=BINARY | {"metrics": [metric("Precision", query_key="query", top_k=(5,))], "crash": CRASH},
    ),
    Case(
        "guard-bug",
        "a rule raised",
        bad={"parts": {"bugs": (Bug("label-order", "KeyError at meaning.py:12"),)}},
        near_misses=[{"parts": {}}],
    ),
]
