"""Values of features that are no label, weight or prediction stay out of every file, exception and log line."""

import logging
import re
import sys
import tempfile
import traceback
import zlib
from pathlib import Path

import pytest
import tensorflow as tf

from benchmarks.building import records
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, at_least, config, metric_settings, ndcg_config
from tests.support.data import COLUMNS, SIGMOID
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.inputs import ONE_WORKER, check_arguments, run_check
from tests.support.reports import codes
from tests.support.schemas import fixed, write_schema
from tests.support.secrets import extractors_module, find_secrets, private_columns
from tfx_dtype_guard import check, files
from tfx_dtype_guard.diagnose import targets
from tfx_dtype_guard.scan import beam_job

pytestmark = pytest.mark.usefixtures("job_for_few_rows")

TEXT = ([1], tf.string)
INTEGER = ([1], tf.int64)
# What TensorFlow's C++ code writes when an op fails. We can't stop it, and docs/limits.md says so.
OP_FAILED = re.compile(r".*\b(op_kernel|local_rendezvous|executor|logging_ops)\.cc:\d+\].*")


def serving(body, **features):
    """A model that predicts `p`, after it has run `body` on these features."""

    def predict(p, **others):
        with tf.control_dependencies([body(**others)]):
            return {"outputs": tf.identity(p)}

    return export(serving_default=parsing(predict, p=models.P3, **features))


def to_number(feature):
    def predict(p, **others):
        return {"outputs": p * tf.strings.to_number(tf.strings.lower(others[feature]))}

    return export(serving_default=parsing(predict, p=models.P3, **{feature: TEXT}))


def reading_files():
    def predict(p, path):
        return {"outputs": p * tf.strings.to_number(tf.io.read_file(path[0, 0]))}

    return export(serving_default=parsing(predict, p=models.P3, path=TEXT))


def gathering():
    return export(serving_default=parsing(lambda pin: {"outputs": tf.gather(tf.eye(3), pin[:, 0])}, pin=INTEGER))


def reshaping():
    return export(serving_default=parsing(lambda p, pin: {"outputs": tf.reshape(p, pin[0])}, p=models.P3, pin=INTEGER))


def asserting():
    def body(note, patient, salary):
        return tf.debugging.Assert(tf.size(note) < 0, [note, patient, salary])

    return serving(body, note=TEXT, patient=TEXT, salary=models.P1)


def labelling(key, body, **features):
    """A model whose preprocessing makes the label `key`."""
    return export(
        serving_default=models.scores(), transform_features=parsing(lambda **raw: {key: body(**raw)}, **features)
    )


def labelling_by_regex():
    return labelling("y", lambda note: tf.cast(tf.strings.regex_full_match(note, ".* 0"), tf.int64), note=TEXT)


def ranking_by(gain_key):
    settings = metric_settings(f'"gain_key": "{gain_key}", "top_k_list": [2]')
    return config("NDCG", label="flag", metric_config=settings, metrics_spec='query_key: "query"')


def quoting_metric(settings=""):
    return config("QuotesFeatures", metric_config=f'module: "tests.support.secrets" {metric_settings(settings)}')


def quoting_beside_a_metric_that_asks_for_features():
    eval_config = quoting_metric()
    eval_config.metrics_specs.extend(quoting_metric('"asks_for": ["note"], "name": "asks"').metrics_specs)
    return eval_config


def few_examples(columns, rows=18):
    """Few, since each failing row is located alone."""
    return write_examples(records(COLUMNS | columns)[:rows])


def with_a_json_line(columns):
    return write_examples([*records(COLUMNS | columns), f'{{"note": "{columns["note"][0]}"}}'.encode()])


def cut_short(columns):
    examples = write_examples(COLUMNS | columns)
    (file,) = Path(examples).glob("*/*")
    file.write_bytes(file.read_bytes()[:-200])
    return examples


def extracting(columns, folder, statement):
    """Two rows only, since each failing one takes a Beam pipeline."""
    return {"examples": few_examples(columns, rows=2), "module_file": extractors_module(folder, statement)}


