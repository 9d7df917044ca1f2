"""A source feature's values name the classes only where it plainly is a class label."""

import numpy as np
import pytest

from tfx_dtype_guard.profiling.class_names import name_classes
from tfx_dtype_guard.profiling.column import Column

SPECIES = [("Adelie", 0), ("Gentoo", 1)] * 20


def names_of(pairs, records=None):
    """Each pair is a row's text and its class id. By default no two rows are copies."""
    texts = np.array([[text.encode()] for text, _ in pairs], object)
    ids = np.array([[class_id] for _, class_id in pairs])
    return name_classes(Column(texts), Column(ids), records or [b"%d" % row for row in range(len(pairs))])


def test_common_classes_are_named():
    assert names_of(SPECIES) == {0: "Adelie", 1: "Gentoo"}


def test_a_rare_class_alone_stays_unnamed():
    assert names_of([*SPECIES, ("Emperor", 2)]) == {0: "Adelie", 1: "Gentoo"}


def test_an_id_of_several_texts_stays_unnamed():
    assert names_of(SPECIES + [("Emperor", 1)] * 20) == {0: "Adelie"}


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([(f"note {row}", 0) for row in range(200)] + [("Zoe is ill", 1)], id="one positive in free text"),
        pytest.param([(f"note {row}", 0) for row in range(20)] + [("Zoe is ill", 1)] * 9, id="a repeated free text"),
        pytest.param([(f"person {row % 40}", row % 40) for row in range(400)], id="many values"),
        pytest.param([("Zoe", 0), ("Zed", 1)], id="few rows"),
    ],
)
def test_any_other_feature_names_nothing(pairs):
    assert names_of(pairs) == {}


def test_copies_of_one_example_do_not_make_its_text_common():
    assert names_of(SPECIES, records=[b"first", b"second"] * 20) == {}
