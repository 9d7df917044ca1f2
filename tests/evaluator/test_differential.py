"""A part of the differential test. `make differential` runs more of it."""

import pytest

from tests.evaluator import differential, matrix, variations


@pytest.mark.parametrize("case", matrix.cases(60) + variations.cases(15), ids=" / ".join)
def test_the_guard_agrees_with_the_evaluator(case):
    assert differential.compare(case).faults == []
