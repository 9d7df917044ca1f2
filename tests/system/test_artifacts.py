"""The guard's executor and the Evaluator's, on the very same artifacts: one blocks exactly where the other crashes."""

import json
import shutil
from pathlib import Path

import pytest
from google.protobuf import json_format
from ml_metadata.proto import metadata_store_pb2
from tfx.components.evaluator.executor import Executor as EvaluatorExecutor
from tfx.types import standard_artifacts

from benchmarks.building import write
from pipelines.common import BEAM_ARGS
from tests.support.configs import at_least, config
from tests.support.data import RECORDS
from tests.support.exporting import echo
from tests.support.folders import new_folder
from tests.support.schemas import fixed, write_schema
from tfx_dtype_guard import ValidationResult, load_report
from tfx_dtype_guard.pipeline.executor import Executor as GuardExecutor

GOOD = config(metric_config=at_least(0.9))
STORED = 'prediction_key: "p"'
OLD_RELEASE = "0.25.0"  # its folders are `eval` and `serving_model_dir`
NOT_EXAMPLES = [b"not an example"]

# Finds the model beside the folder that it is given.
LOADER = """
import os
import tensorflow_model_analysis as tfma

def custom_eval_shared_model(eval_saved_model_path, **more):
    return tfma.default_eval_shared_model(os.path.join(os.path.dirname(eval_saved_model_path), "mine"), **more)
"""


def artifact(kind, uri=None, release="1.16.0"):
    """As ML Metadata gives it to a node."""
    made = kind()
    made.uri = str(uri or new_folder())
    made.mlmd_artifact.state = metadata_store_pb2.Artifact.LIVE
    made.set_string_custom_property("tfx_version", release)
    return made


def model(*folders, **more):
    made = artifact(standard_artifacts.Model, **more)
    for folder in folders:
        shutil.copytree(Path(echo(3), "Format-Serving"), Path(made.uri, folder), dirs_exist_ok=True)
    return made


def examples(records_by_file, payload_format="FORMAT_TF_EXAMPLE", **more):
    made = artifact(standard_artifacts.Examples, **more)
    made.split_names = '["eval"]'
    made.set_string_custom_property("payload_format", payload_format)
    for name, records in records_by_file.items():
        write(Path(made.uri, name), records)
    return made


def sound_examples(**more):
    return examples({"Split-eval/a.gz": RECORDS}, **more)


def with_broken_link(made):
    Path(made.uri, "Split-eval/link.gz").symlink_to("gone")
    return made


def schema(encoding="utf-8", other_files=()):
    folder = Path(write_schema(y=fixed("INT", 1), p=fixed("FLOAT", 3)))
    (folder / "schema.pbtxt").write_text((folder / "schema.pbtxt").read_text(), encoding)
    for name in other_files:
        (folder / name).touch()
    return artifact(standard_artifacts.Schema, folder)


def loader_file():
    path = new_folder() / "loader.py"
    path.write_text(LOADER)
    return str(path)


def run_both(eval_config=GOOD, module_file=None, example_splits=None, **channels):
    """The guard's stored report, and the Evaluator's exception if it raised one. None stands for no channel."""
    channels = {"examples": [sound_examples()], "model": [model("Format-Serving")]} | channels
    inputs = {name: artifacts for name, artifacts in channels.items() if artifacts is not None}
    properties = {
        "eval_config": json_format.MessageToJson(eval_config),
        "module_file": module_file,
        "example_splits": json.dumps(example_splits),
    }
    result = artifact(ValidationResult)
    GuardExecutor().Do(inputs, {"validation_result": [result]}, properties)

    evaluator = EvaluatorExecutor(EvaluatorExecutor.Context(beam_pipeline_args=list(BEAM_ARGS)))
    outputs = {
        "evaluation": [artifact(standard_artifacts.ModelEvaluation)],
        "blessing": [artifact(standard_artifacts.ModelBlessing)],
    }
    try:
        evaluator.Do(inputs, outputs, properties)
    except Exception as error:
        return load_report(result.uri), error
    return load_report(result.uri), None


TWO_EXPORTS = ("Format-Serving/export/taxi/17", "Format-Serving/export/taxi/18")
NO_SERVING_FOLDER = "loads the model from `Format-Serving`, and the artifact has no such folder"
NO_FILE = "Split-eval`, and finds no file"

