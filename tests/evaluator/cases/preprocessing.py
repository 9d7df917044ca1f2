"""Labels that come from Transform, as in tensorflow/tfx#2920."""

import numpy as np

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, config
from tests.support.data import ROWS
from tests.support.inputs import EXPORTS_LABEL, Inputs

# What a repeated field makes of a plain string.
ONE_NAME_PER_LETTER = " ".join(f'preprocessing_function_names: "{letter}"' for letter in "transform_features")

CASES = [
    Case(
        code="string-label",
        name="the model exports the numbered label",
        bad=EXPORTS_LABEL | Inputs(eval_config=config(label="name")),
        near_miss=Inputs(eval_config=config(label="name_xf", model_spec=CALLS_TRANSFORM)),
        evaluator=Evaluator.CRASHES,
        crash_says="TF Metric sparse_categorical_accuracy fails to update",
        suggests_config=True,
        says=["Cast string to float", "name_xf", "checked on 120"],
        rows=ROWS,
    ),
    Case(
        code="preprocessing-not-called",
        name="the label comes from a function that is not named",
        bad=EXPORTS_LABEL | Inputs(eval_config=config(label="name_xf")),
        near_miss=Inputs(model=lambda: models.with_labels("name_xf", function="transformed_labels")),
        evaluator=Evaluator.CRASHES,
        crash_says="'labels': None",
        suggests_config=True,
    ),
    Case(
        code="split-function-name",
        name="a string where a list of names belongs",
        bad=EXPORTS_LABEL | Inputs(eval_config=config(label="name_xf", model_spec=ONE_NAME_PER_LETTER)),
        near_miss=Inputs(eval_config=config(label="name_xf", model_spec=CALLS_TRANSFORM)),
        evaluator=Evaluator.CRASHES,
        crash_says="ValueError: t not found in model signatures",
        suggests_config=True,
    ),
    Case(
        code="function-not-found",
        name="a misspelt preprocessing function",
        bad=EXPORTS_LABEL
        | Inputs(eval_config=config(label="name_xf", model_spec='preprocessing_function_names: "transform_feature"')),
        near_miss=Inputs(eval_config=config(label="name_xf", model_spec=CALLS_TRANSFORM)),
        evaluator=Evaluator.CRASHES,
        crash_says="transform_feature not found in model signatures",
        suggests_config=True,
        says=["`serving_default` and `transform_features`"],
    ),
    Case(
        code="function-not-found",
        name="a misspelt signature",
        bad=Inputs(eval_config=config(model_spec='signature_name: "serving"')),
        near_miss=Inputs(eval_config=config(model_spec='signature_name: "serving_default"')),
        evaluator=Evaluator.CRASHES,
        crash_says="serving not found in model signatures",
        suggests_config=True,
    ),
    Case(
        code="label-not-exported",
        name="the function returns no label",
        bad=Inputs(
            model=models.with_labels,
            data={"y": np.zeros(ROWS)},
            eval_config=config(label="name_xf", model_spec=CALLS_TRANSFORM),
        ),
        near_miss=EXPORTS_LABEL,
        evaluator=Evaluator.CRASHES,
        crash_says="'labels': None",
        says=["comes out as None"],
    ),
]
