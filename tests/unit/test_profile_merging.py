"""Profiles merge in any order, and stay small."""

import pickle
from dataclasses import asdict, astuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tfx_dtype_guard.evidence.confusion import MAX_CELLS, Confusion
from tfx_dtype_guard.evidence.output import OutputProfile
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
@given(st.data(), st.sampled_from([1, 2, 3]))
def test_profiles_merge_in_any_order(data, width):
    row = st.tuples(st.lists(numbers, max_size=3), st.lists(numbers, min_size=width, max_size=width), numbers)
    rows = data.draw(st.lists(row, min_size=1, max_size=25))
    shards = data.draw(st.lists(st.integers(0, 4), min_size=len(rows), max_size=len(rows)))
    parts = [profiled(rows, [i for i, each in enumerate(shards) if each == shard]) for shard in set(shards)]
    whole, merged = profiled(rows, range(len(rows))), sum(data.draw(st.permutations(parts)), OutputProfile())
    assert (merged.label, merged.prediction, merged.weight) == (whole.label, whole.prediction, whole.weight)
    np.testing.assert_equal(merged.label_counts_by_width, whole.label_counts_by_width)
    np.testing.assert_equal(merged.predicted_counts_by_width, whole.predicted_counts_by_width)
    np.testing.assert_equal(asdict(merged)["confusion_by_width"], asdict(whole)["confusion_by_width"])
    if whole.decisions:
        np.testing.assert_allclose(astuple(merged.decisions), astuple(whole.decisions))
    np.testing.assert_allclose(all_moments(merged), all_moments(whole), rtol=1e-9, atol=1e-2)


def all_moments(profile):
    columns = [moments for _, moments in sorted(profile.column_moments.items())]
    return [astuple(moments) for moments in (profile.moments, profile.log_moments, *columns)]


def test_a_confusion_that_is_cut_short_keeps_exact_counts_in_any_order():
    labels, top_classes = np.random.default_rng(0).integers(0, 400, (2, 200_000))
    parts = [Confusion.count(labels[start::3], top_classes[start::3], 400) for start in (2, 0, 1)]
    merged = parts[0] + parts[1] + parts[2]
    assert len(merged.cells) == MAX_CELLS
    np.testing.assert_equal(asdict(merged), asdict(Confusion.count(labels, top_classes, 400)))


def test_a_profile_does_not_grow_with_distinct_labels():
    def size(count):
        texts = np.array([b"label %d" % i for i in range(count)], object)[:, None]
        scores, record_ids = Column(np.random.default_rng(0).random((count, 1))), np.zeros((count, 2), int)
        return len(pickle.dumps(profile_output(Column(texts), scores, Column.missing(count), record_ids)))

    assert size(300_000) < 1.2 * size(1000)
