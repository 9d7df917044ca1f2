"""The Beam steps that bring the rows of each slice or query together. Only some configs need them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import apache_beam as beam

from tfx_dtype_guard.evaluator.beam_runner import marking_bugs
from tfx_dtype_guard.evidence.groups import Grouping
from tfx_dtype_guard.profiling.groups import GroupTable
from tfx_dtype_guard.scan.result import ScanResult

_SHARDS = 64  # a worker holds one shard at a time, at 40 bytes a group: 600 MB for a billion queries


class CountGroups(beam.PTransform):
    """Turns the tables of groups among some ScanResults into counts. All else passes through."""

    def expand(self, results: beam.PCollection) -> beam.PCollection:
        return results | "Shard" >> beam.FlatMap(_shard) | beam.GroupByKey() | "Count" >> beam.MapTuple(_count)


def _shard(result: ScanResult) -> Iterator[tuple[int, ScanResult]]:
    with marking_bugs():
        if result.scan.files:  # the rest of a unit's result gets a key of its own
            yield _SHARDS + result.scan.files[0], replace(result, tables={})
        by_shard: defaultdict[int, dict[Grouping, GroupTable]] = defaultdict(dict)
        for grouping, table in result.tables.items():
            for shard, part in table.split(_SHARDS):
                by_shard[shard][grouping] = part
        for shard, tables in by_shard.items():
            yield shard, ScanResult(tables=tables)


def _count(key: int, results: Iterable[ScanResult]) -> ScanResult:
    with marking_bugs():
        if key >= _SHARDS:
            return sum(results, ScanResult())
        parts: defaultdict[Grouping, list[GroupTable]] = defaultdict(list)
        for result in results:
            for grouping, table in result.tables.items():
                parts[grouping].append(table)
        tables = {grouping: GroupTable.joined(of_grouping) for grouping, of_grouping in parts.items()}
        return ScanResult(tables=tables).with_groups_counted()