QUOTE_A_NAME = """raise ValueError(f"if given, {features['patient'].decode()} needs a chart")"""
SCORE = {"p": SIGMOID}
SMALL_SLICES = 'slicing_specs { feature_keys: "note" } options { min_slice_size { value: 999 } }'
TRANSFORMED = config(model_spec=CALLS_TRANSFORM)

# Each gets the private columns and a folder, and gives what differs from a sound check.
FAILURES = {
    "an op quotes a text": lambda *_: {"model": to_number("note")},
    "an op quotes a text that looks like a parser's error": lambda columns, _: {
        "model": to_number("note"),
        "examples": few_examples(columns | {"note": [f"key: {note}. Bye" for note in columns["note"]]}),
    },
    "an op quotes a Cyrillic name": lambda *_: {"model": to_number("patient")},
    "an op misses a file": lambda *_: {"model": reading_files},
    "an assertion prints values": lambda *_: {"model": asserting},
    "an index is out of range": lambda *_: {"model": gathering},
    "a shape is made of a value": lambda *_: {"model": reshaping},
    "the model parses another type": lambda *_: {"model": serving(lambda note: tf.identity(note), note=INTEGER)},
    "the baseline raises": lambda *_: {"baseline_model": to_number("patient")},
    "an input has another dtype": lambda *_: {"model": models.named("note")},
    "an input is no feature": lambda *_: {"model": models.named("absent")},
    "the preprocessing raises": lambda *_: {
        "model": labelling("y", lambda path: tf.strings.to_number(path, tf.int64), path=TEXT),
        "eval_config": TRANSFORMED,
    },
    "the label has its source's name": lambda *_: {
        "model": labelling("pin", lambda pin: pin % 4, pin=INTEGER),
        "eval_config": config(label="pin", model_spec=CALLS_TRANSFORM),
    },
    "the label is misspelled": lambda *_: {"eval_config": config(label="pim")},
    "a metric reads a text": lambda columns, _: {
        "eval_config": ranking_by("note"),
        "model": echo(1),
        "examples": few_examples(columns | SCORE),
    },
    "a metric misses a feature": lambda *_: {"eval_config": ranking_by("absent")},
    "a metric quotes features": lambda *_: {"eval_config": quoting_metric('"asks_for": ["pin", "path", "patient"]')},
    "a metric quotes another's features": lambda *_: {"eval_config": quoting_beside_a_metric_that_asks_for_features},
    "queries are named by a text": lambda *_: {"eval_config": ndcg_config("note")},
    "slices are named by a text": lambda *_: {"eval_config": config(metric_config=at_least(0), top_level=SMALL_SLICES)},
    "a slice's name is no UTF-8": lambda columns, _: {
        "examples": few_examples(columns | {"note": [note.encode() + b"\xff" for note in columns["note"]]}),
        "eval_config": config(top_level='slicing_specs { feature_keys: "note" }'),
    },
    "an extractor quotes a name": lambda columns, folder: extracting(columns, folder, QUOTE_A_NAME),
    "the model raises inside TFMA's extractors": lambda columns, folder: (
        extracting(columns, folder, "pass") | {"model": to_number("note")}
    ),
    "a feature changes its type": lambda columns, _: {
        "examples": few_examples(columns | {"pin": ["s3cret", *columns["pin"][1:]]})
    },
    "the schema gives another shape": lambda *_: {
        "schema": write_schema(y=fixed("INT", 1), p=fixed("FLOAT", 3), note=fixed("BYTES", 2))
    },
    "a record is no example": lambda columns, _: {"examples": with_a_json_line(columns)},
    "a file is cut short": lambda columns, _: {"examples": cut_short(columns)},
}


