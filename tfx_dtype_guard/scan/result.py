"""What scanning gives: the counts, and the few records that go with them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tfx_dtype_guard.evidence.counts import RecordId, merged
from tfx_dtype_guard.evidence.groups import Grouping
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.examples.draw import Draw
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.profiling.groups import GroupTable
from tfx_dtype_guard.scan.unusual_rows import UnusualRows

Records = Mapping[RecordId, Any]  # each a serialized example, or a table of one row


@dataclass(frozen=True)
class ScanResult:
    """A scan, with the records of its witnesses. They hold private data, and so never become evidence."""

    scan: Scan = field(default_factory=Scan)
    witnesses: Records = field(default_factory=dict, repr=False)
    tables: Mapping[Grouping, GroupTable] = field(default_factory=dict)  # of groups that may have more rows elsewhere
    draw: Draw = field(default_factory=Draw)  # of the files that were read, for the sample
    unusual: UnusualRows = field(default_factory=UnusualRows)  # of the rows that the models were not called on

    @classmethod
    def of(cls, scan: Scan, rows: Rows) -> "ScanResult":
        """For a scan of these rows."""
        wanted = np.array(_kept(scan), np.int64).reshape(-1, 2)
        is_witness = np.isin(packed(rows.record_ids), packed(wanted), kind="sort")
        return cls(scan, rows.take(np.flatnonzero(is_witness)).by_record_id())

    def __add__(self, other: "ScanResult") -> "ScanResult":
        scan = self.scan + other.scan
        known = {**self.witnesses, **other.witnesses}
        witnesses = {record_id: known[record_id] for record_id in _kept(scan) if record_id in known}
        tables = merged(self.tables, other.tables)
        return ScanResult(scan, witnesses, tables, self.draw + other.draw, self.unusual + other.unusual)

    def with_groups_counted(self) -> "ScanResult":
        """For a result whose tables have seen all the rows of their groups."""
        groups = {grouping: table.count() for grouping, table in self.tables.items()}
        return replace(self, scan=self.scan + Scan(groups=groups), tables={})

    def with_failures_of(self, other: "ScanResult") -> "ScanResult":
        """Adds the failures that only `other` has seen, of rows that this one has counted already."""
        failures = {failure: rows for failure, rows in other.scan.failures.items() if failure not in self.scan.failures}
        return self + ScanResult(Scan(failures=failures), other.witnesses)

    def records(self, record_ids: Iterable[RecordId]) -> Records:
        """Those of the rows that are kept."""
        return {record_id: self.witnesses[record_id] for record_id in record_ids if record_id in self.witnesses}


def _kept(scan: Scan) -> list[RecordId]:
    return sorted({*scan.witnesses(), *scan.features.witnesses()})
