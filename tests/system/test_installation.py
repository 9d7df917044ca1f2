"""The package works when it is installed, away from the checkout, and changes no package of the user's."""

import importlib.metadata
import json
import shutil
import subprocess
import sys

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from pipelines.penguins import MENDED
from tests.support.commands import PLAIN_ENVIRONMENT, check_command, run_cli
from tests.support.folders import REPOSITORY

PACKAGED = ["tfx_dtype_guard", "setup.py", "pyproject.toml", "README.md", "LICENSE"]
LOCKS = [*sorted(REPOSITORY.glob("requirements/tfx-*.txt")), REPOSITORY / "docker/requirements.txt"]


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


def list_dependencies(name, extras=()):
    """What an installed package requires, with these extras."""
    declared = map(Requirement, importlib.metadata.requires(name) or ())
    return [it for it in declared if not it.marker or any(it.marker.evaluate({"extra": e}) for e in ("", *extras))]


def brought_by_tfx():
    """The names of the packages that `pip install tfx` installs."""
    seen = set()
    waiting = [Requirement("tfx")]
    while waiting:
        requirement = waiting.pop()
        package = (canonicalize_name(requirement.name), frozenset(requirement.extras))
        if package not in seen:
            seen.add(package)
            waiting += list_dependencies(*package)
    return {name for name, _ in seen}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    clone = tmp_path_factory.mktemp("wheel") / "clone"
    copy_tracked_files(clone)
    return build_wheel(clone)


@pytest.fixture
def repository(tmp_path):
    copy_tracked_files(tmp_path / "clone")
    return commit_to_git(tmp_path / "clone")


@pytest.fixture(scope="module")
def requirements(wheel):
    """What the wheel requires without extras."""
    (distribution,) = importlib.metadata.distributions(path=[str(wheel)])
    declared = map(Requirement, distribution.requires)
    return {requirement.name: requirement.specifier for requirement in declared if not requirement.marker}


def test_pip_would_install_nothing_else(wheel):
    pip = [sys.executable, "-m", "pip", "install", "-q", "--dry-run", "--no-index", "--report=-", wheel]
    planned = {item["metadata"]["name"] for item in json.loads(subprocess.check_output(pip))["install"]}
    assert planned <= {"tfx-dtype-guard"}  # pip skips it where this version is installed


def test_only_what_tfx_brings_is_required_and_nothing_is_held_back(requirements):
    assert requirements.keys() <= brought_by_tfx()
    capped = [name for name, versions in requirements.items() if any(it.operator != ">=" for it in versions)]
    assert capped == ["tfx"]


@pytest.mark.parametrize("lock", LOCKS, ids=lambda path: path.name)
def test_each_locked_environment_meets_the_requirements(requirements, lock):
    locked = dict(line.split("==") for line in lock.read_text().split())
    assert [name for name, versions in requirements.items() if locked[name] not in versions] == []


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_installed_outside_the_checkout(penguins, tmp_path, source, request):
    site = tmp_path / "site"
    install(request.getfixturevalue(source), site)
    elsewhere = {"cwd": tmp_path, "env": PLAIN_ENVIRONMENT | {"PYTHONPATH": str(site)}}

    located = run_cli("-c", "import tfx_dtype_guard as it; print(it.__file__)", command=[sys.executable], **elsewhere)
    assert located.stdout.startswith(str(site))

    words = check_command(tmp_path, MENDED, model=penguins.model, examples=penguins.examples, output="out")
    run = run_cli(*words, command=[site / "bin/tfx-dtype-guard"], **elsewhere)
    assert run.returncode == 0
    assert "Passed" in (tmp_path / "out/report.html").read_text()
