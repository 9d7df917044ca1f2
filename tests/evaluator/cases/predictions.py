"""Prediction values that the metric misreads."""

import numpy as np

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import config, metric_settings
from tests.support.data import FLAGS, SCORES, spoil
from tests.support.inputs import ONE_LOGIT, ONE_SIGMOID, Inputs, binary_classifier

CASES = [
    Case(
        code="prediction-not-finite",
        name="a NaN",
        bad=binary_classifier("BinaryAccuracy", p=spoil("s", float("nan"))["s"]),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.FINISHES,
        rows=1,
    ),
    Case(
        code="logits-as-probabilities",
        name="for AUC",
        bad=ONE_LOGIT | Inputs(eval_config=config("AUC", label="flag")),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="logits-as-probabilities",
        name="for BinaryAccuracy",
        bad=ONE_LOGIT | Inputs(eval_config=config("BinaryAccuracy", label="flag")),
        near_miss=Inputs(
            eval_config=config("BinaryAccuracy", label="flag", metric_config=metric_settings('"threshold": 0.0'))
        ),
        evaluator=Evaluator.FINISHES,
        severity="warning",
    ),
    Case(
        code="logits-as-probabilities",
        name="for a cross-entropy",
        bad=Inputs(data={"p": np.log(SCORES)}, eval_config=config("SparseCategoricalCrossentropy")),
        near_miss=Inputs(eval_config=config()),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="probabilities-as-logits",
        name="from_logits on a softmax",
        bad=Inputs(
            eval_config=config("SparseCategoricalCrossentropy", metric_config=metric_settings('"from_logits": true'))
        ),
        near_miss=Inputs(data={"p": np.log(SCORES)}),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="scores-for-class-ids",
        name="a sigmoid for Accuracy",
        bad=binary_classifier("Accuracy"),
        near_miss=Inputs(data={"p": FLAGS * 1.0}),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="class-ids-as-scores",
        name="TFMA picks the decisions",
        bad=Inputs(model=models.decisions_and_scores, eval_config=config("AUC", label="flag")),
        near_miss=Inputs(eval_config=config("BinaryAccuracy", label="flag")),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="unclipped-cross-entropy",
        name="scores of exactly 0 and 1",
        bad=binary_classifier("BinaryCrossEntropy", p=FLAGS * 1.0),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
]
