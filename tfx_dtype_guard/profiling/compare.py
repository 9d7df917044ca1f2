"""Compares two tensors that should be the same, or should rank alike."""

import numpy as np

from tfx_dtype_guard.profiling.column import dtype_name
from tfx_dtype_guard.words import batch_shape

# float32 keeps 7 digits, and another order of the same arithmetic can lose two or three.
_RELATIVE_TOLERANCE = 1e-4
_ABSOLUTE_TOLERANCE = 1e-5  # for values near zero, as a share of the tensor's usual magnitude
_CLASS_TIE = 1e-5  # relative: two classes whose scores are this close may come in either order
_ROW_TIE = 1e-6  # absolute, beside the relative tolerance: likewise for two rows whose scores are near zero
_MAX_RANKED_COLUMNS = 16  # each costs a sort
_MUCH_OF_A_SPREAD = 0.1  # a model hardly notices when its inputs move by less
_MANY_STRINGS = 0.01  # a share


def difference(ours: np.ndarray, expected: np.ndarray) -> str:
    """Empty if they match: exactly for integers and strings, to rounding for floats. It shows no values."""
    if dtype_name(ours) != dtype_name(expected):
        return f"is {dtype_name(ours)}, not {dtype_name(expected)}"
    if ours.shape != expected.shape:
        return f"has shape {batch_shape(ours.shape[1:])}, not {batch_shape(expected.shape[1:])}"
    same = _match_cells(ours, expected)
    if same.all():
        return ""
    rows = len(ours) if ours.ndim else 1
    other_rows = int((~same).reshape(rows, -1).any(axis=1).sum())
    return f"has other values in {other_rows:,} of {rows:,} rows"


def _match_cells(ours: np.ndarray, expected: np.ndarray) -> np.ndarray:
    if dtype_name(ours) == "string":
        return _as_bytes(ours) == _as_bytes(expected)
    equal = ours == expected
    if ours.dtype.kind != "f" or equal.all():  # the usual case, and far quicker to see than closeness
        return equal
    finite = expected[np.isfinite(expected)]
    magnitude = max(1, np.abs(finite).mean()) if finite.size else 1
    return np.isclose(ours, expected, rtol=_RELATIVE_TOLERANCE, atol=_ABSOLUTE_TOLERANCE * magnitude, equal_nan=True)


def _as_bytes(texts: np.ndarray) -> np.ndarray:
    """Some runtimes return str where TensorFlow returns bytes."""
    return np.array([text.encode() if isinstance(text, str) else text for text in texts.flat], object)


def differs_much(one: np.ndarray, other: np.ndarray) -> bool:
    """Whether a model could tell two flat versions of a feature apart. A cast is no difference."""
    if one.size != other.size or (one.dtype == object) != (other.dtype == object):
        return True
    if one.dtype == object:
        return bool((one != other).sum() > _MANY_STRINGS * one.size)
    finite = np.isfinite(one) & np.isfinite(other)
    one, other = one[finite].astype(np.float64), other[finite].astype(np.float64)
    if np.allclose(one, other, rtol=_RELATIVE_TOLERANCE, atol=0):
        return False
    return bool(np.abs(one - other).mean() > _MUCH_OF_A_SPREAD * min(one.std(), other.std()))


def reranked(served: np.ndarray, direct: np.ndarray, classes: bool) -> float:
    """The share of rows that rank otherwise. A softmax or an un-scaling keeps the order.

    `classes` says that a vector holds the scores of classes, and not the targets of a regression.
    """
    width = direct.shape[-1] if direct.ndim > 1 else 1
    served, direct = served.reshape(-1, width), direct.reshape(-1, width)
    if width == 1:
        return _share_out_of_order(served[:, 0], direct[:, 0])
    by_class = _share_with_other_top_class(served, direct)
    if classes:
        return by_class
    # Each column of a regression may have its own scale, which moves a row's top value but keeps the rows' order.
    columns = range(min(width, _MAX_RANKED_COLUMNS))
    by_row = max(_share_out_of_order(served[:, column], direct[:, column]) for column in columns)
    return min(by_row, by_class)


def _share_with_other_top_class(served: np.ndarray, direct: np.ndarray) -> float:
    score_of_direct_top = served[np.arange(len(direct)), direct.argmax(axis=1)]
    slack = _CLASS_TIE * np.abs(score_of_direct_top)
    return float((score_of_direct_top < served.max(axis=1) - slack).mean())


def _share_out_of_order(served: np.ndarray, direct: np.ndarray) -> float:
    """With the rows sorted by `direct`, the share whose served value is below an earlier row's."""
    ordered = served[np.lexsort((served, direct))].astype(np.float64)
    slack = _RELATIVE_TOLERANCE * np.abs(ordered) + _ROW_TIE
    return float((ordered < np.maximum.accumulate(ordered) - slack).mean())
