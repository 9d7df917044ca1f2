import os
import subprocess

import pytest

from tests.support.folders import REPOSITORY


@pytest.mark.parametrize(
    ("host", "glibc", "saying"),
    [
        ("x86_64", "2.41", "tfx-1.21"),
        ("x86_64", "2.36", "tfx-1.16"),
        ("x86_64", "2.17", "need glibc 2.28"),
        ("aarch64", "2.41", "this host is Linux aarch64"),
    ],
)
def test_make_takes_the_newest_stack_that_runs_or_says_why_none_does(tmp_path, host, glibc, saying):
    for name, body in (("uname", f'[ "$1" = -s ] && echo Linux || echo {host}'), ("getconf", f"echo glibc {glibc}")):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    run = subprocess.run(
        ["make", "-n", "demo"],
        cwd=REPOSITORY,
        env={"PATH": f"{tmp_path}:{os.defpath}"},
        capture_output=True,
        text=True,
    )
    assert saying in run.stdout + run.stderr
    assert len(run.stderr.splitlines()) == (not saying.startswith("tfx"))
    assert bool(run.returncode) == (not saying.startswith("tfx"))
