"""Tables of slices or queries. A group's rows can be in any batch, so its entries are brought together, then judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.groups import GroupCounts, Smallest
from tfx_dtype_guard.profiling.counting import count_rows, packed, record_id_of, unpacked

_ENTRY = np.dtype(
    [("hash", np.uint64), ("rows", np.int64), ("first", np.int64), ("lightest", np.float32), ("heaviest", np.float32)]
)


@dataclass(frozen=True)
class GroupTable:
    """An entry for each group that some rows fall into, by a hash of the group's values."""

    entries: np.ndarray

    @classmethod
    def of_rows(cls, hashes: np.ndarray, record_ids: np.ndarray, weights: np.ndarray) -> "GroupTable":
        """Each argument has an item for each row; a row that is in several groups is there several times."""
        entries = np.ones(len(hashes), _ENTRY)
        entries["hash"] = hashes
        entries["first"] = packed(record_ids)
        entries["lightest"] = weights.min(axis=1)
        entries["heaviest"] = weights.max(axis=1)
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
        is_uneven = ~np.isclose(entries["lightest"], entries["heaviest"], equal_nan=True)  # as TFMA compares them
        is_weightless = (entries["lightest"] == 0) & (entries["heaviest"] == 0)
        return GroupCounts(
            smallest=Smallest(int(entries["rows"][smallest]), record_id_of(first_rows, smallest)),
            unevenly_weighted=count_rows(first_rows, is_uneven),
            weightless=count_rows(first_rows, is_weightless),
        )


def _one_for_each_group(entries: np.ndarray) -> np.ndarray:
    entries = entries[np.argsort(entries["hash"])]
    _, starts = np.unique(entries["hash"], return_index=True)
    groups = entries[starts]
    groups["rows"] = np.add.reduceat(entries["rows"], starts)
    groups["first"] = np.minimum.reduceat(entries["first"], starts)
    groups["lightest"] = np.minimum.reduceat(entries["lightest"], starts)
    groups["heaviest"] = np.maximum.reduceat(entries["heaviest"], starts)
    return groups
