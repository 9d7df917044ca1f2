"""Thresholds that bless every model, or none."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import (
    MICRO_AVERAGE,
    at_least,
    at_most,
    change_threshold,
    config,
    metric_settings,
    threshold_by_name,
)
from tests.support.inputs import ONE_SIGMOID, REGRESSION, WITH_BASELINE, Inputs


def error_with(threshold):
    return Inputs(eval_config=config("MeanAbsoluteError", label="price_scaled", metric_config=threshold))


CASES = [
    Case(
        code="no-threshold",
        name="none at all",
        bad=Inputs(expects_blessing=True),
        near_miss=Inputs(eval_config=config(metric_config=at_least(0.5))),
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="no-threshold",
        name="only change thresholds, and no baseline",
        bad=Inputs(
            expects_blessing=True,
            eval_config=config(metric_config=change_threshold(direction="HIGHER_IS_BETTER", absolute=-1)),
        ),
        near_miss=WITH_BASELINE,
        evaluator=Evaluator.REJECTS,
        says=["only change thresholds"],
    ),
    Case(
        code="threshold-without-bound",
        name="an empty value threshold",
        bad=Inputs(eval_config=config(metric_config="threshold { value_threshold { } }")),
        near_miss=Inputs(eval_config=config(metric_config=at_least(0))),
        evaluator=Evaluator.BLESSES,
    ),
    Case(
        code="threshold-without-bound",
        name="a change threshold with only a direction",
        bad=WITH_BASELINE | Inputs(eval_config=config(metric_config=change_threshold(direction="HIGHER_IS_BETTER"))),
        near_miss=Inputs(eval_config=config(metric_config=change_threshold(direction="HIGHER_IS_BETTER", absolute=0))),
        evaluator=Evaluator.BLESSES,
    ),
    Case(
        code="threshold-impossible",
        name="a change threshold without a direction",
        bad=WITH_BASELINE | Inputs(eval_config=config(metric_config=change_threshold(absolute=-1))),
        near_miss=Inputs(eval_config=config(metric_config=change_threshold(direction="HIGHER_IS_BETTER", absolute=-1))),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
    ),
    Case(
        code="threshold-impossible",
        name="an accuracy in percent",
        bad=Inputs(eval_config=config(metric_config=at_least(50))),
        near_miss=Inputs(eval_config=config("ExampleCount", metric_config=at_least(50))),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
        says=["lower_bound=0.5"],
    ),
    Case(
        code="threshold-wrong-side",
        name="only a lower bound on an error",
        bad=REGRESSION | error_with(at_least(0.1)),
        near_miss=error_with(at_most(0.1)),
        evaluator=Evaluator.REJECTS,
        severity="warning",
        suggests_config=True,
    ),
    Case(
        code="threshold-misread",
        name="a ratio in place of a relative change",
        bad=WITH_BASELINE
        | Inputs(eval_config=config(metric_config=change_threshold("HIGHER_IS_BETTER", relative=0.99))),
        near_miss=Inputs(eval_config=config(metric_config=change_threshold("HIGHER_IS_BETTER", relative=-0.01))),
        evaluator=Evaluator.REJECTS,
        severity="warning",
        suggests_config=True,
        says=["a rise of 99%", "relative=-0.01"],
    ),
    Case(
        code="threshold-without-metric",
        name="named by the metric's class",
        bad=ONE_SIGMOID | Inputs(eval_config=config("AUC", label="flag", metrics_spec=threshold_by_name("AUC"))),
        near_miss=Inputs(eval_config=config("AUC", label="flag", metric_config=at_least(0.5))),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
    ),
    Case(
        code="threshold-without-metric",
        name="a misspelt compiled metric",
        bad=Inputs(model=models.keras, eval_config=config(metrics_spec=threshold_by_name("acuracy"))),
        near_miss=Inputs(eval_config=config(metrics_spec=threshold_by_name("accuracy"))),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
    ),
    Case(
        code="threshold-without-metric",
        name="a top-k setting changes the metric's key",
        bad=Inputs(eval_config=config("Precision", metric_config=metric_settings('"top_k": 1') + at_least(0.5))),
        near_miss=Inputs(eval_config=config("Precision", metric_config=metric_settings('"top_k": 1'))),
        evaluator=Evaluator.REJECTS,
        suggests_config=True,
    ),
    Case(
        code="threshold-without-metric",
        name="an averaged cross-entropy",
        bad=Inputs(eval_config=config("BinaryCrossentropy", metric_config=at_least(0), metrics_spec=MICRO_AVERAGE)),
        near_miss=Inputs(eval_config=config("AUC", metric_config=at_least(0), metrics_spec=MICRO_AVERAGE)),
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="threshold-on-array",
        name="a metric with two cut-offs",
        bad=ONE_SIGMOID
        | Inputs(
            eval_config=config(
                "Precision", label="flag", metric_config=metric_settings('"thresholds": [0.3, 0.7]') + at_least(0.5)
            )
        ),
        near_miss=Inputs(
            eval_config=config(
                "Precision", label="flag", metric_config=metric_settings('"thresholds": 0.3') + at_least(0.5)
            )
        ),
        evaluator=Evaluator.CRASHES,
        crash_says="arrays can be converted to Python scalars",
    ),
]
