"""The arguments of `check`, written as what differs from a sound three-class evaluation."""

from typing import TypedDict

import numpy as np

from tests.support import models
from tests.support.configs import config
from tests.support.data import COLUMNS, PRICE, SCALED_PRICE, SIGMOID
from tests.support.examples import write_examples
from tests.support.exporting import echo
from tfx_dtype_guard import check

ONE_WORKER = ["--direct_num_workers=1"]  # with the fixture `job_for_few_rows`, a job is started


class Inputs(TypedDict, total=False):
    """What a test changes. `a | b` takes each whole value from `b` where it has one.

    A value may be a function that builds it, so that collecting the tests builds no model.
    """

    data: dict  # columns that join or replace those of `COLUMNS`
    eval_config: object
    model: object
    baseline_model: object
    examples: object
    example_splits: list
    schema: object
    expects_blessing: bool


def check_arguments(*, data=None, **changes):
    """Builds `Inputs`, and any other argument of `check`."""
    arguments = {"eval_config": config(), "model": echoing(3)} | changes
    if "examples" not in arguments:
        arguments["examples"] = write_examples(COLUMNS | (data or {}))
    return {name: value() if callable(value) else value for name, value in arguments.items()}


def run_check(**changes):
    return check(**check_arguments(**changes))


def echoing(*shape):
    """Builds, when it is needed, a model that predicts the feature `p` in this shape."""
    return lambda: echo(*shape)


def binary_classifier(metric, **columns):
    """One sigmoid score, judged against `flag`."""
    return Inputs(model=echoing(1), data={"p": SIGMOID, **columns}, eval_config=config(metric, label="flag"))


ONE_SIGMOID = Inputs(model=echoing(1), data={"p": SIGMOID})
ONE_LOGIT = Inputs(model=echoing(1), data={"p": (SIGMOID - 0.5) * 12})
TWO_WAY_SOFTMAX = Inputs(model=echoing(2), data={"p": np.stack([1 - SIGMOID, SIGMOID], 1)})
REGRESSION = Inputs(model=echoing(1), data={"p": PRICE / 1000, "price": PRICE, "price_scaled": SCALED_PRICE})
EXPORTS_LABEL = Inputs(model=lambda: models.with_labels("name_xf"))
WITH_BASELINE = Inputs(baseline_model=echoing(3))
