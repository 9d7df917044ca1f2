"""Label values that the metric misreads."""

import numpy as np

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import MICRO_AVERAGE, WEIGHTED, binarize_class, config, metric_settings
from tests.support.data import FLAGS, IDS, ONE_HOT, ROWS, SCORES, spoil
from tests.support.inputs import ONE_SIGMOID, Inputs, binary_classifier, echoing
from tests.support.schemas import fixed, write_schema

CASES = [
    Case(
        code="label-not-finite",
        name="a NaN",
        bad=binary_classifier("MeanSquaredError", flag=np.array(spoil("flag", np.nan)["flag"], float)),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.FINISHES,
        rows=1,
    ),
    Case(
        code="unknown-label",
        name="an id of -1 in one row",
        bad=Inputs(data=spoil("y", -1)),
        near_miss=Inputs(data=spoil("y", -1) | spoil("weight", 0.0), eval_config=config(model_spec=WEIGHTED)),
        evaluator=Evaluator.FINISHES,
        severity="warning",
        rows=1,
    ),
    Case(
        code="unknown-label",
        name="ids beyond the classes in two rows",
        bad=Inputs(data=spoil("y", 3, rows=[5, 6])),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.FINISHES,
        rows=2,
    ),
    Case(
        code="unknown-label",
        name="an id of -1 for a cross-entropy",
        bad=Inputs(data=spoil("y", -1), eval_config=config("SparseCategoricalCrossentropy")),
        near_miss=Inputs(
            eval_config=config("SparseCategoricalCrossentropy", metric_config=metric_settings('"ignore_class": -1'))
        ),
        evaluator=Evaluator.CRASHES,
        crash_says="TF Metric sparse_categorical_crossentropy fails to update",
        rows=1,
    ),
    Case(
        code="unknown-label",
        name="a name that the model lacks",
        bad=Inputs(
            model=lambda: models.names_only(with_scores=True),
            data=spoil("name", "d", rows=[5, 6]),
            eval_config=config("AUC", label="name", metrics_spec=binarize_class(1)),
        ),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.FINISHES,
        rows=2,
    ),
    Case(
        code="unknown-label",
        name="padding steps that no weight masks",
        bad=Inputs(
            model=echoing(2, 3),
            data={"p": np.tile(SCORES, 2), "y": np.hstack([ONE_HOT, ONE_HOT * 0]), "weight": [[1.0, 0.0]] * ROWS},
            schema=lambda: write_schema(y=fixed("FLOAT", 2, 3), weight=fixed("FLOAT", 2)),
            eval_config=config("CategoricalAccuracy"),
        ),
        near_miss=Inputs(eval_config=config("CategoricalAccuracy", model_spec=WEIGHTED)),
        evaluator=Evaluator.FINISHES,
        rows=ROWS,
        suggests_config=True,
    ),
    Case(
        code="one-based-labels",
        name="ids from 1 to 3",
        bad=Inputs(data={"y": IDS + 1}),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="class-id-out-of-range",
        name="an id of -2",
        bad=Inputs(data=spoil("y", -2), eval_config=config("AUC", metrics_spec=MICRO_AVERAGE)),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.FINISHES,
        rows=1,
    ),
    Case(
        code="fractional-class-id",
        name="an id of 1.5",
        bad=Inputs(data={"y": np.array(spoil("y", 1.5)["y"], float)}),
        near_miss=Inputs(data={"y": IDS * 1.0}),
        evaluator=Evaluator.FINISHES,
        rows=1,
    ),
    Case(
        code="label-outside-0-1",
        name="signs for a cross-entropy",
        bad=binary_classifier("BinaryCrossentropy", flag=FLAGS * 2 - 1),
        near_miss=Inputs(eval_config=config("Hinge", label="flag")),
        evaluator=Evaluator.FINISHES,
        rows=60,
    ),
    Case(
        code="label-outside-0-1",
        name="1 and 2 for AUC",
        bad=binary_classifier("AUC", flag=FLAGS + 1),
        near_miss=ONE_SIGMOID,
        evaluator=Evaluator.CRASHES,
        crash_says="_CalibrationHistogramCombiner",
        rows=60,
    ),
    Case(
        code="multi-hot-for-one-hot",
        name="two classes in a row",
        bad=Inputs(data={"y": np.maximum(ONE_HOT, np.eye(3)[FLAGS])}, eval_config=config("CategoricalAccuracy")),
        near_miss=Inputs(data={"y": ONE_HOT}),
        evaluator=Evaluator.FINISHES,
        severity="warning",
    ),
    Case(
        code="one-class-only",
        name="all labels are 0",
        bad=binary_classifier("AUC", flag=FLAGS * 0),
        near_miss=Inputs(eval_config=config("BinaryAccuracy", label="flag")),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="one-class-only",
        name="the weights mask one class",
        bad=binary_classifier("AUC", weight=FLAGS * 1.0)
        | Inputs(eval_config=config("AUC", label="flag", model_spec=WEIGHTED)),
        near_miss=Inputs(eval_config=config("AUC", label="flag")),
        evaluator=Evaluator.FINISHES,
    ),
    Case(
        code="zero-label-percentage",
        name="half the labels are 0",
        bad=binary_classifier("MeanAbsolutePercentageError"),
        near_miss=Inputs(eval_config=config("MeanAbsoluteError", label="flag")),
        evaluator=Evaluator.FINISHES,
        rows=60,
    ),
    Case(
        code="zero-label-percentage",
        name="zeros that no weight masks",
        bad=binary_classifier("MeanAbsolutePercentageError", weight=FLAGS * 1.0),
        near_miss=Inputs(eval_config=config("MeanAbsolutePercentageError", label="flag", model_spec=WEIGHTED)),
        evaluator=Evaluator.FINISHES,
    ),
]
