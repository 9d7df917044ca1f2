"""The same job on runners whose workers are other processes."""

import contextlib
import os
import socket
import subprocess
import sys

import pytest

from tests.support.data import ROWS
from tests.support.shards import sharded_arguments
from tfx_dtype_guard import check

pytestmark = pytest.mark.usefixtures("job_for_few_rows")

PROCESSES = ["--direct_running_mode=multi_processing", "--direct_num_workers=2"]


@pytest.fixture
def arguments(tmp_path):
    return sharded_arguments(tmp_path)


def assert_every_fault_was_counted(report):
    assert not report.passed
    assert report.scan_complete
    assert report.examples_checked == 6 * ROWS
    counts = sorted((finding.code, finding.rows) for finding in report.findings)
    assert counts == [("class-id-out-of-range", 6), ("input-mismatch", 6)]


def loads(arguments):
    return (arguments["examples"] / "loads").read_text().split()


def test_in_one_process_the_model_is_loaded_once(arguments):
    assert_every_fault_was_counted(check(**arguments))
    assert loads(arguments) == [str(os.getpid())]


def test_on_two_processes(arguments):
    assert_every_fault_was_counted(check(**arguments, beam_pipeline_args=PROCESSES))
    assert len(loads(arguments)) == 3
    assert len(set(loads(arguments))) == 3


def test_a_killed_process_fails_the_run_and_leaves_no_result(arguments, tmp_path, tmp_path_factory):
    output = tmp_path_factory.mktemp("out")
    (tmp_path / "kill").write_text(str(os.getpid()))
    with pytest.raises(RuntimeError):
        check(**arguments, beam_pipeline_args=PROCESSES, output=output)
    assert not (tmp_path / "kill").exists()
    assert not any(output.iterdir())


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
        assert_every_fault_was_counted(check(**arguments, beam_pipeline_args=flags))
        assert len(loads(arguments)) == 3
        assert len(set(loads(arguments))) == 3
        (arguments["examples"] / "kill").write_text(str(os.getpid()))
        assert_every_fault_was_counted(check(**arguments, beam_pipeline_args=flags))
        assert not (arguments["examples"] / "kill").exists()
