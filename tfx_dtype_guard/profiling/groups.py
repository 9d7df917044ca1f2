"""Tables of slices or queries. A group's rows can be in any batch, so its entries are brought together, then judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.groups import TINY_ROWS, GroupCounts, Oddity, Smallest
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.counting import count_rows, packed, record_id_of, unpacked

_ENTRY = np.dtype(
    [
        ("hash", np.uint64),
        ("rows", np.int64),
        ("first", np.int64),
        ("lightest", np.float32),
        ("heaviest", np.float32),
        ("lowest", np.float32),  # of the labels that have a weight
        ("highest", np.float32),
    ]
)
_MERGES = {
    "rows": np.add,
    "first": np.minimum,
    "lightest": np.minimum,
    "heaviest": np.maximum,
    "lowest": np.minimum,
    "highest": np.maximum,
}


@dataclass(frozen=True)
class GroupTable:
    """An entry for each group that some rows fall into, by a hash of the group's values."""

    entries: np.ndarray

    @classmethod
    def of_rows(
        cls, hashes: np.ndarray, record_ids: np.ndarray, weights: np.ndarray, labels: np.ndarray
    ) -> "GroupTable":
        """Each argument has an item for each row; a row that is in several groups is there several times.

        `weights` and `labels` are [rows, cells]. The labels are NaN where they can't be read.
        """
        counts = weights != 0
        if counts.shape != labels.shape:
            counts = counts.any(axis=1, keepdims=True)
        entries = np.ones(len(hashes), _ENTRY)
        entries["hash"] = hashes
        entries["first"] = packed(record_ids)
        entries["lightest"] = weights.min(axis=1)
        entries["heaviest"] = weights.max(axis=1)
        entries["lowest"] = np.where(counts, labels, np.inf).min(axis=1, initial=np.inf)
        entries["highest"] = np.where(counts, labels, -np.inf).max(axis=1, initial=-np.inf)
        return cls(_one_for_each_group(entries))

    @classmethod
    def joined(cls, tables: Sequence["GroupTable"]) -> "GroupTable":
        return cls(_one_for_each_group(np.concatenate([table.entries for table in tables])))

    def __add__(self, other: "GroupTable") -> "GroupTable":
        return self.joined([self, other])

    def split(self, shards: int) -> Iterator[tuple[int, "GroupTable"]]:
        """Each shard's number, with its part. Every table puts a group into the same shard."""
        shard_of_entry = self.entries["hash"] % np.uint64(shards)
        for shard in np.unique(shard_of_entry).tolist():
            yield shard, GroupTable(self.entries[shard_of_entry == shard])

    def count(self) -> GroupCounts:
        """For a table that has seen all the rows of its groups."""
        entries = self.entries[np.argsort(self.entries["first"])]
        first_rows = unpacked(entries["first"])
        smallest = entries["rows"].argmin()
        lightest, heaviest = entries["lightest"], entries["heaviest"]
        only_label = np.where(entries["lowest"] == entries["highest"], entries["lowest"], np.nan)
        masks = {
            Oddity.ONE_ROW: entries["rows"] == 1,
            Oddity.TINY: entries["rows"] <= TINY_ROWS,
            Oddity.NO_POSITIVES: only_label == 0,
            Oddity.NO_NEGATIVES: only_label == 1,
            Oddity.ONE_LABEL: np.isfinite(only_label) & ~np.isin(only_label, (0, 1)),
            Oddity.WEIGHTLESS: (lightest == 0) & (heaviest == 0),
            Oddity.UNEVEN_WEIGHTS: ~np.isclose(lightest, heaviest, equal_nan=True),  # as TFMA compares them
        }
        return GroupCounts(
            groups=len(entries),
            smallest=Smallest(int(entries["rows"][smallest]), record_id_of(first_rows, smallest)),
            largest=int(entries["rows"].max()),
            odd={oddity: count_rows(first_rows, mask) for oddity, mask in masks.items() if mask.any()},
        )


def binary_labels(label: Column, prediction: Column, class_id: int | None) -> np.ndarray | None:
    """The labels as [rows, cells], where 1 is a positive. None where they are no numbers in one shape."""
    labels = label.dense
    if labels is None or label.is_string:
        return None
    labels = labels.reshape(len(labels), -1)
    if class_id is None:
        return labels
    scores = prediction.dense
    if scores is None or scores.shape[-1] <= max(class_id, 1):
        return None
    if labels.size == scores.size:
        return labels.reshape(len(labels), -1, scores.shape[-1])[..., class_id]
    return labels == class_id


def _one_for_each_group(entries: np.ndarray) -> np.ndarray:
    order = np.argsort(entries["hash"])
    hashes = entries["hash"][order]
    starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
    groups = entries[order[starts]]
    for name, merge in _MERGES.items():
        groups[name] = merge.reduceat(entries[name][order], starts)
    return groups
