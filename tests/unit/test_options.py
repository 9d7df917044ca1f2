"""Each front end offers the options that are declared for it. tests/system/test_options.py has those that need TFX."""

import dataclasses
import inspect
import pickle
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from scripts import option_lists
from tfx_dtype_guard import Report, UsageError, api, check, cli, prepare
from tfx_dtype_guard.options import FrontEnd, Options, options_of
from tfx_dtype_guard.pipeline import parameters

ROOT = Path(__file__).parents[2]
REQUIRED = {"examples": __file__, "eval_config": "config"}


def names_for(front_end):
    return {option.name for option in options_of(front_end)}


@pytest.fixture
def requests(monkeypatch):
    """The requests that reach the engine. The protos are left unread, since their classes would load TensorFlow."""
    received = []

    def run_check(request, started):
        received.append(request)
        return Report(passed=True, examples_checked=1, scan_complete=True)

    monkeypatch.setattr(api, "run_check", run_check)
    monkeypatch.setattr(prepare, "_add_protos", lambda request, options: request)
    return received


def run_command(*flags):
    return CliRunner().invoke(
        cli.main, ["check", f"--examples={__file__}", "--eval-config=config", "--verbose", *flags]
    )


def test_check_takes_every_option_by_keyword():
    kinds = {name: parameter.kind for name, parameter in inspect.signature(check).parameters.items()}
    assert kinds == {field.name: inspect.Parameter.KEYWORD_ONLY for field in dataclasses.fields(Options)}


def test_the_command_line_offers_its_options():
    assert {flag.name for flag in cli.main.commands["check"].params} == names_for(FrontEnd.CLI) | {"form", "verbose"}


def test_the_kfp_component_offers_its_options():
    inputs = yaml.safe_load((ROOT / "component_specs/dtype_check.yaml").read_text())["root"]["inputDefinitions"]
    offered = {*inputs["artifacts"], *inputs["parameters"]}
    assert offered == names_for(FrontEnd.KFP) | {"eval_config_file", "enforce"}, "run `make generate`"


@pytest.mark.parametrize(
    ("path", "fill"),
    [("docs/api.md", option_lists.fill_api_page), ("component_specs/components.py", option_lists.fill_components)],
)
def test_the_generated_lists_are_current(path, fill):
    text = (ROOT / path).read_text()
    assert fill(text) == text, "run `make generate`"


def test_a_file_that_lost_its_markers_is_not_taken_for_current():
    with pytest.raises(ValueError, match="begin generated table"):
        option_lists.fill_api_page("# Arguments\n")


@pytest.mark.parametrize(
    ("keywords", "saying"),
    [
        ({"examples": "x", "eval_confg": "y"}, "unexpected keyword argument 'eval_confg'"),
        ({"examples": "x"}, "missing a required .*argument: 'eval_config'"),
    ],
    ids=["unknown", "missing"],
)
def test_a_wrong_keyword_is_a_type_error(keywords, saying):
    with pytest.raises(TypeError, match=rf"check\(\) .*{saying}"):
        check(**keywords)


@pytest.mark.parametrize(
    ("wrong", "saying"),
    [
        ({"example_splits": "eval"}, r"example_splits: expected a list, such as \['eval'\]"),
        ({"max_predictions": 0}, "max_predictions: expected a whole number of at least 1, not 0"),
        ({"max_predictions": "200"}, "max_predictions: expected a whole number"),
        ({"beam_pipeline_args": "--runner=x"}, "beam_pipeline_args: expected a list"),
        ({"module_file": "a.py", "module_path": "a"}, "not both"),
        ({"severities": {"string-lable": "ignore"}}, "the nearest is `string-label`"),
        ({"severities": {"string-label": "off"}}, "not 'off'"),
        ({"targets": {"tflight": "x"}}, "did you mean `tflite`"),
        ({"severities": ["string-label"]}, "severities: expected a dict, not list"),
        ({"examples_stage": "scaled"}, "examples_stage: expected `raw` or `transformed`"),
        ({"targets": ["tflite"]}, "targets: expected a dict, not list"),
    ],
)
def test_check_and_the_components_refuse_a_wrong_value_alike(wrong, saying):
    with pytest.raises(UsageError, match=saying):
        check(**REQUIRED, **wrong)
    with pytest.raises(UsageError, match=saying):
        parameters.verify_known_values(wrong)


@pytest.mark.parametrize(
    ("wrong", "saying"),
    [
        ({"model": "no/such"}, "model: there is nothing at no/such"),
        ({"module_file": "no/such"}, "module_file: there is nothing at no/such"),
        ({"baseline_model": "."}, "baseline_model needs a model"),
        ({"payload_format": "csv"}, "payload_format: expected tf.Example"),
    ],
)
def test_wrong_inputs_are_refused_before_the_config_is_read(wrong, saying):
    with pytest.raises(UsageError, match=saying):
        check(**REQUIRED, **wrong)


@pytest.mark.parametrize(
    ("given", "payload"),
    [
        ("tf.Example", "example"),
        ("FORMAT_TF_SEQUENCE_EXAMPLE", "sequence_example"),
        (7, "sequence_example"),
        (15, "parquet"),
    ],
)
def test_each_spelling_of_a_payload_format(given, payload):
    assert prepare.parse_payload_format(given) == payload


def test_settings_reach_the_engine_in_one_form(requests, tmp_path):
    check(**REQUIRED, module_path="mine", severities=None, beam_pipeline_args=["--a"], output=tmp_path)
    (request,) = requests
    assert request.module_path == "mine"
    assert request.severities == {}
    assert request.beam_pipeline_args == ("--a",)
    assert request.output == str(tmp_path)


def test_a_request_can_travel_to_a_worker_without_its_progress(requests):
    check(**REQUIRED, progress=lambda rows: None)
    request = dataclasses.replace(requests[0], progress=None)
    assert pickle.loads(pickle.dumps(request)) == request


def test_the_command_line_has_the_defaults_of_check(requests):
    check(**REQUIRED)
    run_command()
    from_python, from_flags = requests
    assert dataclasses.replace(from_flags, progress=None, token=from_python.token) == from_python


@pytest.mark.parametrize(
    ("flags", "name", "value"),
    [
        (["--expects-blessing"], "expects_blessing", True),
        (["--module-path=mine"], "module_path", "mine"),
        (["--payload-format=parquet"], "payload", "parquet"),
        (["--beam-pipeline-args=--a", "--beam-pipeline-args=--b"], "beam_pipeline_args", ("--a", "--b")),
        (["--severity=string-label=ignore"], "severities", {"string-label": "ignore"}),
        (["--severities=string-label=ignore"], "severities", {"string-label": "ignore"}),
        (["--target=tflite:a:b"], "targets", {"tflite": "a:b"}),
    ],
)
def test_a_flag_reaches_the_engine(requests, flags, name, value):
    run_command(*flags)
    assert getattr(requests[0], name) == value


def test_a_pair_without_its_separator_is_refused():
    assert "expected TARGET:SIGNATURE" in run_command("--target=tflite").output


def test_options_survive_the_way_through_tfx():
    options = {"example_splits": ["a"], "module_path": "m", "expects_blessing": True, "targets": {"tflite": "s"}}
    properties = parameters.encode_properties(options)
    assert {type(value) for value in properties.values()} == {str, int}
    assert parameters.decode_properties(properties) == options


@pytest.mark.parametrize("later", ['{"not-yet-known": "x"}', object()], ids=["json", "runtime-parameter"])
def test_a_value_for_later_passes_through_unverified(later):
    parameters.verify_known_values({"severities": later})
    assert parameters.encode_properties({"severities": later}) == {"severities": later}
