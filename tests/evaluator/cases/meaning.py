"""Labels that fit the metric, but are not what the model predicts."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, config, two_number_config
from tests.support.data import FLAGS, IDS, PRICE, SHUFFLED_IDS
from tests.support.inputs import EXPORTS_LABEL, ONE_SIGMOID, REGRESSION, Inputs, binary_classifier

CASES = [
    Case(
        code="label-as-prediction",
        name="from the preprocessing function",
        bad=EXPORTS_LABEL
        | Inputs(
            eval_config=config(
                "MeanAbsoluteError",
                label="name_xf",
                model_spec=f'{CALLS_TRANSFORM} signature_name: "transform_features" prediction_key: "name_xf"',
            )
        ),
        near_miss=Inputs(eval_config=config(label="name_xf", model_spec=CALLS_TRANSFORM)),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="label-as-prediction",
        name="a stored feature",
        bad=Inputs(
            model=None,
            eval_config=config("AUC", label="flag", model_spec='prediction_key: "flag"'),
            data={"flag": FLAGS * 1.0},
        ),
        near_miss=Inputs(eval_config=config("AUC", label="flag", model_spec='prediction_key: "s"')),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="label-of-another-output",
        name="one label_key for two outputs",
        bad=Inputs(
            model=models.two_numbers,
            data={"a": PRICE, "price": PRICE, "b": PRICE[::-1], "days": PRICE[::-1]},
            eval_config=two_number_config('label_key: "price"'),
        ),
        near_miss=Inputs(
            eval_config=two_number_config(
                'label_keys { key: "price" value: "price" } label_keys { key: "days" value: "days" }'
            )
        ),
        evaluator=Evaluator.FINISHES,
        severity="warning",
        suggests_config=True,
    ),
    Case(
        code="label-order",
        name="classes numbered in another order",
        bad=EXPORTS_LABEL | Inputs(data={"y": (IDS + 1) % 3}),
        near_miss=Inputs(data={"y": SHUFFLED_IDS}),
        evaluator=Evaluator.FINISHES,
        severity="warning",
        suggests_config=True,
    ),
    Case(
        code="label-order",
        name="a flag that is inverted",
        bad=binary_classifier("AUC", flag=1 - FLAGS),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.FINISHES,
        severity="warning",
    ),
    Case(
        code="label-scale",
        name="a raw price against a scaled one",
        bad=REGRESSION | Inputs(eval_config=config("MeanSquaredError", label="price")),
        near_miss=Inputs(eval_config=config("MeanSquaredError", label="price_scaled")),
        evaluator=Evaluator.FINISHES,
        severity="warning",
        suggests_config=True,
    ),
]
