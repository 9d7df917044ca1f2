"""Order, sharding and batch size change no count, and no verdict."""

import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.building import records, write
from tests.support import cases
from tests.support.configs import config
from tests.support.folders import new_folder
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import collect
from tfx_dtype_guard.evidence.scan import OutputProfile
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.pairing import profile_output

numbers = st.one_of(st.sampled_from([0.0, 1.0, 2.0, -1.0, np.nan, np.inf]), st.floats(-1e6, 1e6, width=32))


def profiled(rows, numbered):
    labels, scores, weights = zip(*(rows[i] for i in numbered), strict=True)
    label = Column(np.array([value for row in labels for value in row]), np.array([len(row) for row in labels]))
    return profile_output(
        label, Column(np.array(scores)), Column(np.array(weights)[:, None]), np.array([[0, i] for i in numbered])
    )


@settings(max_examples=150)
@given(st.data(), st.sampled_from([1, 3]))
def test_profiles_merge_in_any_order(data, width):
    row = st.tuples(st.lists(numbers, max_size=3), st.lists(numbers, min_size=width, max_size=width), numbers)
    rows = data.draw(st.lists(row, min_size=1, max_size=25))
    shards = data.draw(st.lists(st.integers(0, 4), min_size=len(rows), max_size=len(rows)))
    parts = [profiled(rows, [i for i, each in enumerate(shards) if each == shard]) for shard in set(shards)]
    whole, merged = profiled(rows, range(len(rows))), sum(data.draw(st.permutations(parts)), OutputProfile())
    assert (merged.label, merged.prediction, merged.weight) == (whole.label, whole.prediction, whole.weight)
    assert merged.sums.keys() == whole.sums.keys()
    for key, total in whole.sums.items():
        np.testing.assert_allclose(merged.sums[key], total, rtol=1e-9, atol=1e-2 * (key[0] == "moments"))


def test_a_profile_does_not_grow_with_distinct_labels():
    def size(count):
        texts = np.array([b"label %d" % i for i in range(count)], object)[:, None]
        scores, record_ids = Column(np.random.default_rng(0).random((count, 1))), np.zeros((count, 2), int)
        return len(pickle.dumps(profile_output(Column(texts), scores, Column.missing(count), record_ids)))

    assert size(300_000) < 1.2 * size(1000)


FAULTY = cases.COLUMNS | cases.spoil("y", -1, 3, 40) | cases.spoil("weight", -1.0) | cases.spoil("p", None, 9, 100)


@settings(max_examples=8)
@given(st.randoms(use_true_random=False), st.integers(1, 5), st.integers(1, 130))
def test_order_sharding_and_batch_size_change_no_verdict_code_or_count(dice, shards, batch_rows):
    serialized, folder = records(FAULTY), new_folder()
    dice.shuffle(serialized)
    for shard in range(shards):
        write(folder / f"{shard}.gz", itertools.islice(serialized, shard, None, shards))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(collect, "MAX_BATCH_ROWS", batch_rows)
        report = check(**cases.arguments(config(model=cases.WEIGHTED), examples=folder))
    assert sorted((each.code, each.rows) for each in report.findings) == [
        ("bad-weight", 1),
        ("input-mismatch", 2),
        ("unknown-label", 2),
    ]
    assert (report.passed, report.examples_checked, report.scan_complete) == (False, cases.N, True)
