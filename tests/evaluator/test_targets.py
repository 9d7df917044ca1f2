"""Real conversions, each in its child process."""

import importlib.util
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from pipelines.penguins import MENDED
from tests.support import models
from tests.support.data import ROWS
from tests.support.exporting import export
from tests.support.inputs import run_check
from tests.support.reports import codes
from tfx_dtype_guard import UsageError, check
from tfx_dtype_guard.diagnose import targets


def check_on_target(body, target, *, shape=(None, 3), name="p", dtype=tf.float32, root=None, **data):
    """Checks a model whose signature `tensors` applies `body` to one named input."""
    tensors = tf.function(lambda given: {"out": body(given)}, input_signature=[tf.TensorSpec(shape, dtype, name)])
    model = export(root, serving_default=models.scores(), tensors=tensors)
    return run_check(model=model, data=data, targets={target: "tensors"})


def assert_matches(report, target):
    assert codes(report) == [], report
    assert report.verified[0].startswith(f"`tensors` matches on {target}, for 64 examples")


@pytest.mark.parametrize("batch", [None, 1])
@pytest.mark.slow
def test_an_lstm_converts_for_tflite_only_with_a_fixed_batch(batch):
    model = tf_keras.Sequential([tf_keras.layers.LSTM(2, input_shape=(3, 1))])
    report = check_on_target(model, "tflite", shape=(batch, 3, 1), root=model)
    if batch:
        assert_matches(report, "tflite")
    else:
        assert codes(report) == ["target-unconvertible"]
        assert "`tf.TensorListReserve`" in report.findings[0].headline


def test_a_float_range_matches_on_tvm():
    assert_matches(check_on_target(lambda p: p * tf.range(0.0, 3.0, 1.0), "tvm"), "tvm")


@pytest.mark.slow
def test_a_range_of_dynamic_length_is_reported_for_tvm():
    report = check_on_target(lambda p: p * tf.range(tf.shape(p)[1], dtype=tf.float32), "tvm", shape=(None, None))
    assert codes(report) == ["target-unconvertible"]
    assert "R.multiply" in report.findings[0].headline


@pytest.mark.slow
def test_integer_division_differs_on_onnx_only_for_negative_values():
    def halved(low):
        return check_on_target(
            lambda ids: ids // 2, "onnx", shape=(None, 1), name="query", dtype=tf.int64, query=np.arange(ROWS) + low
        )

    assert_matches(halved(0), "onnx")
    report = halved(-60)
    assert codes(report) == ["target-differs"]
    assert "`out` has other values" in report.findings[0].headline


def test_an_op_that_onnx_lacks_is_named():
    report = run_check(targets={"onnx": "serving_default"})
    assert codes(report) == ["target-unconvertible"]
    assert "`ParseExampleV2`" in report.findings[0].headline


def test_a_vocabulary_file_converts_for_tflite_but_cannot_be_run():
    root = tf.Module()
    root.table = models.city_table()
    report = check_on_target(root.table.lookup, "tflite", shape=(None, 1), name="city", dtype=tf.string, root=root)
    assert codes(report) == ["target-unverified"]
    assert report.passed


def test_a_signature_with_no_inputs_is_unverified():
    constant = tf.function(lambda: {"out": tf.ones([1, 3])}, input_signature=[])
    report = run_check(model=export(serving_default=models.scores(), constant=constant), targets={"tflite": "constant"})
    assert codes(report) == ["target-unverified"]
    assert "no inputs" in report.findings[0].message


def test_inputs_come_through_the_transform_graph(penguins):
    loaded = tf_keras.models.load_model(f"{penguins.model}/Format-Serving")
    specs = [tf.TensorSpec([None, 1], tf.float32, name) for name in loaded.input_names]
    tensors = tf.function(
        lambda *given: loaded(dict(zip(loaded.input_names, given, strict=True))), input_signature=specs
    )
    model = models.save_keras(loaded, **loaded.signatures, tensors=tensors)
    report = check(
        model=model,
        examples=penguins.examples,
        transform_graph=penguins.graph,
        eval_config=MENDED,
        targets={"tflite": "tensors"},
    )
    assert_matches(report, "tflite")


@pytest.mark.parametrize(
    ("code", "words"),
    [("import os; os.abort()", "aborted with SIGABRT"), ("import time; time.sleep(60)", "did not finish in 1 s")],
    ids=["aborts", "hangs"],
)
def test_a_child_that_aborts_or_hangs_is_a_finding(monkeypatch, code, words):
    monkeypatch.setattr(targets, "CHILD", [sys.executable, "-c", code])
    monkeypatch.setattr(targets, "SECONDS", 1)
    report = check_on_target(lambda p: p, "tflite")
    assert codes(report) == ["target-unconvertible"]
    assert words in report.findings[0].headline


@pytest.mark.skipif(not tf.__version__.startswith("2.16"), reason="only TensorFlow 2.16's converter aborts on it")
def test_the_real_converters_abort_on_a_keras_3_model_is_a_finding():
    model = keras.Sequential([keras.Input((3,)), keras.layers.Dense(2)])
    assert "aborted with SIGABRT" in check_on_target(model, "tflite", root=model).findings[0].headline


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(UsageError, match=r'pip install "\.\[tvm\]"'):
        run_check(targets={"tvm": "serving_default"})
