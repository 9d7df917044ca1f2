"""Counting the features of serialized examples, against records that are built here byte by byte."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard.examples.entries import UNKNOWN, count_entries

PADDING = 40  # copies of each record, since a few rows are left uncounted


def field(number, content):
    length, encoded = len(content), []
    while length >= 128:
        length, low = divmod(length, 128)
        encoded.append(low + 128)
    return bytes([number << 3 | 2, *encoded, length]) + content


def entry(name, *texts):
    return field(1, field(1, name) + field(2, field(1, b"".join(field(1, text) for text in texts))))


def counted(records):
    copies = list(records) * PADDING
    return count_entries(b"".join(copies), np.array([len(record) for record in copies]))[: len(records)].tolist()


sizes = st.sampled_from([0, 1, 100, 127, 128, 20_000])
features = st.lists(st.tuples(sizes, st.lists(sizes, max_size=2)), min_size=1, max_size=6)


@given(st.lists(features, min_size=1, max_size=5))
def test_it_counts_the_features_that_have_a_value(examples):
    records = [
        field(1, b"".join(entry(b"k" * name, *(b"\n" * size for size in texts)) for name, texts in example))
        for example in examples
    ]
    assert counted(records) == [sum(bool(texts) for _, texts in example) for example in examples]


GOOD = field(1, entry(b"a", b"text"))


@pytest.mark.parametrize(
    "record",
    [
        b"",
        b'{"y": 1}',
        GOOD[:-1],
        GOOD + GOOD,
        b"\n\xff\xff\xff\xff\xff\xff",
        field(1, field(1, field(2, b"") + b"\n\0")),
    ],
    ids=["empty", "JSON", "cut short", "two messages", "a length with no end", "the value first"],
)
def test_any_other_layout_is_unknown_and_leaves_its_neighbours_alone(record):
    assert counted([GOOD, record, GOOD]) == [1, UNKNOWN, 1]
