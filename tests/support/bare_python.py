"""An interpreter with all that this one has but our package, as in TFX's stock image."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path


def make_bare_environment(folder):
    """Returns the variables under which `python` is that interpreter. Run it outside the repository's folder."""
    packages = Path(sysconfig.get_path("purelib"))
    links = folder / packages.relative_to(sys.prefix)
    links.mkdir(parents=True)
    for entry in packages.iterdir():
        if "tfx_dtype_guard" not in entry.name:
            (links / entry.name).symlink_to(entry)
    shutil.copy(Path(sys.prefix, "pyvenv.cfg"), folder)
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(Path(sys.executable).resolve())

    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = os.pathsep.join([str(folder / "bin"), os.defpath])
    probe = ["python", "-c", "import tfx_dtype_guard"]
    run = subprocess.run(probe, env=environment, cwd=folder, capture_output=True, text=True)
    assert "No module named 'tfx_dtype_guard'" in run.stderr
    return environment
