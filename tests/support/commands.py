"""Runs the command line in a process of its own."""

import os
import subprocess
import sys

COMMAND = [sys.executable, "-m", "tfx_dtype_guard"]

# Without the tests' own settings, so tf.keras is Keras 3.
PLAIN_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}


def run_cli(*words, command=COMMAND, **more):
    return subprocess.run(
        [*command, *map(str, words)],
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": PLAIN_ENVIRONMENT} | more,
    )


def check_command(folder, eval_config, **paths):
    """The words of a `check` command. The config is written into `folder`."""
    (folder / "config").write_text(str(eval_config))
    return [
        "check",
        f"--eval-config={folder}/config",
        *(f"--{name.replace('_', '-')}={path}" for name, path in paths.items()),
    ]
