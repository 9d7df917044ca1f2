"""Finds the padding in labels that are sequences, and the columns that mark it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfx_dtype_guard.evidence.sample import Mask, Padding
from tfx_dtype_guard.profiling.column import Column, dtype_name
from tfx_dtype_guard.words import words_in

_CONVENTIONAL_FILLER = -100  # tokenizers put it on the later parts of a word too, so it may stand anywhere
_NO_CLASS = -1  # stands for a one-hot vector of zeros
_MIN_PADDED_ROWS = 5  # fewer may end in a wrong label by chance
_BY_CHANCE = 0.001  # a column that would mark only one label by luck more often than this is no mask
MASK_WORDS = frozenset({"attention", "mask", "masked", "masks", "pad", "padded", "padding", "weight", "weights"})


class _Steps(NamedTuple):
    """One label for each step of each row."""

    labels: np.ndarray  # [rows, steps, ...]
    is_stray: np.ndarray  # of no class; where the labels are no classes, negative or NaN
    are_tags: bool  # each label is a class, with a vector of scores

    @property
    def reserved(self) -> np.ndarray | None:
        """The steps whose label is stray, if they all hold one value and the others don't."""
        if _is_constant(self.labels[self.is_stray]) and _varies(self.labels[~self.is_stray]):
            return self.is_stray
        return None


def find_padding(
    label: Column, prediction: Column, weight: Column, columns: Iterable[tuple[Mask, Column]]
) -> Padding | None:
    """`columns` may be masks. They are read only where the label is a sequence."""
    steps = _as_steps(label, prediction)
    if steps is None:
        return None
    marks = list(_find_marks(steps, columns))
    is_padding = _choose_padding(steps, [marked for _, marked in marks])
    if is_padding is None:
        return None
    counts = counted(weight, is_padding.size)
    return Padding(
        filler=float(steps.labels[is_padding][0]),
        share=float(is_padding.ravel()[counts].mean()) if counts.any() else 0,
        masks=tuple(mask for mask, marked in marks if np.array_equal(marked, is_padding)),
    )


def counted(weight: Column, cases: int) -> np.ndarray:
    """Which of so many rows, or steps, have a weight other than 0."""
    weights = weight.dense
    if weights is None or weight.is_string or cases % weights.size:
        return np.ones(cases, bool)
    return np.repeat(weights.ravel() != 0, cases // weights.size)


def _as_steps(label: Column, prediction: Column) -> _Steps | None:
    labels, scores = label.dense, prediction.dense
    if labels is None or scores is None or label.is_string or prediction.is_string:
        return None
    width = scores.shape[-1]
    is_one_hot = width > 1 and labels.shape[-1] == width and np.isin(labels, (0, 1)).all() and labels.sum(-1).max() == 1
    if is_one_hot and labels.size == scores.size:
        labels = np.where(labels.any(axis=-1), labels.argmax(axis=-1), _NO_CLASS)
    if labels[0].size == 1:
        return None

    if labels.size == scores.size:
        is_stray = ~(labels >= 0)
    elif labels.size * width == scores.size:
        is_stray = ~((labels >= 0) & (labels < width))
    else:
        return None
    shape = (len(labels), *(size for size in labels.shape[1:] if size > 1))
    return _Steps(labels.reshape(shape), is_stray.reshape(shape), are_tags=labels.size < scores.size)


def _find_marks(steps: _Steps, columns: Iterable[tuple[Mask, Column]]) -> Iterator[tuple[Mask, np.ndarray]]:
    """Each column of zeros and ones that marks padding, with the steps that it marks."""
    sequences = [
        (mask, values.reshape(steps.labels.shape))
        for mask, column in columns
        if (values := column.dense) is not None and values.size == steps.labels.size
    ]
    for mask, values in sequences:
        if dtype_name(values) == "string" or not np.isin(values, (0, 1)).all():
            continue
        for is_inverted, marked in ((False, values == 0), (True, values == 1)):
            if _is_padding(steps, marked, mask.key, (other for _, other in sequences)):
                yield replace(mask, is_inverted=is_inverted), marked
                break


def _is_padding(steps: _Steps, marked: np.ndarray, key: str, sequences: Iterable[np.ndarray]) -> bool:
    """Whether the steps that the column `key` marks are padding."""
    fillers, others = steps.labels[marked], steps.labels[~marked]
    if not (_is_constant(fillers) and _varies(others)):
        return False
    if steps.reserved is not None and steps.is_stray[marked].all():
        return True

    # The filler is also a real label. Away from the rows' ends, the column may just mark the hard steps.
    by_chance = np.mean(others == fillers[0]) ** len(fillers)
    if not _is_at_one_end(marked) or by_chance >= _BY_CHANCE:
        return False
    # Real labels end in a run too, as sales do once the stock is out. So it takes a second sign.
    return bool(words_in(key) & MASK_WORDS) or any(_are_padded_tokens(values, steps, marked) for values in sequences)


def _are_padded_tokens(values: np.ndarray, steps: _Steps, marked: np.ndarray) -> bool:
    """Whether they are a tagger's words or their ids, with a filler of their own on just the marked steps."""
    if not steps.are_tags or values.dtype.kind == "f" or not np.array_equal(values == values[marked][0], marked):
        return False
    return len(np.unique(values)) > len(np.unique(steps.labels))  # which no copy of the label has


def _choose_padding(steps: _Steps, marks: list[np.ndarray]) -> np.ndarray | None:
    """A value that is no label pads wherever it stands, even where a mask marks only some of it."""
    if (reserved := steps.reserved) is not None:
        is_marked = any(reserved[marked].all() for marked in marks)
        rows = np.count_nonzero(reserved.reshape(len(reserved), -1).any(axis=1))
        fills_rows = rows >= _MIN_PADDED_ROWS and _is_at_one_end(reserved)
        if is_marked or fills_rows or steps.labels[reserved][0] == _CONVENTIONAL_FILLER:
            return reserved
    return max(marks, key=np.count_nonzero, default=None)


def _is_at_one_end(marked: np.ndarray) -> bool:
    """Whether the marked steps come last in every row, or first in every row."""
    changes = np.diff(marked.astype(np.int8), axis=-1)
    return bool(changes.any() and (changes.min() >= 0 or changes.max() <= 0))


def _is_constant(values: np.ndarray) -> bool:
    return bool(values.size) and not _varies(values)


def _varies(values: np.ndarray) -> bool:
    return bool(values.size) and not (np.isnan(values).all() or (values == values[0]).all())
