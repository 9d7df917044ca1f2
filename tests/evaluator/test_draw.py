"""The rows that are drawn for the sample."""

import numpy as np
import pyarrow as pa
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard.examples import draw
from tfx_dtype_guard.examples.draw import Draw, hash_rows
from tfx_dtype_guard.examples.rows import Rows


def as_rows(data):
    return Rows(np.zeros((len(data), 2), np.int64), data)


def contents(drawn):
    return list(zip(drawn.rows.data.numpy().tolist(), drawn.counts.tolist(), strict=True))


@given(st.lists(st.binary(max_size=12) | st.just(b"often"), min_size=1, max_size=60), st.randoms(use_true_random=False))
def test_any_order_and_batching_gives_the_same_rows_and_counts(records, dice):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(draw, "SAMPLE_ROWS", 8)
        patch.setattr(draw, "MAX_BATCH_BYTES", 30)
        whole = Draw.of(as_rows(tf.constant(records)))
        batches = as_rows(tf.constant(dice.sample(records, len(records)))).split(dice.randint(1, 9))
        assert contents(sum(map(Draw.of, batches), Draw())) == contents(whole)
    assert [count for _, count in contents(whole)] == [records.count(record) for record, _ in contents(whole)]


def test_rows_of_a_table_are_told_apart_by_every_value_and_its_place():
    table = pa.table({"a": [[1, 2], [2, 1], None, [1, 2], [1, 2]], "b": ["x", "x", "x", "y", "x"]})
    hashes = hash_rows(as_rows(table)).tolist()
    assert len(set(hashes)) == 4
    assert hashes[4] == hashes[0]
    assert hash_rows(as_rows(table[2:])).tolist() == hashes[2:]


def test_tables_of_two_artifacts_may_differ_in_their_columns():
    one, other = pa.table({"y": [[1]], "only": [["a"]]}), pa.table({"y": [[0.5]]})
    joined = (Draw.of(as_rows(one)) + Draw.of(as_rows(other))).rows.data
    assert sorted(joined["y"].to_pylist()) == [[0.5], [1.0]]
    assert joined["only"].null_count == 1
