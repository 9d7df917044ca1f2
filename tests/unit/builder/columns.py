"""Labels, predictions and weights. A column is an array with one entry for each row, or a list of uneven rows."""

import numpy as np

ROWS = 200  # so one row is under 1% of them, and two are not

# Three classes, and a model that is always right.
IDS = np.arange(ROWS) % 3
NAMES = np.array([b"Adelie", b"Chinstrap", b"Gentoo"], object)[IDS]
ONE_HOT = np.eye(3, dtype=np.float32)[IDS]
SCORES = 0.125 + 0.625 * ONE_HOT
LOGITS = 4 * ONE_HOT - 1

# Two classes.
BITS = np.arange(ROWS) % 2
SIGMOID = (0.25 + 0.5 * BITS).astype(np.float32)
TWO_SCORES = np.stack([1 - SIGMOID, SIGMOID], axis=1)

# A regression.
PRICES = np.arange(ROWS, dtype=np.float32) + 100.5
ESTIMATES = PRICES + SIGMOID

ONES = np.ones(ROWS, np.float32)
MISSING = [[]] * ROWS


def starting_with(first_rows, column):
    """The array, with other values in its first rows."""
    return np.concatenate([np.array(first_rows, column.dtype), column[len(first_rows) :]])


def uneven(first_rows, column):
    """Likewise, where those rows have another length. An empty one is a missing value."""
    return [*first_rows, *column.reshape(ROWS, -1)[len(first_rows) :]]
