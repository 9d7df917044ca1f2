"""The baseline model."""

import numpy as np

from tests.unit.builder.columns import SCORES, SIGMOID
from tests.unit.builder.pieces import threshold
from tests.unit.rules.case import BINARY, Case
from tfx_dtype_guard.evidence.scales import Direction

NO_DROP = threshold(change=True, direction=Direction.HIGHER_IS_BETTER, bounds={"absolute": -0.01})
COMPARED = {"thresholds": [threshold(), NO_DROP]}
NOT_COMPARED = {"thresholds": [threshold()]}


def scoring(predictions):
    return {"baseline": {"predictions": predictions}}


CASES = [
    Case(
        "meaningless-baseline",
        "scores to 100 under AUC",
        bad=BINARY | COMPARED | scoring(SIGMOID * 100),
        near_misses=[scoring(SIGMOID), scoring(np.full_like(SIGMOID, 0.5)), NOT_COMPARED],
    ),
    Case(
        "meaningless-baseline",
        "scores to 100 under accuracy, with only a change threshold",
        bad=BINARY | scoring(SIGMOID * 100) | {"metrics": ["BinaryAccuracy"], "thresholds": [NO_DROP]},
        near_misses=[scoring(SIGMOID)],
    ),
    Case(
        "meaningless-baseline",
        "logits under accuracy",
        bad=BINARY | COMPARED | scoring(SIGMOID * 8 - 4) | {"metrics": ["BinaryAccuracy"]},
        severity="warning",
    ),
    Case(
        "meaningless-baseline",
        "NaN",
        bad=COMPARED | scoring(np.full_like(SCORES, np.nan)),
        near_misses=[NOT_COMPARED, scoring(SCORES[:, :2] / SCORES[:, :2].sum(axis=1, keepdims=True))],
    ),
    Case(
        "meaningless-baseline",
        "another order of the classes",
        bad=COMPARED | scoring(np.roll(SCORES, 1, axis=1)),
        severity="warning",
    ),
]
