"""A part of the differential matrix. `make differential` runs more of it."""

import pytest

from tests.evaluator import differential


@pytest.mark.parametrize("case", differential.cases(60), ids=" / ".join)
def test_the_guard_agrees_with_the_evaluator(case):
    assert differential.compare(case).faults == []
