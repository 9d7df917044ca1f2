"""Thresholds that bless a model which ignores its input."""

from tests.unit.builder.columns import BITS, SIGMOID
from tests.unit.builder.pieces import threshold
from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.gate import Contest, Gate, Signal

NOISY = (0.47, 0.53, 0.5, 0.49, 0.52, 0.48, 0.51, 0.5)


def gate(own, shuffled, constant, *, blesses_blind=True, signal=Signal.ABSENT, rows=1000):
    scores = tuple({"result": score} for score in shuffled)
    contest = Contest(own={"result": own}, shuffled=scores, blesses_blind=blesses_blind, signal=signal)
    return {"parts": {"gate": Gate(rows=rows, constant={"result": constant}, contest=contest)}}


def bounded(metric, bound, side="lower_bound"):
    limit = threshold(bounds={side: bound})
    return {"metrics": [metric], "labels": BITS, "predictions": SIGMOID, "thresholds": [limit]}


CASES = [
    Case(
        "gate-tests-nothing",
        "rare positives under accuracy",
        severity="warning",
        bad=bounded("BinaryAccuracy", 0.99) | gate(0.999, [0.999] * 8, 0.999),
        near_misses=[
            gate(1.0, [0.998] * 8, 0.999),
            gate(0.999, [0.999] * 8, 0.999, signal=Signal.UNKNOWN),  # these rows could not show a good model either
            {"metrics": ["MeanLabel"]},
        ],
    ),
    Case(
        "gate-tests-nothing",
        "better than the shuffles only by their noise",
        severity="warning",
        bad=bounded("AUC", 0.4) | gate(0.53, NOISY, 0.5),
        near_misses=[
            gate(0.6, NOISY, 0.5),
            gate(0.53, NOISY, 0.5, blesses_blind=False),
            gate(0.53, NOISY, 0.5, rows=11),
        ],
    ),
    Case(
        "gate-tests-nothing",
        "an error under an upper bound",
        severity="warning",
        bad=bounded("MeanSquaredError", 0.6, "upper_bound") | gate(0.5, NOISY, 0.25),
        near_misses=[gate(0.2, NOISY, 0.25)],
    ),
    Case(
        "gate-tests-nothing",
        "always yes under recall",
        severity="warning",
        bad=bounded("Recall", 0.9) | gate(1.0, [1.0] * 8, 0.0),
        near_misses=[gate(1.0, NOISY, 0.0)],
    ),
]
