"""Far more examples than the guard's sample holds."""

from benchmarks.building import example, records
from tests.support.data import COLUMNS, ROWS
from tests.support.examples import write_examples

MANY = 50_000


def write_many_examples(last):
    """`MANY` sound rows, but for the features in `last`, which change the last one."""
    sound = records({**COLUMNS, "text": ["1"] * ROWS})
    last_row = {name: values[1] for name, values in COLUMNS.items()} | {"text": "1"} | last
    return write_examples([*(sound[row % ROWS] for row in range(MANY - 1)), example(last_row)])
