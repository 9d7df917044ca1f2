"""Stands in for the boot program of Beam's worker image: installs the wheels that the job staged, and starts a worker.

It runs as a script, in an interpreter that lacks our package. It notes each staged file's name in ./staged.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import grpc
from apache_beam.portability.api import (
    beam_artifact_api_pb2,
    beam_artifact_api_pb2_grpc,
    beam_provision_api_pb2,
    beam_provision_api_pb2_grpc,
    beam_runner_api_pb2,
)
from apache_beam.runners.worker.sdk_worker import SdkHarness


def connect(endpoint):
    return grpc.insecure_channel(endpoint, options=[("grpc.max_receive_message_length", -1)])


def fetch_staged_files(flags, folder):
    worker = [("worker_id", flags.id)]
    provision = beam_provision_api_pb2_grpc.ProvisionServiceStub(connect(flags.provision_endpoint))
    store = beam_artifact_api_pb2_grpc.ArtifactRetrievalServiceStub(connect(flags.artifact_endpoint))
    info = provision.GetProvisionInfo(beam_provision_api_pb2.GetProvisionInfoRequest(), metadata=worker).info
    for artifact in info.dependencies:
        name = beam_runner_api_pb2.ArtifactStagingToRolePayload.FromString(artifact.role_payload).staged_name
        chunks = store.GetArtifact(beam_artifact_api_pb2.GetArtifactRequest(artifact=artifact), metadata=worker)
        (folder / name).write_bytes(b"".join(chunk.data for chunk in chunks))


def main():
    parser = argparse.ArgumentParser()
    for flag in ("id", "provision_endpoint", "artifact_endpoint", "control_endpoint"):
        parser.add_argument(f"--{flag}")
    flags, _ = parser.parse_known_args()

    folder = Path(tempfile.mkdtemp(dir=os.getcwd()))
    fetch_staged_files(flags, folder)
    packages = (folder / "extra_packages.txt").read_text().split()
    Path("staged").write_text("\n".join(packages))
    wheels = [folder / name for name in packages if name.endswith(".whl")]  # TFX's own sdist is installed already
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-compile"]
    subprocess.run([*install, "--target", folder / "site", *wheels], check=True)
    sys.path.append(str(folder / "site"))
    SdkHarness(flags.control_endpoint, worker_id=flags.id).run()


if __name__ == "__main__":
    main()
