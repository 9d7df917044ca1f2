"""How often each label meets each predicted class, in a size that doesn't grow with the rows or the classes."""

from dataclasses import dataclass

import numpy as np

MAX_CELLS = 256 * 256  # a megabyte, in each profile that is merged


@dataclass(frozen=True, kw_only=True)
class Confusion:
    """The cells of a confusion matrix that are not 0, in order. Past `MAX_CELLS`, the first labels stand for all.

    Keeping the first cells leaves their counts exact, whatever the order of merging.
    """

    width: int
    cells: np.ndarray  # label * width + the class with the top score
    counts: np.ndarray

    @classmethod
    def count(cls, labels: np.ndarray, top_classes: np.ndarray, width: int) -> "Confusion":
        """Takes one label and one predicted class for each vector of scores."""
        cell_of_pair = labels * width + top_classes
        if width * width <= MAX_CELLS:  # the whole matrix is small, which spares a sort
            matrix = np.bincount(cell_of_pair)
            cells = np.flatnonzero(matrix)
            return cls(width=width, cells=cells, counts=matrix[cells])
        cells, counts = np.unique(cell_of_pair, return_counts=True)
        return cls(width=width, cells=cells[:MAX_CELLS], counts=counts[:MAX_CELLS])

    def __add__(self, other: "Confusion") -> "Confusion":
        cells, positions = np.unique(np.concatenate([self.cells, other.cells]), return_inverse=True)
        counts = np.bincount(positions, np.concatenate([self.counts, other.counts])).astype(np.int64)
        return Confusion(width=self.width, cells=cells[:MAX_CELLS], counts=counts[:MAX_CELLS])

    @property
    def labels(self) -> np.ndarray:
        """Of each cell."""
        return self.cells // self.width

    @property
    def top_classes(self) -> np.ndarray:
        """Of each cell."""
        return self.cells % self.width

    @property
    def pairs(self) -> int:
        return int(self.counts.sum())

    @property
    def correct(self) -> int:
        return int(self.counts[self.labels == self.top_classes].sum())
