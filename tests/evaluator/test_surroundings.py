"""Trouble that is neither the user's fault nor ours raises, and a check leaves its process as it found it."""

import errno
import gc
import os
import shutil
import sys
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
import tensorflow_transform as tft

from tests.support import models
from tests.support.configs import config
from tests.support.data import ROWS
from tests.support.evaluator import RELABEL
from tests.support.exporting import export, parsing
from tests.support.inputs import ONE_WORKER, check_arguments, run_check
from tests.support.reports import codes
from tests.support.transformed import behind_transform, check_behind_transform
from tfx_dtype_guard import check, files
from tfx_dtype_guard.evaluator import models as loading
from tfx_dtype_guard.examples import read
from tfx_dtype_guard.report.folder import RESULT
from tfx_dtype_guard.scan import beam_job

pytestmark = pytest.mark.usefixtures("job_for_few_rows")

UNAVAILABLE = tf.errors.UnavailableError(None, None, "503")
DENIED = PermissionError(errno.EACCES, "Permission denied")


def fail_once(monkeypatch, owner, name, error):
    real = getattr(owner, name)
    errors = [error]

    def flaky(*arguments, **keywords):
        if errors:
            raise errors.pop()
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, name, flaky)


@pytest.mark.parametrize("error", [UNAVAILABLE, DENIED], ids=["unavailable", "denied"])
@pytest.mark.parametrize(
    ("owner", "name"),
    [(read, "RecordIterator"), (tf.compat.v1.saved_model, "load_v2"), (beam_job, "scan_unit")],
    ids=["reading", "loading", "on a worker"],
)
def test_one_storage_error_raises_and_leaves_no_result(owner, name, error, tmp_path, monkeypatch):
    arguments = check_arguments(output=tmp_path, beam_pipeline_args=ONE_WORKER)
    fail_once(monkeypatch, owner, name, error)
    with pytest.raises(type(error)):
        check(**arguments)
    assert not (tmp_path / RESULT).exists()
    assert check(**arguments).passed


@pytest.mark.parametrize("error", [OSError("no answer"), tf.errors.InternalError(None, None, "no answer")], ids=repr)
def test_an_unknown_error_while_reading_is_not_taken_for_damage(error, monkeypatch):
    arguments = check_arguments()
    fail_once(monkeypatch, read, "RecordIterator", error)
    with pytest.raises(type(error)):
        check(**arguments)


def test_a_storage_error_while_keras_loads_raises(monkeypatch):
    arguments = check_arguments(model=models.keras)
    fail_once(monkeypatch, tf.keras.models, "load_model", UNAVAILABLE)
    with pytest.raises(tf.errors.UnavailableError):
        check(**arguments)


def test_a_storage_error_in_the_transform_graph_raises(monkeypatch):
    model = behind_transform()
    fail_once(monkeypatch, tft.TFTransformOutput, "transformed_feature_spec", UNAVAILABLE)
    with pytest.raises(tf.errors.UnavailableError):
        check_behind_transform(model)


@pytest.fixture
def damaged_model(tmp_path):
    shutil.copytree(models.keras(), tmp_path / "model")
    next(tmp_path.glob("model/*/variables/*.data*")).write_bytes(b"")
    return tmp_path / "model"


def test_a_damaged_model_is_a_finding(damaged_model):
    assert codes(run_check(model=damaged_model)) == ["damaged-export"]
    (damaged_model / "Format-Serving/saved_model.pb").write_bytes(b"cut")
    assert codes(run_check(model=damaged_model, eval_config=config(label="name_xf"))) == ["model-unloadable"]


def test_a_model_that_looks_damaged_because_it_may_not_be_read_raises(damaged_model, monkeypatch):
    fail_once(monkeypatch, files, "open_bytes", DENIED)
    with pytest.raises(PermissionError):
        run_check(model=damaged_model)


def test_a_load_that_fails_only_once_is_no_verdict(monkeypatch):
    arguments = check_arguments()
    fail_once(monkeypatch, tf.compat.v1.saved_model, "load_v2", RuntimeError("Unable to open table file"))
    assert codes(check(**arguments)) == []


def test_a_model_whose_own_op_misses_a_file_is_a_finding(tmp_path):
    def read_scan(p, path):
        scans = tf.map_fn(tf.io.read_file, tf.reshape(path, [-1]))
        return {"outputs": p + 0 * tf.cast(tf.strings.length(scans), tf.float32)[:, None]}

    (tmp_path / "scan").touch()
    paths = [str(tmp_path / "scan")] * (ROWS - 1) + [str(tmp_path / "gone")]
    path_feature = tf.io.FixedLenFeature([1], tf.string)
    model = export(serving_default=parsing(read_scan, p=models.P3, path=path_feature))
    assert codes(run_check(model=model, data={"path": paths})) == ["model-raises"]


@pytest.mark.parametrize("beam_pipeline_args", [[], ONE_WORKER], ids=["no job", "a job"])
def test_ctrl_c_in_the_scan_is_a_keyboard_interrupt(monkeypatch, beam_pipeline_args):
    fail_once(monkeypatch, beam_job, "scan_unit", KeyboardInterrupt())
    with pytest.raises(KeyboardInterrupt):
        run_check(beam_pipeline_args=beam_pipeline_args)


@pytest.mark.parametrize(("statement", "error"), [("KeyboardInterrupt", KeyboardInterrupt), ("TimeoutError", OSError)])
def test_neither_is_blamed_on_a_custom_extractor(statement, error, tmp_path):
    module = RELABEL.replace("lambda row: {", "lambda row: stop() or {") + f"\n\ndef stop():\n    raise {statement}\n"
    (tmp_path / "module.py").write_text(module)
    with pytest.raises(error):
        run_check(eval_config=config(label="name"), module_file=tmp_path / "module.py")


def process_state():
    return sys.stdout, sys.stderr, dict(os.environ), list(warnings.filters), np.get_printoptions(), Path.cwd()


def test_checks_in_several_threads_agree_and_change_nothing_global(tmp_path):
    (tmp_path / "relabel.py").write_text(RELABEL)
    model = behind_transform()
    relabelled = check_arguments(eval_config=config(label="name"), module_file=tmp_path / "relabel.py")
    faulty = check_arguments(eval_config=config(label="name"))
    checks = [lambda: check(**relabelled), lambda: check(**faulty), lambda: check_behind_transform(model)]
    alone = [codes(run()) for run in checks]  # which also imports all that they need

    before = process_state()
    with ThreadPoolExecutor(2 * len(checks)) as pool:
        together = list(pool.map(lambda run: codes(run()), 2 * checks))
    assert together == 2 * alone
    assert process_state() == before


@pytest.mark.parametrize("beam_pipeline_args", [[], ONE_WORKER], ids=["no job", "a job"])
def test_a_model_is_freed_when_its_check_ends(beam_pipeline_args, monkeypatch):
    gc.unfreeze()  # as in a user's process
    references, load = [], loading._with_loaded

    def watched(*arguments):
        model = load(*arguments)
        references.append(weakref.ref(model.loaded))
        return model

    monkeypatch.setattr(loading, "_with_loaded", watched)
    for model in (models.keras3, models.keras):
        run_check(model=model, beam_pipeline_args=beam_pipeline_args)
        assert references.pop()() is None
    assert gc.get_freeze_count() == 0