# Each is the arguments of `run_both`, and what the one finding says.
BROKEN = {
    "a threshold and no model": (
        lambda: {"model": None, "eval_config": config(model_spec=STORED, metric_config=at_least(0.5))},
        "[threshold-without-model]",
    ),
    "a bare SavedModel": (lambda: {"model": [model(".")]}, NO_SERVING_FOLDER),
    "a bare baseline": (lambda: {"baseline_model": [model(".")]}, NO_SERVING_FOLDER),
    "a model that is gone": (lambda: {"model": [model(uri=new_folder() / "gone")]}, NO_SERVING_FOLDER),
    "the old model folder today": (lambda: {"model": [model("serving_model_dir")]}, NO_SERVING_FOLDER),
    "today's model folder in an old artifact": (
        lambda: {"model": [model("Format-Serving", release=OLD_RELEASE)]},
        "from `serving_model_dir`",
    ),
    "two exports": (lambda: {"model": [model(*TWO_EXPORTS)]}, "holds several exports"),
    "two models": (lambda: {"model": [model("Format-Serving")] * 2}, "`model`: its channel gives 2 artifacts"),
    "an empty model channel": (lambda: {"model": []}, "`model`: its channel resolves to nothing"),
    "an empty model channel and stored predictions": (
        lambda: {"model": [], "eval_config": config(model_spec=STORED)},
        "`model`: its channel resolves to nothing",
    ),
    "an empty schema channel": (lambda: {"schema": []}, "`schema`: its channel resolves to nothing"),
    "a file beside the schema": (lambda: {"schema": [schema(other_files=[".DS_Store"])]}, "exactly one file"),
    "a schema in UTF-16": (lambda: {"schema": [schema("utf-16")]}, "no Schema in text format"),
    "a schema with a byte-order mark": (lambda: {"schema": [schema("utf-8-sig")]}, "no Schema in text format"),
    "the old split folder today": (lambda: {"examples": [examples({"eval/a.gz": RECORDS})]}, NO_FILE),
    "a sound old split folder beside a bad one": (
        lambda: {"examples": [examples({"eval/a.gz": RECORDS, "Split-eval/a.gz": NOT_EXAMPLES})]},
        "[not-an-example]",
    ),
    "an empty split in one of two artifacts": (
        lambda: {"examples": [sound_examples(), examples({"Split-eval/nested/a.gz": RECORDS})]},
        NO_FILE,
    ),
    "examples that are gone": (lambda: {"examples": [examples({}, uri=new_folder() / "gone")]}, NO_FILE),
    "brackets in the URI": (lambda: {"examples": [sound_examples(uri=new_folder() / "run[1]")]}, NO_FILE),
    "two payload formats": (
        lambda: {"examples": [sound_examples(), sound_examples(payload_format="FORMAT_TF_SEQUENCE_EXAMPLE")]},
        "its artifacts mix",
    ),
    "a split twice": (lambda: {"example_splits": ["eval", "eval"]}, "names `eval` 2 times"),
}

SOUND = {
    "a first run, with a schema": lambda: {"baseline_model": [], "schema": [schema()]},
    "an empty schema": lambda: {"schema": [artifact(standard_artifacts.Schema, write_schema())]},
    "old artifacts": lambda: {
        "model": [model("serving_model_dir/export/taxi/17", release=OLD_RELEASE)],
        "examples": [examples({"eval/a.gz": RECORDS, "Split-eval/a.gz": NOT_EXAMPLES}, release=OLD_RELEASE)],
    },
    "stray old folders, a broken link and a file with no record": lambda: {
        "model": [model("Format-Serving", "Format-Serving/serving_model_dir/other")],
        "examples": [with_broken_link(sound_examples()), examples({"Split-eval/a.gz": [], "eval/a.gz": NOT_EXAMPLES})],
    },
    "a baseline and no model": lambda: {
        "model": None,
        "baseline_model": [model()],
        "eval_config": config(model_spec=STORED),
    },
    "stored predictions that bless an empty Model artifact": lambda: {
        "model": [model()],
        "eval_config": config(
            model_spec=f'{STORED} model_type: "materialized_prediction"', metric_config=at_least(0.9)
        ),
    },
    "a loader that knows its own layout": lambda: {"model": [model("mine")], "module_file": loader_file()},
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_stored_finding_names_what_the_evaluator_crashes_on(name):
    build, saying = BROKEN[name]
    report, crash = run_both(**build())
    assert crash is not None
    assert not report.passed
    (finding,) = report.findings
    assert saying in str(finding)


@pytest.mark.parametrize("name", SOUND)
@pytest.mark.slow_after(3)
def test_what_the_evaluator_takes_has_no_finding(name):
    report, crash = run_both(**SOUND[name]())
    assert crash is None
    assert report.findings == ()
    assert report.examples_checked == len(RECORDS)


def test_a_broken_baseline_that_no_model_spec_is_for_is_only_ignored():
    report, crash = run_both(baseline_model=[model(*TWO_EXPORTS)], eval_config=config(model_spec='name: "candidate"'))
    assert crash is None
    assert report.passed
    assert [finding.code for finding in report.findings] == ["argument-ignored"]