@pytest.fixture
def everything_written(tmp_path, monkeypatch, caplog, capfd):
    """Gives all that reached the result's folder, the temporary folder, the log, and file descriptors 1 and 2."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    caplog.set_level(logging.DEBUG)

    def read():
        paths = [*tmp_path.glob("result/**/*"), *tmp_path.glob("temporary/**/*")]
        contents = [path.read_bytes().decode(errors="replace") for path in paths if path.is_file()]
        streams = [OP_FAILED.sub("", stream) for stream in capfd.readouterr()]
        return "\n".join([*contents, caplog.text, *streams])

    return read


@pytest.mark.parametrize("failure", FAILURES)
def test_no_value_of_another_feature_gets_out(failure, tmp_path, request):
    columns = private_columns(seed=zlib.crc32(failure.encode()))
    arguments = check_arguments(**{"examples": few_examples(columns)} | FAILURES[failure](columns, tmp_path))
    everything_written = request.getfixturevalue("everything_written")
    report = check(**arguments, output=tmp_path / "result")
    assert codes(report)
    assert "guard-bug" not in codes(report)
    assert find_secrets(everything_written()) == []


def test_a_label_that_is_made_from_free_text_gets_no_class_names(tmp_path, request):
    arguments = check_arguments(data=private_columns(seed=2), model=labelling_by_regex, eval_config=TRANSFORMED)
    everything_written = request.getfixturevalue("everything_written")
    assert check(**arguments, output=tmp_path / "result").passed
    assert find_secrets(everything_written()) == []


def test_a_run_that_is_killed_leaves_no_readable_record(tmp_path, monkeypatch, request):
    arguments = check_arguments(data=private_columns(seed=1))
    everything_written = request.getfixturevalue("everything_written")
    monkeypatch.setattr(files, "remove", lambda path: None)  # a killed process removes nothing
    check(**arguments, output=tmp_path / "result", beam_pipeline_args=ONE_WORKER)
    assert list(tmp_path.glob("result/dtype-guard-*"))
    assert find_secrets(everything_written()) == []


def test_a_killed_conversion_leaves_no_readable_record(tmp_path, monkeypatch, request):
    arguments = check_arguments(data=private_columns(seed=6), targets={"tflite": "serving_default"})
    everything_written = request.getfixturevalue("everything_written")
    monkeypatch.setattr(targets, "CHILD", [sys.executable, "-c", "import os; os.abort()"])
    monkeypatch.setattr(tempfile.TemporaryDirectory, "_rmtree", lambda *_, **__: None)
    assert codes(check(**arguments)) == ["target-unconvertible"]
    assert find_secrets(everything_written()) == []


@pytest.mark.parametrize("beam_pipeline_args", [[], ONE_WORKER], ids=["no job", "a job"])
def test_a_bug_in_the_scan_quotes_no_record(tmp_path, monkeypatch, request, beam_pipeline_args):
    columns = private_columns(seed=7)
    arguments = check_arguments(data=columns, beam_pipeline_args=beam_pipeline_args)
    everything_written = request.getfixturevalue("everything_written")
    monkeypatch.setattr(beam_job, "scan_unit", lambda *_: float(columns["note"][0]))
    assert codes(check(**arguments, output=tmp_path / "result")) == ["guard-bug"]
    assert find_secrets(everything_written()) == []


def test_a_storage_error_that_is_raised_names_no_path_of_a_feature(tmp_path, request):
    refuse = 'raise PermissionError(13, "Permission denied", features["path"])'
    arguments = check_arguments(**extracting(private_columns(seed=8), tmp_path, refuse))
    everything_written = request.getfixturevalue("everything_written")
    with pytest.raises(OSError, match="PermissionError") as raised:
        check(**arguments, output=tmp_path / "result")
    assert find_secrets("".join(traceback.format_exception(raised.value)) + everything_written()) == []


def test_rows_that_fail_alike_give_one_finding_with_the_librarys_words():
    report = run_check(examples=few_examples(private_columns(seed=3)), model=to_number("note"))
    assert [dict(finding.facts)["error"].partition(", at node")[0] for finding in report.findings] == [
        "InvalidArgumentError: StringToNumberOp could not correctly convert string: …"
    ]


def test_an_assertion_keeps_the_message_that_the_model_has_for_it():
    model = serving(lambda pin: tf.debugging.assert_less(pin, tf.cast(9, tf.int64), "the pin is too long"), pin=INTEGER)
    (finding,) = run_check(examples=few_examples(private_columns(seed=5)), model=model).findings
    assert "assertion failed: [the pin is too long]" in dict(finding.facts)["error"]


def test_an_extractors_error_keeps_its_wording(tmp_path):
    report = run_check(**extracting(private_columns(seed=4), tmp_path, QUOTE_A_NAME))
    assert [dict(finding.facts)["error"] for finding in report.findings] == ["ValueError: if given, … needs a chart"]
