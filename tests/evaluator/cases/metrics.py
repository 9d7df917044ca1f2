"""Configs that TFMA rejects, and metrics that cannot be built or updated."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import change_threshold, config, custom_metric_config, metric_settings
from tests.support.data import ONE_HOT
from tests.support.inputs import ONE_SIGMOID, REGRESSION, WITH_BASELINE, Inputs

CASES = [
    Case(
        code="config-rejected",
        name="both label_key and label_keys",
        bad=Inputs(eval_config=config(model_spec='label_keys { key: "a" value: "y" }')),
        near_miss=Inputs(eval_config=config()),
        evaluator=Evaluator.CRASHES,
        crash_says="only one of label_key or label_keys",
    ),
    Case(
        code="config-rejected",
        name="a change threshold with one named model",
        bad=WITH_BASELINE
        | Inputs(
            eval_config=config(
                model_spec='name: "mine"', metric_config=change_threshold(direction="HIGHER_IS_BETTER", absolute=-1)
            )
        ),
        near_miss=Inputs(eval_config=config(metric_config=change_threshold(direction="HIGHER_IS_BETTER", absolute=-1))),
        evaluator=Evaluator.CRASHES,
        crash_says="There are change thresholds, but the baseline is missing",
    ),
    Case(
        code="unknown-metric",
        name="a misspelt class",
        bad=Inputs(eval_config=config("SparseCategoricalAcuracy")),
        near_miss=Inputs(eval_config=config()),
        evaluator=Evaluator.CRASHES,
        crash_says="Unknown metric function: 'SparseCategoricalAcuracy'",
        suggests_config=True,
    ),
    Case(
        code="unknown-metric",
        name="a custom class without its module",
        bad=Inputs(eval_config=config("FirstScore")),
        near_miss=Inputs(eval_config=custom_metric_config(column=0)),
        evaluator=Evaluator.CRASHES,
        crash_says="Unknown metric function: 'FirstScore'",
    ),
    Case(
        code="bad-metric-config",
        name="a setting that the class lacks",
        bad=ONE_SIGMOID
        | Inputs(eval_config=config("AUC", label="flag", metric_config=metric_settings('"from_logits": true'))),
        near_miss=Inputs(eval_config=config("AUC", label="flag")),
        evaluator=Evaluator.CRASHES,
        crash_says="unexpected keyword argument 'from_logits'",
    ),
    Case(
        code="metric-crashes",
        name="a custom metric that raises",
        bad=Inputs(eval_config=custom_metric_config(column=5)),
        near_miss=Inputs(eval_config=custom_metric_config(column=2)),
        evaluator=Evaluator.CRASHES,
        crash_says="TF Metric first_score fails to update",
    ),
    Case(
        code="metric-crashes",
        name="TFMA's cross-entropy on stored predictions",
        bad=Inputs(
            model=None,
            data={"y": ONE_HOT},
            eval_config=config("CategoricalCrossEntropy", model_spec='prediction_key: "p"'),
        ),
        near_miss=Inputs(eval_config=config("CategoricalCrossentropy", model_spec='prediction_key: "p"')),
        evaluator=Evaluator.CRASHES,
        crash_says="_CategoricalCrossEntropyCombiner",
        suggests_config=True,
    ),
    Case(
        code="metric-crashes",
        name="a compiled FBetaScore",
        bad=Inputs(
            model=lambda: models.keras_with("FBetaScore"),
            data={"y": ONE_HOT},
            eval_config=config("CategoricalAccuracy"),
        ),
        near_miss=Inputs(model=lambda: models.keras_with("AUC")),
        evaluator=Evaluator.CRASHES,
        crash_says='`set_weights(weights)` on layer "fbeta_score"',
        suggests_config=True,
        says=["set_weights"],
    ),
    Case(
        code="metric-crashes",
        name="R2Score",
        bad=REGRESSION | Inputs(eval_config=config("R2Score", label="price_scaled")),
        near_miss=Inputs(eval_config=config("RootMeanSquaredError", label="price_scaled")),
        evaluator=Evaluator.CRASHES,
        crash_says='`set_weights(weights)` on layer "r2_score"',
    ),
]
