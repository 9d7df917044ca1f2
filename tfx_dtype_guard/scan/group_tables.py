"""Makes one batch's tables of slices and queries."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from tfx_dtype_guard.evaluator.output_columns import OutputColumns
from tfx_dtype_guard.evidence.groups import Grouping, groupings
from tfx_dtype_guard.evidence.plan import OutputKey, Plan, Slice
from tfx_dtype_guard.profiling.groups import GroupTable, binary_labels
from tfx_dtype_guard.scan.slice_keys import Keys, rows_in_slice

Tables = Mapping[Grouping, GroupTable]


class _Members(NamedTuple):
    """Rows, each with a hash of its group's values, so that no feature value is kept."""

    rows: np.ndarray  # one that has several values of a key is in a group for each of them
    hashes: np.ndarray


def tabulate(plan: Plan, keys: Keys, outputs: Mapping[OutputKey, OutputColumns], record_ids: np.ndarray) -> Tables:
    wanted = groupings(plan)
    members = {by: _find_members(by, keys, len(record_ids)) for by in {grouping.by for grouping in wanted}}
    tables = {}
    for grouping in wanted:
        columns = outputs.get(grouping.output) if grouping.output else None
        if table := _make_table(grouping, members[grouping.by], columns, record_ids):
            tables[grouping] = table
    return tables


def _make_table(
    grouping: Grouping, members: _Members, columns: OutputColumns | None, record_ids: np.ndarray
) -> GroupTable | None:
    """None where no row is in a group. Labels and weights with a fault that another rule reports are left out."""
    if not len(members.rows):
        return None
    weights = np.ones((len(record_ids), 1))
    labels = None
    if columns is not None:
        labels = binary_labels(columns.label, columns.prediction, grouping.class_id)
        given = columns.weight.dense
        if grouping.weighted and given is not None and not columns.weight.is_string:
            weights = given.reshape(len(record_ids), -1)
    if labels is None:
        labels = np.full((len(record_ids), 1), np.nan)
    return GroupTable.of_rows(members.hashes, record_ids[members.rows], weights[members.rows], labels[members.rows])


def _find_members(by: Slice | str, keys: Keys, row_count: int) -> _Members:
    spec = by if isinstance(by, Slice) else Slice(keys=(by,))
    table = pd.DataFrame({"row": np.flatnonzero(rows_in_slice(spec, keys, row_count)), "group": np.uint64(0)})
    for name in spec.keys:
        table = table.merge(keys[name].hashed, on="row")
        table["group"] = pd.util.hash_array(table["group"].to_numpy() + table.pop("hash").to_numpy())
    return _Members(table["row"].to_numpy(), table["group"].to_numpy())
