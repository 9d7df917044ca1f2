"""The table that most tests evaluate: three classes, a flag, and scores that predict both well."""

import numpy as np

from benchmarks.building import records

ROWS = 120
SPOILED_ROW = 77

# The draws come in this order from one generator, so add new ones at the end.
_dice = np.random.default_rng(1)

IDS = np.arange(ROWS) % 3
FLAGS = (np.arange(ROWS) // 3) % 2
ONE_HOT = np.eye(3)[IDS]
_RAW_SCORES = 0.1 + ONE_HOT + 0.2 * _dice.random((ROWS, 3))
SCORES = _RAW_SCORES / _RAW_SCORES.sum(1, keepdims=True)
SIGMOID = 0.1 + 0.7 * FLAGS + 0.1 * _dice.random(ROWS)
PRICE = _dice.uniform(0, 1000, ROWS)
NOISE = _dice.random(ROWS)
SCALED_PRICE = PRICE / 1000 + _dice.normal(0, 0.01, ROWS)
SHUFFLED_IDS = _dice.permutation(IDS)

COLUMNS = {
    "y": IDS,
    "name": np.array(["a", "b", "c"])[IDS],
    "flag": FLAGS,
    "p": SCORES,
    "s": SIGMOID,
    "x": NOISE,
    "weight": np.ones(ROWS),
    "city": np.array(["Oslo", "Lima"])[np.arange(ROWS) // 60],
    "query": np.arange(ROWS) // 6,
}
RECORDS = records(COLUMNS)


def spoil(name, value, rows=(SPOILED_ROW,)):
    """`{name: column}`, with `value` in some rows: by default one, which is under 1% of them. None leaves it out."""
    column = COLUMNS[name].tolist()
    for row in rows:
        column[row] = value
    return {name: column}
