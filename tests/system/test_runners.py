"""The same job on runners whose workers are other processes."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest
import tensorflow as tf

from benchmarks.building import records, write
from tests.support import cases, models
from tests.support.configs import config
from tests.support.examples import write_examples
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import collect
from tfx_dtype_guard.evaluator import extractor
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.scan.batch import Scanner

PROCESSES = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]
# Notes each process that loads the model, and kills the first worker that does if told to.
MODULE = """
import os, pathlib, signal
import tensorflow_model_analysis as tfma

def custom_eval_shared_model(eval_saved_model_path, **more):
    here = pathlib.Path(HERE)
    with open(here / "loads", "a") as loads:
        print(os.getpid(), file=loads)
    if (here / "kill").exists() and (here / "kill").read_text() != str(os.getpid()):
        (here / "kill").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return tfma.default_eval_shared_model(eval_saved_model_path, **more)
"""


@pytest.fixture
def arguments(tmp_path):
    serialized = records(cases.COLUMNS | cases.spoil("y", 9) | cases.spoil("p", None, 5))
    for shard in range(6):
        write(tmp_path / f"Split-eval/{shard}.gz", serialized)
    (tmp_path / "module.py").write_text(f"HERE = {str(tmp_path)!r}{MODULE}")
    return cases.arguments(examples=tmp_path, module_file=tmp_path / "module.py")


def summary(report):
    return (
        report.passed,
        report.scan_complete,
        report.examples_checked,
        sorted((each.code, each.rows) for each in report.findings),
    )


EXPECTED = (False, True, 6 * cases.N, [("class-id-out-of-range", 6), ("input-mismatch", 6)])


def loads(arguments):
    return (arguments["examples"] / "loads").read_text().split()


def test_in_one_process_the_model_is_loaded_once(arguments):
    assert summary(check(**arguments)) == EXPECTED and loads(arguments) == [str(os.getpid())]


def test_on_two_processes(arguments):
    assert summary(check(**arguments, beam_pipeline_args=PROCESSES)) == EXPECTED
    assert len(loads(arguments)) == len(set(loads(arguments))) == 3


def test_a_killed_process_fails_the_run_and_leaves_no_result(arguments, tmp_path):
    (tmp_path / "kill").write_text(str(os.getpid()))
    with pytest.raises(RuntimeError):
        check(**arguments, beam_pipeline_args=PROCESSES, output=tmp_path / "out")
    assert not (tmp_path / "kill").exists() and not any((tmp_path / "out").iterdir())


@contextlib.contextmanager
def dask_cluster():
    distributed = pytest.importorskip("distributed", reason="Beam's Dask runner needs the TFX 1.21 stack")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    commands = [
        [*dask, "scheduler", f"--port={port}", *local],
        *[[*dask, "worker", address, "--nthreads=1", "--no-nanny", *local]] * 2,
    ]
    processes = [subprocess.Popen(command) for command in commands]
    try:
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, timeout=60)
        yield [
            "--runner=apache_beam.runners.dask.dask_runner.DaskRunner",
            f"--dask_client_address={address}",
            "--dask_npartitions=6",
        ]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_on_dask_also_when_a_worker_is_killed(arguments):
    with dask_cluster() as flags:
        assert summary(check(**arguments, beam_pipeline_args=flags)) == EXPECTED
        assert len(loads(arguments)) == len(set(loads(arguments))) == 3
        (arguments["examples"] / "kill").write_text(str(os.getpid()))
        assert summary(check(**arguments, beam_pipeline_args=flags)) == EXPECTED
        assert not (arguments["examples"] / "kill").exists()


def test_a_job_that_loses_a_file_is_a_failed_run(arguments, monkeypatch):
    scan_file = Scanner.scan_file
    monkeypatch.setattr(
        Scanner, "scan_file", lambda self, index, progress: scan_file(self, index, progress) if index else Scan()
    )
    with pytest.raises(RuntimeError, match="5 of 6 files"):
        check(**arguments)


def sizes_seen(monkeypatch):
    sizes, extract = [], extractor.BatchExtractor.extract

    def watched(self, rows, *more):
        sizes.append(len(rows))
        return extract(self, rows, *more)

    monkeypatch.setattr(extractor.BatchExtractor, "extract", watched)
    return sizes


def test_batches_are_bounded_in_bytes(monkeypatch):
    sizes = sizes_seen(monkeypatch)
    big = cases.arguments(data={"photo": [b"x" * 2_000_000] * cases.N})
    wide = cases.arguments(config("ExampleCount"), lambda: models.wide(2_000_000))
    for arguments, row_bytes in ((big, 2_000_000), (wide, 8_000_000)):
        sizes.clear()
        assert check(**arguments).examples_checked == cases.N
        assert max(sizes) * row_bytes <= 2 * collect.MAX_BATCH_BYTES


def test_batches_shrink_when_the_model_runs_out_of_memory(monkeypatch):
    """The error is injected: TensorFlow's allocator waits ten seconds before each real one."""
    failures, call = [], ModelFunction._call

    def hungry(self, inputs, name):
        if len(inputs) > 16:
            failures.append(len(inputs))
            raise tf.errors.ResourceExhaustedError(None, None, "OOM")
        return call(self, inputs, name)

    monkeypatch.setattr(ModelFunction, "_call", hungry)
    report = check(**cases.arguments(examples=write_examples(records(cases.COLUMNS) * 50)))
    assert (report.passed, report.examples_checked, report.scan_complete) == (True, 50 * cases.N, True)
    assert len(failures) < 20
