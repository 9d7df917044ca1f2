"""Patterns of missing features, large integers, and tables of groups."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard.evidence.features import MAX_LARGE_VALUES
from tfx_dtype_guard.evidence.groups import Oddity
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.features import count_features
from tfx_dtype_guard.profiling.groups import GroupTable


def record_ids(first, count):
    return np.array([(0, record) for record in range(first, first + count)])


def records(found):
    return [record_id.record for record_id in found]


def test_rows_that_all_have_the_same_features_are_not_incomplete():
    assert count_features(["a", "b"], np.array([[1, 1], [0, 0]], bool), {}, record_ids(1, 2)).incomplete_rows() == []


def test_each_pattern_has_its_first_row():
    present = np.array([[1, 1, 0, 0, 0], [1, 1, 1, 1, 0]], bool)
    counts = count_features(["a", "b"], present, {}, record_ids(1, 5))
    assert records(counts.incomplete_rows()) == [1, 3, 5]
    assert {name: count.rows for name, count in counts.missing.items()} == {"a": 3, "b": 1}


def test_a_pattern_is_the_same_in_a_batch_that_does_not_know_the_missing_feature():
    knowing = count_features(["a", "b"], np.array([[1], [0]], bool), {}, record_ids(1, 1))
    not_knowing = count_features(["a"], np.array([[1]], bool), {}, record_ids(2, 1))
    assert len((knowing + not_knowing).patterns) == 1


def large_rows(*batches):
    first, total = 1, None
    for values in batches:
        column = Column(np.array(values)[:, None])
        counts = count_features(["id"], np.ones((1, len(values)), bool), {"id": column}, record_ids(first, len(values)))
        first, total = first + len(values), counts if total is None else total + counts
    return records(total.large_rows())


def test_only_integers_that_float32_may_change_are_large():
    assert large_rows([2**24, -(2**24), 2**24 + 1, -(2**24) - 2, 2**24 + 1]) == [3, 4]


def test_the_largest_of_all_batches_are_kept():
    values = list(range(2**30, 2**30 + 20))
    assert large_rows(values[:15], values[15:]) == list(range(21 - MAX_LARGE_VALUES, 21))


rows = st.lists(st.tuples(st.integers(0, 6), st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=30)


def oddities(group):
    """Of a list of (weight, label)."""
    weights = {weight for weight, _ in group}
    labels = {label for weight, label in group if weight}
    return {
        Oddity.ONE_ROW: len(group) == 1,
        Oddity.TINY: len(group) <= 2,
        Oddity.NO_POSITIVES: labels == {0},
        Oddity.NO_NEGATIVES: labels == {1},
        Oddity.ONE_LABEL: labels == {2},
        Oddity.WEIGHTLESS: weights == {0},
        Oddity.UNEVEN_WEIGHTS: len(weights) > 1,
    }


@given(rows, st.integers(1, 29), st.integers(1, 4))
def test_groups_are_counted_exactly_however_they_are_cut_and_sharded(rows, cut, shards):
    hashes, weights, labels = np.array(rows).T
    columns = hashes.astype(np.uint64), record_ids(1, len(rows)), weights[:, None], labels[:, None]
    cut = min(cut, len(rows) - 1)
    tables = [GroupTable.of_rows(*(column[part] for column in columns)) for part in (slice(cut), slice(cut, None))]
    by_shard = {}
    for shard, part in (pair for table in tables for pair in table.split(shards)):
        by_shard.setdefault(shard, []).append(part)
    first, *others = [GroupTable.joined(parts).count() for parts in by_shard.values()]
    counts = sum(others, first)

    groups = [[row[1:] for row in rows if row[0] == group] for group in set(hashes.tolist())]
    assert counts.groups == len(groups)
    assert counts.smallest.rows == min(map(len, groups))
    assert counts.largest == max(map(len, groups))
    for oddity in Oddity:
        assert counts[oddity].rows == sum(oddities(group)[oddity] for group in groups)
