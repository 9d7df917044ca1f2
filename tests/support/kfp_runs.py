"""For the tests that run the plain KFP components on `kfp.local`."""

import kfp
import pytest
from packaging.version import Version

# The kfp of TFX 1.16 and 1.17 loads and compiles the components, but can't run a pipeline.
needs_new_kfp = pytest.mark.skipif(
    Version(kfp.__version__) < Version("2.7"), reason="needs the kfp of the TFX 1.21 stack"
)


def outputs(root, task, name):
    """What a task has written under this name, in all the runs under a pipeline root."""
    return list(root.glob(f"*/{task}/{name}"))
