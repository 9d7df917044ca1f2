"""Why a rehearsal's Trainer gave no model."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class TrainerCrash:
    """The Trainer's code raised, or its process ended. It holds no value of any feature."""

    error: str
    traceback: tuple[str, ...] = ()  # its lines, without the error
    depends_on_machine: bool = False  # as a missing package does, or too little memory
    lacks_device_memory: bool = False  # the process that started the rehearsal may hold it all
    may_need_steps: bool = False  # as a schedule over `train_steps // epochs` does, which is 0 with one step
    trains_elsewhere: bool = False  # the real training runs on another machine


@dataclass(frozen=True)
class TrainerTimeout:
    """The Trainer's code was still running at the time limit."""

    seconds: int


TrainerFailure = TrainerCrash | TrainerTimeout
