"""What the job gives to workers that hold only TFX, and how they hand the result back."""

import sys

import apache_beam as beam
import pytest
import tensorflow as tf
import tensorflow_model_analysis as tfma
from apache_beam.options.pipeline_options import GoogleCloudOptions, PipelineOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from google.protobuf import json_format
from tfx.components.util import udf_utils
from tfx.types import standard_artifacts
from tfx.utils import dependency_utils

from tests.support.data import ROWS
from tests.support.inputs import check_arguments
from tests.support.portable import portable_runner
from tests.support.shards import sharded_arguments
from tests.support.stub_storage import StubFileSystem
from tests.system.test_artifacts import artifact
from tests.system.test_runners import assert_every_fault_was_counted, loads
from tfx_dtype_guard import UsageError, ValidationResult, check, files, load_report, own_wheel
from tfx_dtype_guard.evaluator import beam_runner
from tfx_dtype_guard.pipeline import shipping
from tfx_dtype_guard.pipeline.executor import Executor

pytestmark = pytest.mark.usefixtures("job_for_few_rows")


class ElsewhereRunner(FnApiRunner):
    """It runs here, under a name that says nothing of where its workers are."""


ELSEWHERE = f"--runner={__name__}.ElsewhereRunner"


def run_guard(arguments, properties=None, **context):
    examples = artifact(standard_artifacts.Examples, arguments["examples"])
    examples.split_names = '["eval"]'
    inputs = {"examples": [examples], "model": [artifact(standard_artifacts.Model, arguments["model"])]}
    result = artifact(ValidationResult)
    properties = {"eval_config": json_format.MessageToJson(arguments["eval_config"]), **(properties or {})}
    Executor(Executor.Context(**context)).Do(inputs, {"validation_result": [result]}, properties)
    return load_report(result.uri)


@pytest.fixture
def nothing_is_packed(monkeypatch):
    monkeypatch.delattr(dependency_utils, "build_ephemeral_package")
    monkeypatch.delattr(own_wheel, "write")


def test_workers_of_the_portable_runner_get_the_package_from_the_job(tmp_path, tmp_path_factory):
    arguments, cluster = sharded_arguments(tmp_path), tmp_path_factory.mktemp("cluster")
    _, module_path = udf_utils.package_user_module_file("Evaluator", str(arguments["module_file"]), str(cluster))
    with portable_runner(cluster) as flags:
        report = run_guard(arguments, {"module_path": module_path}, beam_pipeline_args=flags)
    assert_every_fault_was_counted(report)
    assert len(set(loads(arguments))) == 2  # this process and the worker
    of_tfx, of_user, ours = (cluster / "staged").read_text().split()
    assert of_tfx.startswith("tfx_ephemeral-")
    assert of_user.startswith("tfx_user_code")
    assert ours == own_wheel.file_name()


@pytest.mark.parametrize(
    ("flags", "is_remote"),
    [
        ("", False),
        ("--runner=DataflowRunner --runner=DirectRunner", False),
        (f"--runner={beam_runner.LOCAL} --direct_running_mode=multi_processing", False),
        ("--runner=PrismRunner", False),
        ("--runner=FlinkRunner --environment_type=LOOPBACK", False),
        ("--runner=dataflow", True),
        ("--runner=DataflowRunner --sdk_container_image=mine", True),
        ("--runner=FlinkRunner", True),
        ("--runner=PrismRunner --environment_type=DOCKER", True),
    ],
)
def test_which_runners_have_remote_workers(flags, is_remote):
    assert beam_runner.asks_for_remote_workers(flags.split()) == is_remote


def test_a_remote_job_has_tfxs_labels():
    executor = Executor(Executor.Context(beam_pipeline_args=[ELSEWHERE, "--sdk_container_image=mine", "--labels=a=b"]))
    options = PipelineOptions(executor.beam_options()["beam_pipeline_args"])
    labels = {label.partition("=")[0] for label in options.view_as(GoogleCloudOptions).labels}
    assert labels == {"a", "tfx_executor", "tfx_version", "tfx_py_version"}


def test_a_job_in_this_process_packs_nothing_and_leaves_temp_location_alone(nothing_is_packed):
    flags = ["--runner=DataflowRunner", "--temp_location=nowhere://bucket", "--runner=DirectRunner"]
    assert run_guard(check_arguments(), beam_pipeline_args=flags).passed


def test_the_guard_runs_on_the_pipeline_that_the_orchestrator_makes(nothing_is_packed):
    made = beam.Pipeline(runner=FnApiRunner())
    report = run_guard(check_arguments(), beam_pipeline_args=["--runner=Unused"], make_beam_pipeline_fn=lambda: made)
    assert report.examples_checked == ROWS
    assert "Scan" in made.applied_labels


@pytest.mark.parametrize(("make", "error"), [(lambda: {}["project"], RuntimeError), (lambda: None, UsageError)])
def test_a_function_that_makes_no_pipeline_gives_no_verdict(make, error):
    with pytest.raises(error, match="make_beam_pipeline_fn"):
        check(**check_arguments(), make_beam_pipeline_fn=make)


def test_remote_workers_write_to_a_temp_location_that_only_beam_knows(tmp_path):
    assert check(**check_arguments(), beam_pipeline_args=[ELSEWHERE, f"--temp_location=stub://{tmp_path}/new"]).passed
    assert list((tmp_path / "new").iterdir()) == []


def test_a_temp_location_that_beam_lacks_gives_way_to_the_results_folder(tmp_path):
    flags = [ELSEWHERE, "--temp_location=nowhere://bucket"]
    assert check(**check_arguments(), beam_pipeline_args=flags, output=tmp_path).passed


def test_a_stores_own_error_is_a_failed_run_and_no_verdict(tmp_path, monkeypatch):
    def refuse(*arguments, **keywords):
        raise LookupError("no such bucket")

    monkeypatch.setattr(StubFileSystem, "create", refuse)
    with pytest.raises((RuntimeError, OSError), match="no such bucket"):
        check(**check_arguments(), beam_pipeline_args=[ELSEWHERE, f"--temp_location=stub://{tmp_path}"])


def test_tensorflow_io_is_loaded_before_the_first_url_is_touched(tmp_path, monkeypatch):
    plugin = "import tensorflow as tf\ntf.io.gfile.exists = lambda path: path == 'plugin://bucket/model'\n"
    (tmp_path / "tensorflow_io.py").write_text(plugin)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(tf.io.gfile, "exists", tf.io.gfile.exists)  # so that it is put back
    files._gfile.cache_clear()
    try:
        assert files.exists("plugin://bucket/model")
    finally:
        sys.modules.pop("tensorflow_io", None)


def test_a_guard_refuses_to_give_a_verdict_in_the_name_of_other_code():
    ours, _, libraries = shipping.release().partition(",")
    assert run_guard(check_arguments(), {"release": f"{ours}, the compiling machine's libraries"}).passed
    with pytest.raises(UsageError, match=r"compiled with 0\.0\.1\+gother"):
        run_guard(check_arguments(), {"release": f"0.0.1+gother,{libraries}"})


def test_the_result_records_its_keras_and_tfma():
    versions = run_guard(check_arguments()).versions
    keras = sys.modules[tf.keras.Model.__module__.partition(".")[0]]
    assert versions["keras"] == f"{keras.__name__} {keras.__version__}"
    assert versions["tensorflow-model-analysis"] == tfma.version.VERSION
