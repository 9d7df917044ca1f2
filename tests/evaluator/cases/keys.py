"""Keys that find no label, output or prediction."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support import models
from tests.support.configs import config, two_task_config
from tests.support.data import spoil
from tests.support.inputs import ONE_SIGMOID, Inputs, binary_classifier
from tests.support.schemas import fixed, write_schema

CASES = [
    Case(
        code="label-key-unset",
        name="with a metric that needs a label",
        bad=Inputs(eval_config=config(label="")),
        near_miss=Inputs(eval_config=config("ExampleCount", label="")),
        evaluator=Evaluator.CRASHES,
        crash_says="'labels': None",
        suggests_config=True,
    ),
    Case(
        code="label-not-found",
        name="a misspelt feature",
        bad=ONE_SIGMOID | Inputs(eval_config=config("MeanLabel", label="flagg")),
        near_miss=Inputs(eval_config=config("MeanLabel", label="flag")),
        evaluator=Evaluator.FINISHES,
        suggests_config=True,
    ),
    Case(
        code="label-not-found",
        name="the schema leaves it out",
        bad=Inputs(schema=lambda: write_schema(p=fixed("FLOAT", 3))),
        near_miss=Inputs(schema=lambda: write_schema(y="type: INT")),
        evaluator=Evaluator.CRASHES,
        crash_says="'labels': None",
        says=["schema"],
    ),
    Case(
        code="output-not-found",
        name="an output name for a model with one output",
        bad=Inputs(eval_config=config(metrics_spec='output_names: "outputs"')),
        near_miss=Inputs(eval_config=config()),
        evaluator=Evaluator.CRASHES,
        crash_says="_CompilableMetricsCombiner",
        suggests_config=True,
    ),
    Case(
        code="output-not-found",
        name="a misspelt output",
        bad=Inputs(model=models.two_tasks, eval_config=two_task_config(class_output="kinds")),
        near_miss=Inputs(eval_config=two_task_config()),
        evaluator=Evaluator.CRASHES,
        crash_says="'kinds': array",
        suggests_config=True,
    ),
    Case(
        code="prediction-not-found",
        name="no output has a name that TFMA knows",
        bad=Inputs(model=lambda: models.returning("probs", "embedding")),
        near_miss=Inputs(model=lambda: models.returning("probabilities", "embedding")),
        evaluator=Evaluator.CRASHES,
        crash_says="_CompilableMetricsCombiner",
        suggests_config=True,
    ),
    Case(
        code="prediction-not-found",
        name="a stored prediction that is not there",
        bad=Inputs(model=None, eval_config=config(model_spec='prediction_key: "score"')),
        near_miss=Inputs(eval_config=config(model_spec='prediction_key: "p"')),
        evaluator=Evaluator.CRASHES,
        crash_says='"predictions" key not found in extracts',
    ),
    Case(
        code="missing-label",
        name="in one row",
        bad=binary_classifier("BinaryAccuracy", **spoil("flag", None)),
        near_miss=Inputs(eval_config=config("ExampleCount", label="flag")),
        evaluator=Evaluator.NOT_RUN,
        rows=1,
    ),
    Case(
        code="missing-label",
        name="in one row of a sparse label",
        bad=Inputs(model=models.sparse_label, data=spoil("y", None), eval_config=config(label="y_xf")),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.NOT_RUN,
        rows=1,
    ),
    Case(
        code="missing-prediction",
        name="in one row of stored predictions",
        bad=Inputs(
            model=None,
            data=spoil("s", None),
            eval_config=config("BinaryAccuracy", label="flag", model_spec='prediction_key: "s"'),
        ),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.NOT_RUN,
        rows=1,
    ),
]
