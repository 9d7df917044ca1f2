"""The rehearsal"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.trainer import TrainerCrash, TrainerFailure, TrainerTimeout
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule

_SKIP_ADVICE = "skip it where the environment variable `TFX_DTYPE_GUARD_REHEARSAL` is set"


@rule("trainer-crashes")
def trainer_crashes(trainer_failures: tuple[TrainerFailure, ...]) -> Iterator[Problem]:
    """The Trainer's code crashes in the rehearsal.

    It would crash in the real run too, and in the export only after all the training. It is only a warning where
    TensorFlow runs out of memory, and where Vertex's Trainer meets an error that depends on the machine, such as a
    missing package.

    Bad: a serving function that reads a feature which Transform doesn't make.
    Good: a `run_fn` that saves a model in `fn_args.serving_model_dir`.
    """
    for crash in trainer_failures:
        if not isinstance(crash, TrainerCrash):
            continue
        doubts = tuple(_list_doubts(crash))
        advice = f"mend the Trainer's code. If a part of it needs a full training, {_SKIP_ADVICE}"
        yield Problem(
            headline=f"the Trainer crashes: {crash.error}",
            help=f"{advice}. Its traceback, most recent call last:" if crash.traceback else advice,
            notes=("the log has all that the Trainer wrote; on the command line, add --verbose", *doubts),
            snippet=crash.traceback,
            severity="warning" if doubts else None,
        )


def _list_doubts(crash: TrainerCrash) -> Iterator[str]:
    """Why the real training may work all the same."""
    if crash.depends_on_machine and crash.trains_elsewhere:
        yield "the real training runs on another machine, where this may not happen"
    if crash.lacks_device_memory:
        yield "the pipeline's own process may hold a GPU's memory: set TF_FORCE_GPU_ALLOW_GROWTH=true"


@rule("rehearsal-timeout", "warning")
def rehearsal_timeout(trainer_failures: tuple[TrainerFailure, ...]) -> Iterator[Problem]:
    """The Trainer's code does not finish within the rehearsal's time limit.

    The rehearsal is stopped and checks nothing, and the training starts. Only Keras's `fit` and `evaluate` are cut
    short for you.

    Bad: a training loop of your own, with a fixed number of steps.
    Good: a loop that runs for `fn_args.train_steps`.
    """
    for timeout in trainer_failures:
        if isinstance(timeout, TrainerTimeout):
            yield Problem(
                headline=f"the Trainer did not export a model within {timeout.seconds:,} s, so nothing was rehearsed",
                help=f"raise `rehearsal_seconds`, or find the slow part and {_SKIP_ADVICE}",
            )
