"""For each rule: inputs that fire it, a near miss that doesn't, and what the real Evaluator does with them."""

from tests.evaluator.cases import (
    blessing,
    calls,
    examples,
    keys,
    labels,
    meaning,
    metrics,
    predictions,
    preprocessing,
    ranking,
    shapes,
    slices,
    weights,
)

CASES = [
    *preprocessing.CASES,
    *metrics.CASES,
    *blessing.CASES,
    *slices.CASES,
    *examples.CASES,
    *calls.CASES,
    *keys.CASES,
    *shapes.CASES,
    *labels.CASES,
    *predictions.CASES,
    *weights.CASES,
    *ranking.CASES,
    *meaning.CASES,
]
