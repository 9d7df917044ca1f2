"""Compares two tensors that should be the same, or should rank alike."""

import numpy as np

from tfx_dtype_guard.profiling.column import dtype_name
from tfx_dtype_guard.words import batch_shape


def _as_bytes(array: np.ndarray) -> np.ndarray:
    return np.array([each.encode() if isinstance(each, str) else each for each in array.flat], object)


def difference(ours: np.ndarray, expected: np.ndarray) -> str:
    """Empty if they match: exactly for integers and strings, to rounding for floats. It shows no values."""
    if dtype_name(ours) != dtype_name(expected):
        return f"is {dtype_name(ours)}, not {dtype_name(expected)}"
    if ours.shape != expected.shape:
        return f"has shape {batch_shape(ours.shape[1:])}, not {batch_shape(expected.shape[1:])}"
    if dtype_name(ours) == "string":
        same = _as_bytes(ours) == _as_bytes(expected)
    elif ours.dtype.kind == "f":
        scale = np.abs(expected[np.isfinite(expected)]).mean() if np.isfinite(expected).any() else 0
        same = np.isclose(ours, expected, rtol=1e-4, atol=1e-5 * max(1, scale), equal_nan=True)
    else:
        same = ours == expected
    if same.all():
        return ""
    rows = len(ours) if ours.ndim else 1
    return f"has other values in {int((~same).reshape(rows, -1).any(axis=1).sum()):,} of {rows:,} rows"


def reranked(served: np.ndarray, direct: np.ndarray, classes: bool) -> float:
    """The share of rows that rank otherwise. A softmax or an un-scaling keeps the order."""
    width = direct.shape[-1] if direct.ndim > 1 else 1
    served, direct = served.reshape(-1, width), direct.reshape(-1, width)
    picked = np.take_along_axis(served, direct.argmax(1)[:, None], 1)[:, 0]
    by_class = float((picked < served.max(1) - 1e-5 * np.abs(picked)).mean())
    if classes and width > 1:
        return by_class
    by_row = max(_out_of_order(served[:, i], direct[:, i]) for i in range(min(width, 16)))
    return min(by_row, by_class) if width > 1 else by_row  # each column of a regression may have its own scale


def _out_of_order(served: np.ndarray, direct: np.ndarray) -> float:
    ordered = served[np.lexsort((served, direct))].astype(np.float64)
    slack = 1e-4 * np.abs(ordered) + 1e-6
    return float((ordered < np.maximum.accumulate(ordered) - slack).mean())
