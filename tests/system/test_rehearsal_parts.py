"""What a rehearsal's child does, tried in this process, and how that child ends."""

import contextlib
import importlib
import os
import subprocess
import sys
import time

import keras
import numpy as np
import psutil
import pytest
import tensorflow as tf
import tf_keras

from tfx_dtype_guard.evidence.trainer import TrainerCrash, TrainerTimeout
from tfx_dtype_guard.rehearsal import job
from tfx_dtype_guard.rehearsal.crash import describe_crash
from tfx_dtype_guard.rehearsal.one_step import cap_keras

X, Y = np.ones((200, 2), "float32"), np.ones((200, 1), "float32")
JOB = job.TrainerJob(inputs="{}", properties={}, model="", model_run="")
SECRET = "-".join(["Ada", "Lovelace"])  # stands for a feature's value, so the source doesn't spell it


@pytest.fixture(params=["keras", "tf_keras"])
def library(request, monkeypatch, tmp_path):
    for package in (keras, tf_keras):
        for name in ("fit", "evaluate"):
            monkeypatch.setattr(package.Model, name, getattr(package.Model, name))  # to be put back
    cap_keras(own_folders=(str(tmp_path / "own"),))
    return importlib.import_module(request.param)


def counting_model(library):
    """A model, and the sizes of the batches that it trains and validates on."""
    batches = []

    class Counting(library.Sequential):
        def train_step(self, data):
            batches.append(("train", len(data[0])))
            return super().train_step(data)

        def test_step(self, data):
            batches.append(("test", len(data[0])))
            return super().test_step(data)

    model = Counting([library.Input((2,)), library.layers.Dense(1)])
    model.compile("sgd", "mse", run_eagerly=True)
    return model, batches


def test_fit_and_evaluate_take_one_step_whatever_the_module_asks_for(library):
    endless = tf.data.Dataset.from_tensor_slices((X, Y)).repeat().batch(5)
    model, batches = counting_model(library)

    more = {"validation_data": endless, "validation_steps": 10**6, "validation_freq": 5, "verbose": 0}
    history = model.fit(endless, None, None, 100, steps_per_epoch=10**6, **more)
    model.fit(endless, initial_epoch=100, epochs=200, steps_per_epoch=0, verbose=0)  # as from `train_steps // 200`
    model.evaluate(endless, steps=10**6, verbose=0)

    assert batches == [("train", 5), ("test", 5), ("train", 5), ("test", 5)]
    assert len(history.history["val_loss"]) == 1


def test_arrays_keep_their_batch_size(library):
    model, batches = counting_model(library)
    model.fit(X, Y, epochs=9, validation_split=0.5, verbose=0)
    model.fit(X, Y, batch_size=7, validation_data=(X, Y), verbose=0)
    model.evaluate(X, Y, verbose=0)
    assert [size for _, size in batches] == [32, 32, 7, 7, 32]


def test_the_backup_of_an_interrupted_training_stays(library, tmp_path):
    backup = tmp_path / "chief" / "kept"
    backup.parent.mkdir()
    backup.touch()
    model, _ = counting_model(library)
    model.fit(X, Y, callbacks=[library.callbacks.BackupAndRestore(str(tmp_path))], verbose=0)
    assert backup.exists()


@pytest.mark.parametrize("rarely", [{"save_freq": 100}, {"save_best_only": True, "initial_value_threshold": -1}])
def test_a_rare_checkpoint_is_written_at_once_but_only_in_the_rehearsals_folders(library, tmp_path, rarely):
    own, other = tmp_path / "own" / "best.weights.h5", tmp_path / "own-not" / "best.weights.h5"
    callbacks = [
        library.callbacks.ModelCheckpoint(str(path), monitor="loss", save_weights_only=True, **rarely)
        for path in (own, other)
    ]
    model, _ = counting_model(library)
    model.fit(X, Y, callbacks=callbacks, verbose=0)
    assert own.exists()
    assert not other.exists()


def crash_of(function):
    try:
        function()
    except Exception as error:
        return describe_crash(error, {})


def parse_a_value():
    return int(SECRET)


def raise_with_a_value():
    raise ValueError(f"cannot train on {SECRET}")


@pytest.mark.parametrize(
    ("function", "error", "line"),
    [
        (parse_a_value, "ValueError: invalid literal for int() with base …", "return int(SECRET)"),
        (raise_with_a_value, "ValueError: cannot train on …", 'raise ValueError(f"cannot train on {SECRET}")'),
    ],
)
def test_a_crash_has_its_own_line_and_no_data(function, error, line):
    crash = crash_of(function)
    assert (crash.error, crash.traceback[-1].strip()) == (error, line)
    assert not crash.depends_on_machine


