"""A job of several files, whose model loader can be watched and killed."""

from benchmarks.building import records, write
from tests.support.data import COLUMNS, spoil
from tests.support.inputs import check_arguments

# Notes each process that loads the model, and kills the first worker that does if told to.
MODULE = """
import os, pathlib, signal
import tensorflow_model_analysis as tfma

def custom_eval_shared_model(eval_saved_model_path, **more):
    here = pathlib.Path(HERE)
    with open(here / "loads", "a") as loads:
        print(os.getpid(), file=loads)
    if (here / "kill").exists() and (here / "kill").read_text() != str(os.getpid()):
        (here / "kill").unlink()
        os.kill(os.getpid(), signal.SIGKILL)
    return tfma.default_eval_shared_model(eval_saved_model_path, **more)
"""


def sharded_arguments(folder):
    """The arguments of `check` for six files, each with one bad label and one missing input."""
    serialized = records(COLUMNS | spoil("y", 9) | spoil("p", None, rows=[5]))
    for shard in range(6):
        write(folder / f"Split-eval/{shard}.gz", serialized)
    (folder / "module.py").write_text(f"HERE = {str(folder)!r}{MODULE}")
    return check_arguments(examples=folder, module_file=folder / "module.py")
