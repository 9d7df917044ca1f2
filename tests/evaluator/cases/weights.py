"""Example weights."""

import numpy as np

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import WEIGHTED, config, two_task_config
from tests.support.data import ONE_HOT, ROWS, SIGMOID, spoil
from tests.support.inputs import ONE_SIGMOID, Inputs

CASES = [
    Case(
        code="weight-not-found",
        name="a misspelt feature",
        bad=Inputs(eval_config=config(model_spec='example_weight_key: "wieght"')),
        near_miss=Inputs(eval_config=config(model_spec=WEIGHTED)),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="bad-weight",
        name="a negative weight",
        bad=Inputs(eval_config=config(model_spec=WEIGHTED), data=spoil("weight", -1.0)),
        near_miss=Inputs(data=spoil("weight", 0.0)),
        evaluator=Evaluator.FINISHES,
        rows=1,
    ),
    Case(
        code="bad-weight",
        name="a missing weight",
        bad=Inputs(eval_config=config(model_spec=WEIGHTED), data=spoil("weight", None)),
        near_miss=Inputs(eval_config=config()),
        evaluator=Evaluator.NOT_RUN,
        rows=1,
    ),
    Case(
        code="string-weight",
        name="a city as the weight",
        bad=Inputs(eval_config=config(model_spec='example_weight_key: "city"')),
        near_miss=Inputs(eval_config=config(model_spec='example_weight_key: "query"')),
        evaluator=Evaluator.CRASHES,
        crash_says="TF Metric sparse_categorical_accuracy fails to update",
    ),
    Case(
        code="zero-weights",
        name="in every row",
        bad=Inputs(
            eval_config=config("SparseCategoricalCrossentropy", model_spec=WEIGHTED), data={"weight": np.zeros(ROWS)}
        ),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="weight-shape",
        name="three weights for one score",
        bad=ONE_SIGMOID
        | Inputs(
            eval_config=config("AUC", label="flag", model_spec='example_weight_key: "w"'),
            data={"p": SIGMOID, "w": ONE_HOT},
        ),
        near_miss=Inputs(eval_config=config("AUC", label="flag", model_spec=WEIGHTED)),
        evaluator=Evaluator.CRASHES,
        crash_says="_CalibrationHistogramCombiner",
    ),
    Case(
        code="output-without-weight",
        name="in a Keras model",
        bad=Inputs(
            model=lambda: models.keras_two_outputs(as_dict=True),
            eval_config=two_task_config(model_spec='example_weight_keys { key: "kind" value: "weight" }'),
        ),
        near_miss=Inputs(eval_config=two_task_config(model_spec=WEIGHTED)),
        evaluator=Evaluator.CRASHES,
        crash_says="_KerasCompiledMetricsCombiner",
    ),
    Case(
        code="output-without-weight",
        name="a misspelt output",
        bad=Inputs(
            model=models.two_tasks,
            eval_config=two_task_config(model_spec='example_weight_keys { key: "knd" value: "weight" }'),
        ),
        near_miss=Inputs(eval_config=two_task_config(model_spec='example_weight_keys { key: "kind" value: "weight" }')),
        evaluator=Evaluator.FINISHES,
    ),
]
