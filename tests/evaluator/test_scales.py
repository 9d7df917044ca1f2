"""Each metric's range and better direction."""

import pytest

from tests.support.configs import config
from tfx_dtype_guard.evaluator.config import make_plan
from tfx_dtype_guard.evidence.scales import UNKNOWN_SCALE, Direction, Scale


@pytest.mark.parametrize(
    ("class_name", "fields", "scale"),
    [
        ("AUC", """config: '"name": "loss"'""", Scale(0, 1, Direction.HIGHER_IS_BETTER)),
        ("CosineSimilarity", "", Scale(-1, 1, Direction.HIGHER_IS_BETTER)),
        ("CosineSimilarity", 'module: "tf_keras.losses"', Scale(-1, 1, Direction.LOWER_IS_BETTER)),
        ("FirstScore", """module: "tests.support.custom_metrics" config: '"column": 0'""", UNKNOWN_SCALE),
    ],
)
def test_the_class_decides_the_scale(class_name, fields, scale):
    given = config(class_name, metric_config=fields)
    plan = make_plan(given, has_model=True, has_baseline=False, has_module=False, expects_blessing=False)
    assert [metric.scale for metric in plan.metrics] == [scale]
