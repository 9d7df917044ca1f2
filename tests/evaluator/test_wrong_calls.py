"""Arguments that `check` cannot use."""

import os
import shutil

import pytest

from benchmarks.building import write
from tests.support.data import RECORDS
from tests.support.exporting import echo
from tests.support.inputs import run_check
from tfx_dtype_guard import UsageError


@pytest.mark.parametrize(
    ("wrong", "saying"),
    [
        pytest.param({"model": "/no/such/model"}, "model: there is nothing at /no/such/model", id="no such model"),
        pytest.param({"model": __file__}, "expected a SavedModel folder", id="a file as the model"),
        pytest.param({"examples": "/no/such/*.gz"}, "examples: there is nothing at", id="no such examples"),
        pytest.param(
            {"transform_graph": os.path.dirname(__file__)},
            "expected a TransformGraph folder",
            id="no graph in the folder",
        ),
        pytest.param(
            {"eval_config": {"model_specs": []}}, "expected a proto of type EvalConfig", id="a dict as the config"
        ),
        pytest.param({"example_splits": "eval"}, "expected a list", id="a string as the splits"),
        pytest.param({"payload_format": "csv"}, "expected tf.Example", id="unknown payload format"),
        pytest.param({"severities": {"string-lable": "ignore"}}, "the nearest is `string-label`", id="misspelt rule"),
        pytest.param({"severities": {"string-label": "off"}}, '"ignore"', id="unknown severity"),
        pytest.param({"targets": {"tflight": "x"}}, "did you mean `tflite`", id="misspelt target"),
        pytest.param(
            {"beam_pipeline_args": ["--runner=NoSuchRunner"]}, "beam_pipeline_args: .*NoSuchRunner", id="unknown runner"
        ),
        pytest.param(
            {"beam_pipeline_args": ["--direct_num_workers=two"]}, "beam_pipeline_args: .*two", id="bad Beam option"
        ),
        pytest.param({"module_path": "no_such_module"}, "cannot be imported", id="no such module"),
    ],
)
def test_a_wrong_call_raises_one_clear_error(wrong, saying):
    with pytest.raises(UsageError, match=saying):
        run_check(**wrong)


def test_a_folder_of_artifacts_is_told_from_an_artifact(tmp_path):
    shutil.copytree(echo(3), tmp_path / "model/5")
    assert run_check(model=tmp_path / "model").findings[0].help == "name one of those folders"
    write(tmp_path / "examples/1/Split-eval/data.gz", RECORDS)
    with pytest.raises(UsageError, match=r"such as .*examples/1"):
        run_check(examples=tmp_path / "examples")


def test_an_output_folder_that_cannot_be_written():
    with pytest.raises(UsageError, match="cannot write to the output folder"):
        run_check(output=f"{__file__}/result")