def test_a_crash_in_a_traced_function_has_the_line_as_it_was_written():
    @tf.function
    def serve(features):
        return features["age_xf"]

    crash = crash_of(lambda: serve({"age": tf.ones(1)}))
    assert crash.error == "KeyError: 'age_xf'"
    assert crash.traceback[-1].strip() == 'return features["age_xf"]'


@pytest.mark.parametrize(
    "source", ["import no_such_package", "open('/no/such/file')", "import os; os.environ['NO_SUCH']"]
)
def test_some_crashes_depend_on_the_machine(source):
    assert crash_of(lambda: exec(source)).depends_on_machine


def test_only_some_crashes_may_come_from_the_number_of_steps(tmp_path):
    assert crash_of(lambda: keras.optimizers.schedules.CosineDecay(0.1, decay_steps=1 // 5)).may_need_steps
    assert not crash_of(lambda: tf.saved_model.save(None, str(tmp_path))).may_need_steps
    assert not crash_of(lambda: importlib.import_module("no_such_package")).may_need_steps


ON_ONE_STEP = TrainerCrash(error="on one step", may_need_steps=True)
OTHER_CRASH = TrainerCrash(error="in the export")


@pytest.mark.parametrize(
    ("tries", "outcome"),
    [
        ([ON_ONE_STEP, None], None),
        ([ON_ONE_STEP, OTHER_CRASH], OTHER_CRASH),
        ([ON_ONE_STEP, TrainerTimeout(1)], ON_ONE_STEP),
        ([OTHER_CRASH], OTHER_CRASH),
    ],
)
def test_such_a_crash_gets_a_second_try_with_all_the_steps(monkeypatch, tries, outcome):
    monkeypatch.setattr(job, "_run_once", lambda attempt, _: tries[attempt.keeps_steps])
    assert job.run_trainer(JOB, seconds=60) == outcome


@pytest.mark.slow  # TensorFlow waits ten seconds for memory to come free
def test_tensorflows_lack_of_memory_is_told_apart():
    assert crash_of(lambda: tf.ones([2**58])).lacks_device_memory
    assert not crash_of(parse_a_value).lacks_device_memory


def child_program(source):
    """Stands in for the Trainer's executor, which takes ten seconds to import."""
    start = "import os, pathlib, subprocess, sys, time; from tfx_dtype_guard.rehearsal import child, job"
    return (sys.executable, "-c", f"{start}; child._end_with_parent(); {source}")


def with_helper(pid_file):
    helper = "helper = subprocess.Popen(['sleep', '600'])"
    return child_program(f"{helper}; pathlib.Path('{pid_file}').write_text(str(helper.pid)); time.sleep(600)")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(pid_file):
    with contextlib.suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid_file.read_text())).status() == psutil.STATUS_ZOMBIE
    return True


def test_the_time_limit_ends_the_processes_that_the_trainer_started(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "CHILD", with_helper(tmp_path / "pid"))
    assert job.run_trainer(JOB, seconds=6) == TrainerTimeout(6)
    wait_until(lambda: has_ended(tmp_path / "pid"))


def test_they_also_end_when_the_parent_is_killed(tmp_path):
    pid_file = tmp_path / "pid"
    source = [
        "from tfx_dtype_guard.rehearsal import job",
        f"job.CHILD = {with_helper(pid_file)}",
        f"job.run_trainer(job.{JOB}, seconds=600)",
    ]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", "\n".join(source)], env=environment) as parent:
        wait_until(lambda: pid_file.exists() and pid_file.read_text())
        parent.kill()
    wait_until(lambda: has_ended(pid_file))


@pytest.mark.parametrize(("package", "here", "there"), [(keras, "1", None), (keras, "0", "0"), (tf_keras, "0", "1")])
def test_the_child_gets_the_keras_that_this_process_has(monkeypatch, tmp_path, package, here, there):
    monkeypatch.setattr(tf, "keras", package)
    monkeypatch.setenv("TF_USE_LEGACY_KERAS", here)  # importing TFX sets it to 1, whichever Keras is in use
    assert job._make_environment(JOB, tmp_path).get("TF_USE_LEGACY_KERAS") == there


def test_a_process_that_dies_in_the_trainers_code_is_a_crash(monkeypatch):
    dying = "pathlib.Path(sys.argv[1], job.STARTED_FILE).touch(); os.kill(os.getpid(), 9)"
    monkeypatch.setattr(job, "CHILD", child_program(dying))
    crash = job.run_trainer(JOB, seconds=60)
    assert (crash.error, crash.depends_on_machine) == ("its process was ended by signal 9 (Killed)", True)


def test_one_that_dies_before_it_is_not_blamed_on_the_trainer(monkeypatch):
    monkeypatch.setattr(job, "CHILD", child_program("sys.exit(3)"))
    with pytest.raises(OSError, match="exited with 3 before it ran the Trainer's code"):
        job.run_trainer(JOB, seconds=60)
