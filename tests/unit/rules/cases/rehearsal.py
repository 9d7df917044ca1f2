"""A Trainer that gives no model in a rehearsal."""

from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.trainer import TrainerCrash, TrainerTimeout

TRACEBACK = ('File "trainer.py", line 31, in serve', '  return model(features["age_xf"])')
FINISHES = {"parts": {"trainer_failures": ()}}


def crash(error, **fields):
    return {"parts": {"trainer_failures": (TrainerCrash(error=error, **fields),)}}


CASES = [
    Case(
        "trainer-crashes", "in the export", bad=crash("KeyError: 'age_xf'", traceback=TRACEBACK), near_misses=[FINISHES]
    ),
    Case("trainer-crashes", "a mistake in code for Vertex", bad=crash("KeyError: 'age_xf'", trains_elsewhere=True)),
    Case("trainer-crashes", "killed", bad=crash("its process was ended by SIGKILL", depends_on_machine=True)),
    Case(
        "trainer-crashes",
        "a package that Vertex may have",
        bad=crash("ModuleNotFoundError: No module named 'horovod'", depends_on_machine=True, trains_elsewhere=True),
        severity="warning",
    ),
    Case(
        "trainer-crashes",
        "a GPU that the parent holds",
        bad=crash("ResourceExhaustedError: …", lacks_device_memory=True),
        severity="warning",
    ),
    Case(
        "rehearsal-timeout",
        "a long loop",
        bad={"parts": {"trainer_failures": (TrainerTimeout(300),)}},
        near_misses=[FINISHES],
        severity="warning",
    ),
]
