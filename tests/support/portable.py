"""Beam's portable runner on loopback: a job service, and a pool that starts each worker as a process."""

import contextlib
import shlex
import shutil
from pathlib import Path
from unittest import mock

import grpc._server
from apache_beam.runners.portability.fn_api_runner.worker_handlers import ExternalWorkerHandler
from apache_beam.runners.portability.local_job_service import LocalJobServicer
from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer

from tests.support.bare_python import make_bare_environment

BOOT = Path(__file__).with_name("worker_boot.py")


def write_boot_program(folder):
    path = make_bare_environment(folder / "venv")["PATH"]
    program = folder / "boot"
    shutil.copy(BOOT, folder)  # beside it, our `secrets.py` would hide the standard one
    program.write_text(
        f"#!/bin/sh\ncd {shlex.quote(str(folder))}\nunset PYTHONPATH\n"
        f'PATH={shlex.quote(path)} exec python {BOOT.name} "$@"\n'
    )
    program.chmod(0o700)
    return str(program)


@contextlib.contextmanager
def keeping_to_loopback():
    """Beam's runner would listen on every interface, and give its workers this host's name."""
    add_port = grpc._server._Server.add_insecure_port

    def add_loopback_port(server, address):
        return add_port(server, f"localhost:{address.rpartition(':')[2]}")

    with (
        mock.patch.object(grpc._server._Server, "add_insecure_port", add_loopback_port),
        mock.patch.object(ExternalWorkerHandler, "host_from_worker", return_value="localhost"),
    ):
        yield


@contextlib.contextmanager
def portable_runner(folder):
    """Gives Beam's arguments for it. The workers lack our package, and list what the job staged in folder/staged."""
    with keeping_to_loopback():
        boot = write_boot_program(folder)
        pool_address, pool = BeamFnExternalWorkerPoolServicer.start(use_process=True, container_executable=boot)
        service = LocalJobServicer()
        try:
            yield [
                "--runner=PortableRunner",
                f"--job_endpoint=localhost:{service.start_grpc_server()}",
                "--environment_type=EXTERNAL",
                f"--environment_config={pool_address}",
                "--sdk_location=container",
            ]
        finally:
            service.stop()
            pool.stop(0)
