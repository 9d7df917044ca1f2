"""The Makefile picks a stack that the host can run."""

import os
import subprocess

import pytest

from tests.support.folders import REPOSITORY


def plan_demo(folder, host, glibc, *variables):
    """Runs `make -n demo` where `uname` and `getconf` describe another host."""
    fakes = {"uname": f'[ "$1" = -s ] && echo Linux || echo {host}', "getconf": f"echo glibc {glibc}"}
    for name, body in fakes.items():
        (folder / name).write_text(f"#!/bin/sh\n{body}\n")
        (folder / name).chmod(0o755)
    environment = {"PATH": f"{folder}:{os.defpath}"}
    command = ["make", "-n", "demo", *variables]
    return subprocess.run(command, cwd=REPOSITORY, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize(("glibc", "stack"), [("2.41", "tfx-1.21"), ("2.36", "tfx-1.16")])
def test_make_takes_the_newest_stack_that_runs(tmp_path, glibc, stack):
    run = plan_demo(tmp_path, "x86_64", glibc)
    assert run.returncode == 0
    assert run.stderr == ""
    assert stack in run.stdout


@pytest.mark.parametrize("stack", ["1.16", "1.17", "1.21"])
def test_each_stack_can_be_picked(tmp_path, stack):
    run = plan_demo(tmp_path, "x86_64", "2.41", f"STACK={stack}")
    assert run.returncode == 0, run.stderr
    assert f".venvs/tfx-{stack}/bin/python" in run.stdout


@pytest.mark.parametrize(
    ("host", "glibc", "saying"),
    [("x86_64", "2.17", "need glibc 2.28"), ("aarch64", "2.41", "this host is Linux aarch64")],
)
def test_where_no_stack_runs_make_says_why_in_one_line(tmp_path, host, glibc, saying):
    run = plan_demo(tmp_path, host, glibc)
    assert run.returncode != 0
    assert len(run.stderr.splitlines()) == 1
    assert saying in run.stderr
