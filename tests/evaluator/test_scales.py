"""Each metric's range and better direction, and the thresholds that are judged by them."""

import re

import numpy as np
import pytest

from tests.support import models
from tests.support.configs import at_least, binarize_class, change_threshold, city_is, config, parse_config
from tests.support.data import FLAGS, NOISE, SIGMOID
from tests.support.evaluator import evaluate
from tests.support.exporting import export, parsing
from tests.support.inputs import WITH_BASELINE, check_arguments, echoing, run_check
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check
from tfx_dtype_guard.evaluator.config import make_plan
from tfx_dtype_guard.evaluator.metrics_specs import known_metrics
from tfx_dtype_guard.evidence.requirements import REQUIREMENTS, Pairing, Scores
from tfx_dtype_guard.evidence.scales import UNKNOWN_SCALE, Direction, Scale, scale_of

FIFTY = "value_threshold { lower_bound { value: 50 } }"
CROSSED = f"cross_slicing_specs {{ baseline_spec {{ }} slicing_specs {{ {city_is('Oslo')} }} }}"


def plan_of(eval_config):
    return make_plan(eval_config, has_model=True, has_baseline=False, has_module=False, expects_blessing=False)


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
    assert [metric.scale for metric in plan_of(config(class_name, metric_config=fields)).metrics] == [scale]


@pytest.mark.slow
def test_the_evaluator_bears_out_the_scales_of_the_metrics_on_one_score():
    on_one_score = [
        name
        for name, needs in REQUIREMENTS.items()
        if needs.pairing in (Pairing.FLATTENED, Pairing.CELLS) and needs.scores is not Scores.CLASS_IDS
    ]
    # These take only vectors.
    names = {*on_one_score} & {*known_metrics()} - {"CosineSimilarity", "FBetaScore", "R2Score"}
    directed = [name for name in sorted(names) if scale_of(name).direction and not plan_of(config(name)).faults]
    metrics = " ".join(f"""metrics {{ class_name: "{name}" config: '"name": "{name}"' }}""" for name in directed)
    eval_config = config("", label="flag", top_level=f"metrics_specs {{ {metrics} }}")

    def scores_with_errors(share):
        scores = np.where(share > NOISE, 0.95 - SIGMOID, SIGMOID) - 0.09 * (1 - FLAGS) * (share < 0.2)
        return evaluate(
            **check_arguments(eval_config=eval_config, model=echoing(1), data={"p": scores.clip(0.01)})
        ).metrics

    good, bad = scores_with_errors(0.1), scores_with_errors(0.7)
    assert len(directed) > 45
    assert [name for name in directed if good[name] not in scale_of(name) or bad[name] not in scale_of(name)] == []
    # Both models give some positive a score above MaxRecall's cut.
    assert [name for name in directed if (good[name] - bad[name]) * scale_of(name).direction.value <= 0] == [
        "MaxRecall"
    ]


@pytest.mark.parametrize(
    "eval_config",
    [
        config("Recall", metric_config=at_least(50), metrics_spec=binarize_class(1)),
        config(metric_config=f"per_slice_thresholds {{ slicing_specs {{ }} threshold {{ {FIFTY} }} }}" + at_least(50)),
        config(metrics_spec=f'thresholds {{ key: "accuracy" value {{ {FIFTY} }} }}'),
        config(
            metrics_spec=f"""per_slice_thresholds {{
                key: "accuracy" value {{ thresholds {{ slicing_specs {{ }} threshold {{ {FIFTY} }} }} }} }}"""
        ),
        config(metric_config=f"cross_slice_thresholds {{ {CROSSED} threshold {{ {FIFTY} }} }}", top_level=CROSSED),
    ],
    ids=["one class", "twice", "compiled", "compiled, for a slice", "between slices"],
)
def test_a_percentage_is_mended_wherever_it_stands(eval_config):
    report = run_check(eval_config=eval_config, model=models.keras)
    assert "checked on" in only_message(report, "threshold-impossible")
    assert parse_config(report.suggested_eval_config) == parse_config(
        re.sub(r"value: 50(\.0)?", "value: 0.5", str(eval_config))
    )


def test_the_wrong_direction_blesses_a_worse_model_and_the_fix_refuses_it():
    worse = export(serving_default=parsing(lambda p: {"outputs": (p + 1) / 4}, p=models.P3))
    rises = change_threshold(direction="HIGHER_IS_BETTER", absolute=-0.01)
    arguments = check_arguments(
        **WITH_BASELINE, model=worse, eval_config=config("SparseCategoricalCrossentropy", metric_config=rises)
    )
    report = check(**arguments)
    assert codes(report) == ["threshold-wrong-direction"]
    assert evaluate(**arguments).blessed
    assert not evaluate(**arguments | {"eval_config": parse_config(report.suggested_eval_config)}).blessed


def test_a_compiled_loss_is_better_when_lower():
    rises = change_threshold(direction="HIGHER_IS_BETTER", absolute=0).replace("threshold", "value", 1)
    eval_config = config(metrics_spec=f'thresholds {{ key: "loss" {rises} }}')
    report = run_check(eval_config=eval_config, model=models.keras, baseline_model=models.keras)
    assert "LOWER_IS_BETTER" in only_message(report, "threshold-wrong-direction")


@pytest.mark.parametrize("baseline", [{}, WITH_BASELINE], ids=["first run", "later run"])
def test_an_empty_value_threshold_beside_a_change_threshold_is_sound(baseline):
    both = "threshold { value_threshold { } change_threshold { direction: HIGHER_IS_BETTER absolute { value: 0 } } }"
    arguments = check_arguments(**baseline, eval_config=config(metric_config=both), expects_blessing=True)
    assert codes(check(**arguments)) == []
    assert evaluate(**arguments).blessed
