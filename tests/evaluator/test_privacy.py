"""Values of features that the config does not name stay out of reports and logs."""

import logging
import re

import pytest
import tensorflow as tf

from tests.support import models
from tests.support.configs import at_least, config, metric_settings
from tests.support.data import ROWS
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.inputs import run_check

SECRET = "s3cret-Zoe"


def lowercased():
    return export(
        serving_default=parsing(
            lambda p, note: {"outputs": p * tf.strings.to_number(tf.strings.lower(note))},
            p=models.P3,
            note=([1], tf.string),
        )
    )


def asserting():
    def body(p, note):
        with tf.control_dependencies([tf.debugging.Assert(tf.size(p) < 0, [note])]):
            return {"outputs": tf.identity(p)}

    return export(serving_default=parsing(body, p=models.P3, note=([1], tf.string)))


def gathering():
    return export(
        serving_default=parsing(lambda pin: {"outputs": tf.gather(tf.eye(3), pin[:, 0])}, pin=([1], tf.int64))
    )


@pytest.mark.parametrize(
    "arguments",
    [
        pytest.param({"model": lowercased}, id="an op quotes it in lower case"),
        pytest.param({"model": asserting}, id="an assertion prints it"),
        pytest.param({"model": gathering}, id="an index out of range"),
        pytest.param({"model": lambda: models.named("note")}, id="an input of the wrong dtype"),
        pytest.param({"model": lambda: models.named("absent")}, id="an input that is no feature"),
        pytest.param({"eval_config": config(label="lable")}, id="a misspelt label"),
        pytest.param(
            {"eval_config": config("Mean", metric_config=metric_settings('"key_path": ["features", "note"]'))},
            id="a metric reads it",
        ),
        pytest.param(
            {
                "eval_config": config(
                    metric_config=at_least(0),
                    top_level='slicing_specs { feature_keys: "note" } options { min_slice_size { value: 999 } }',
                )
            },
            id="a slice is named by it",
        ),
        pytest.param({"examples": lambda: write_examples([SECRET.encode() * 9])}, id="a record that is no example"),
    ],
)
def test_no_value_of_another_feature_gets_out(tmp_path, caplog, arguments):
    caplog.set_level(logging.INFO)
    report = run_check(data={"note": [SECRET] * ROWS, "pin": [987654] * ROWS}, **arguments, output=tmp_path)
    assert not report.passed
    assert not re.search(
        "s3cret|zoe|987654", caplog.text + "".join(path.read_text() for path in tmp_path.iterdir()), re.IGNORECASE
    )
