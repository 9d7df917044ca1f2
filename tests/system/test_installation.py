"""The package works when it is installed, away from the checkout."""

import shutil
import subprocess
import sys

import pytest

from pipelines.penguins import MENDED
from tests.support.commands import PLAIN_ENVIRONMENT, check_command, run_cli
from tests.support.folders import REPOSITORY

PACKAGED = ["tfx_dtype_guard", "setup.py", "pyproject.toml", "README.md", "LICENSE"]


def copy_tracked_files(clone):
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGED], cwd=REPOSITORY, text=True)
    for name in tracked.split():
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(REPOSITORY / name, clone / name)


def build_wheel(clone):
    dist = clone.parent / "dist"
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "-o", dist, clone], check=True)
    (wheel,) = dist.glob("*.whl")
    return wheel


def commit_to_git(clone):
    commands = "git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm t"
    subprocess.run(commands, shell=True, cwd=clone, check=True)
    return f"git+file://{clone}"


def install(requirement, site):
    offline = ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", site, requirement], check=True)


@pytest.mark.parametrize("publish", [build_wheel, commit_to_git], ids=["wheel", "git"])
def test_installed_outside_the_checkout(penguins, tmp_path, publish):
    clone = tmp_path / "clone"
    site = tmp_path / "site"
    copy_tracked_files(clone)
    install(publish(clone), site)
    elsewhere = {"cwd": tmp_path, "env": PLAIN_ENVIRONMENT | {"PYTHONPATH": str(site)}}

    located = run_cli("-c", "import tfx_dtype_guard as it; print(it.__file__)", command=[sys.executable], **elsewhere)
    assert located.stdout.startswith(str(site))

    words = check_command(tmp_path, MENDED, model=penguins.model, examples=penguins.examples, output="out")
    run = run_cli(*words, command=[site / "bin/tfx-dtype-guard"], **elsewhere)
    assert run.returncode == 0
    assert "Passed" in (tmp_path / "out/report.html").read_text()
