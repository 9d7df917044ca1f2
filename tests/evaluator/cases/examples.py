"""Examples that are absent, or cannot be decoded."""

from tests.evaluator.cases.case import Case, Evaluator
from tests.support.configs import at_least, config
from tests.support.data import RECORDS, spoil
from tests.support.examples import write_examples
from tests.support.inputs import Inputs
from tests.support.schemas import fixed, write_schema

CASES = [
    Case(
        code="no-examples",
        name="a split that does not exist",
        bad=Inputs(example_splits=["test"]),
        near_miss=Inputs(example_splits=["eval"]),
        evaluator=Evaluator.CRASHES,
        crash_says="Split does not exist over all example artifacts: test",
    ),
    Case(
        code="no-examples",
        name="an empty file",
        bad=Inputs(examples=lambda: write_examples([]), eval_config=config(metric_config=at_least(0))),
        near_miss=None,
        evaluator=Evaluator.REJECTS,
    ),
    Case(
        code="not-an-example",
        name="a JSON record",
        bad=Inputs(examples=lambda: write_examples([*RECORDS, b'{"y": 1}'])),
        near_miss=None,
        evaluator=Evaluator.CRASHES,
        crash_says="Unable to parse example",
        rows=1,
    ),
    Case(
        code="inconsistent-feature",
        name="a float among integers",
        bad=Inputs(data=spoil("query", 0.5)),
        near_miss=Inputs(data=spoil("query", None)),
        evaluator=Evaluator.NOT_RUN,
        says=["`query`"],
        rows=1,
    ),
    Case(
        code="inconsistent-feature",
        name="a row lacks what the schema requires",
        bad=Inputs(schema=lambda: write_schema(y=fixed("INT", 1), x=fixed("FLOAT", 1)), data=spoil("x", None)),
        near_miss=Inputs(data={}),
        evaluator=Evaluator.CRASHES,
        crash_says="Error raised when handling tensor 'x'",
        rows=1,
    ),
]
