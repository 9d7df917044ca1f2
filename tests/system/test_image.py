"""Containers of the real image, without a network. `make test-image` builds it, starts Podman and runs these."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

import docker
from pipelines import kubeflow_components
from pipelines import penguins as example
from tests.support.folders import REPOSITORY
from tests.support.kfp_runs import outputs
from tests.support.reports import codes
from tfx_dtype_guard import load_report
from tfx_dtype_guard.own_wheel import release_version

IMAGE = os.environ.get("DTYPE_GUARD_IMAGE")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not IMAGE, reason="`make test-image` runs these")]

# Podman's default limits are more than a host that is itself a sandbox may grant.
LIMITS = [docker.types.Ulimit(name=name, soft=4096, hard=4096) for name in ("nofile", "nproc")]
CONTAINER = {"network_mode": "none", "ulimits": LIMITS}


def docker_run(words, **settings):
    """Returns the exit status and the log."""
    container = docker.from_env().containers.run(IMAGE, words, detach=True, **CONTAINER, **settings)
    try:
        return container.wait()["StatusCode"], container.logs().decode()
    finally:
        container.remove(force=True)


@pytest.fixture
def root(penguins, tmp_path):
    """A folder with the inputs. The runner mounts only the pipeline's root."""
    for name in ("model", "examples"):
        shutil.copytree(getattr(penguins, name), tmp_path / "root" / name)
    return tmp_path / "root"


def run_pipeline(root, config, **more):
    from kfp import local  # late: the kfp of TFX 1.16 lacks it

    local.init(runner=local.DockerRunner(**CONTAINER), pipeline_root=str(root))
    uris = {"model_uri": str(root / "model"), "examples_uri": str(root / "examples")}
    kubeflow_components.pipeline(IMAGE)(**uris, eval_config=str(config), **more)


def test_the_pipeline_is_blocked_and_then_passes(root):
    # Where the runner misses the gate's exit status, it stops at the gate's missing output.
    with pytest.raises((RuntimeError, ValueError), match="dtype-gate"):
        run_pipeline(root, example.BROKEN)
    (blocked,) = outputs(root, "dtype-check", "validation_result")
    assert codes(load_report(blocked)) == ["string-label"]
    assert outputs(root, "deploy", "deployed") == []

    run_pipeline(root, example.MENDED)
    (passed,) = set(outputs(root, "dtype-check", "validation_result")) - {blocked}
    assert load_report(passed).passed
    assert len(outputs(root, "deploy", "deployed/Format-Serving/saved_model.pb")) == 1


def test_an_audit_deploys_and_says_that_the_model_did_not_pass(root):
    run_pipeline(root, example.BROKEN, enforce=False)
    (reply,) = outputs(root, "deploy", "executor_output.json")
    (deployed,) = json.loads(reply.read_text())["artifacts"]["deployed"]["artifacts"]
    assert deployed["metadata"] == {"passed_dtype_guard": False}


@pytest.mark.parametrize(
    ("config", "user", "status", "saying"),
    [(example.BROKEN, None, 1, "error[string-label]"), (example.MENDED, "1000", 0, "passed: no findings")],
    ids=["broken", "mended, as another user"],
)
def test_the_documented_docker_run_line(root, config, user, status, saying):
    manual = Path(REPOSITORY, "docs/kfp-components.md").read_text()
    (line,) = re.findall(r'docker run --rm -v "\$PWD:/data:ro" tfx-dtype-guard (.*)', manual)
    (root / "eval_config.pbtxt").write_text(str(config))
    ended, log = docker_run(shlex.split(line), volumes=[f"{root}:/data:ro"], user=user)
    assert (ended, saying in log) == (status, True), log


@pytest.mark.parametrize(
    ("words", "status", "saying"),
    [
        (None, 0, "Usage:"),
        (["--help"], 0, "Usage:"),
        (["chekc"], 2, "No such command"),
        (["sh", "-c", "exit 7"], 7, ""),
    ],
)
def test_the_entry_point_tells_programs_from_commands(words, status, saying):
    ended, log = docker_run(words)
    assert (ended, saying in log) == (status, True), log


def test_it_holds_this_code_with_the_python_and_the_keras_of_tfxs_image():
    code = """
import sys, tensorflow as tf
from tfx_dtype_guard.own_wheel import release_version
print(release_version(), sys.version_info[:2], tf.keras.Model.__module__)
"""
    _, log = docker_run(["python", "-c", code])
    assert f"{release_version()} (3, 10) tf_keras." in log
