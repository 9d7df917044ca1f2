"""The TFX front ends offer the options that are declared for them, and bring each one to `check`."""

import inspect

import pytest
from tfx import v1 as tfx

from tests.support.configs import config
from tfx_dtype_guard import DtypeGuard, Report, ValidationResult, guarded
from tfx_dtype_guard.options import FrontEnd, options_of
from tfx_dtype_guard.pipeline import executor, parameters

EXAMPLES = tfx.dsl.Channel(type=tfx.types.standard_artifacts.Examples)
VALUES_BY_TYPE = {str: "text", int: 7, list: ["a", "b"]}
VALUES_BY_NAME = {
    "examples_stage": "raw",
    "severities": {"label-order": "error"},
    "targets": {"tflite": "serving_default"},
}


def choose_value(option):
    """A valid value that is not the default."""
    if option.plain_type is bool:
        return not option.default
    return VALUES_BY_NAME.get(option.name) or VALUES_BY_TYPE[option.plain_type]


@pytest.fixture
def run_executor(monkeypatch):
    """Runs a guard's executor, and gives the arguments that it called `check` with."""
    received = {}

    def check_options(options, input_faults):
        received.update(vars(options))
        return Report(passed=True, examples_checked=1, scan_complete=True)

    def run(guard):
        context = executor.Executor.Context(beam_pipeline_args=guard.executor_spec.beam_pipeline_args)
        executor.Executor(context).Do({}, {"validation_result": [ValidationResult()]}, guard.exec_properties)
        return received

    monkeypatch.setattr(executor, "check_options", check_options)
    return run


def test_the_guard_offers_its_options():
    names = [option.name for option in options_of(FrontEnd.TFX)]
    assert list(inspect.signature(DtypeGuard).parameters) == ["enforce", *names]


@pytest.mark.parametrize("option", parameters.PROPERTY_OPTIONS, ids=lambda option: option.name)
def test_an_option_of_the_guard_reaches_check(run_executor, option):
    guard = DtypeGuard(examples=EXAMPLES, eval_config=config(), **{option.name: choose_value(option)})
    assert run_executor(guard)[option.name] == choose_value(option)


@pytest.mark.parametrize("option", options_of(FrontEnd.GUARDED), ids=lambda option: option.name)
def test_an_option_of_guarded_reaches_check(run_executor, option):
    model = tfx.dsl.Channel(type=tfx.types.standard_artifacts.Model)
    evaluator = tfx.components.Evaluator(examples=EXAMPLES, model=model, eval_config=config())
    guard, _gate, _evaluator = guarded([evaluator], **{option.name: choose_value(option)})
    assert run_executor(guard)[option.name] == choose_value(option)


def test_an_option_of_another_front_end_is_a_type_error():
    with pytest.raises(TypeError, match="unexpected keyword argument 'output'"):
        DtypeGuard(examples=EXAMPLES, eval_config=config(), output="result")
    with pytest.raises(TypeError, match="unexpected keyword argument 'schema'"):
        guarded([], schema="schema")
