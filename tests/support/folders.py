"""Where the tests read and write."""

import atexit
import shutil
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).parents[2]
STORED_V1 = REPOSITORY / "tests/stored/v1"

_SCRATCH = Path(tempfile.mkdtemp(prefix="dtype-guard-tests-"))
atexit.register(shutil.rmtree, _SCRATCH, ignore_errors=True)


def new_folder():
    return Path(tempfile.mkdtemp(dir=_SCRATCH))
