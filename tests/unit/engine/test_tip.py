"""What the report says that `max_predictions` would save."""

import pytest

from tfx_dtype_guard.engine.tip import tip_on_predictions
from tfx_dtype_guard.evidence.scan import Scan


def test_a_long_check_that_is_mostly_the_model_gets_the_tip():
    two_threads = Scan(rows=10_000, seconds=400, model_seconds=360)
    assert "`max_predictions=1000` would save up to 162 s" in tip_on_predictions(two_threads, seconds=200)


def test_fewer_examples_get_a_lower_limit():
    assert "`max_predictions=200`" in tip_on_predictions(Scan(rows=1500, seconds=26, model_seconds=24), seconds=37)


@pytest.mark.parametrize(
    ("scan", "seconds"),
    [
        pytest.param(Scan(rows=10_000, seconds=10, model_seconds=9), 10, id="a short check"),
        pytest.param(Scan(rows=10_000, seconds=400, model_seconds=100), 200, id="a cheap model"),
        pytest.param(Scan(rows=10_000, seconds=20, model_seconds=19), 200, id="a slow start"),
        pytest.param(Scan(rows=300, seconds=200, model_seconds=190), 200, id="few examples"),
        pytest.param(Scan(rows=10_000), 200, id="stored predictions"),
    ],
)
def test_there_is_no_tip_for(scan, seconds):
    assert not tip_on_predictions(scan, seconds)
