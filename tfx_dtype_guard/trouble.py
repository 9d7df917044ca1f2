"""Keeps three kinds of trouble apart.

A fault in the user's artifacts is a finding. An exception of ours is `guard-bug`. Trouble of the surroundings, such as
storage that doesn't answer, says nothing about either: it raises, so that the check is retried and nothing is cached.
"""

import contextlib
import errno
import os
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import FrameType

from tfx_dtype_guard.errors import UsageError

_PACKAGE = Path(__file__).parent

# By name, since this module imports no framework: Python's classes, TensorFlow's, and those of Google's clients.
_STORAGE_ERRORS = frozenset(
    {"PermissionError", "ConnectionError", "TimeoutError"}
    | {"UnavailableError", "PermissionDeniedError", "UnauthenticatedError", "DeadlineExceededError", "AbortedError"}
    | {"ServerError", "Forbidden", "Unauthorized", "TooManyRequests"}
)
# These say that a path is wrong, and would say so again.
_WRONG_PATH = (errno.ENOENT, errno.EISDIR, errno.ENOTDIR, errno.ENAMETOOLONG, errno.EINVAL, errno.ELOOP, errno.EEXIST)
# TensorFlow has no class for these, and ends its message with the system's words.
_FAILING_DISK = tuple(map(os.strerror, (errno.EIO, errno.ESTALE, errno.EMFILE, errno.ENOSPC)))
# TensorFlow's errors for an op that is called wrongly. Its others come from files, devices or memory.
_WRONG_CALL = frozenset({"InvalidArgumentError", "OutOfRangeError"})


class UserCodeError(Exception):
    """The user's model, module or metric raised `error`, and would raise it in the Evaluator too."""

    def __init__(self, error: Exception) -> None:
        super().__init__(type(error).__name__)
        self.error = error


class JobError(RuntimeError):
    """The Beam job did not finish, as when it loses a worker or a file."""


class WorkerBug(Exception):
    """An exception of ours on a Beam worker. Its text is what `describe_bug` said there."""


@contextlib.contextmanager
def user_code(*, sees_features: bool = False) -> Iterator[None]:
    """Turns the block's exception into UserCodeError, unless it is no verdict. Keep our own logic out of the block."""
    try:
        yield
    except Exception as error:  # the user's code can raise anything
        raise_if_no_verdict(error, sees_features=sees_features)
        raise UserCodeError(error) from error


def raise_if_no_verdict(error: BaseException, *, sees_features: bool = False) -> None:
    """Raises the Ctrl-C or the storage error behind `error`. Libraries wrap both in errors of their own."""
    raise_if_interrupted(error)
    storage_error = find_storage_error(error)
    if storage_error is None:
        return
    if sees_features:  # the path in its text may be a feature's value
        raise OSError(errno.EIO, f"{type(storage_error).__name__} in code that was called on the examples") from None
    raise storage_error from None


def raise_if_interrupted(error: BaseException) -> None:
    if any(isinstance(cause, KeyboardInterrupt) for cause in causes(error)):
        raise KeyboardInterrupt from None


def find_storage_error(error: BaseException) -> BaseException | None:
    return next(filter(_is_storage_error, causes(error)), None)


def _is_storage_error(error: BaseException) -> bool:
    classes = _class_names(error)
    if classes & _STORAGE_ERRORS:
        return True
    if isinstance(error, OSError):
        return isinstance(error.errno, int) and error.errno not in _WRONG_PATH
    return "OpError" in classes and any(words in str(error) for words in _FAILING_DISK)


def is_bug(error: BaseException) -> bool:
    """For an exception that no code of the user's raised: whether it is ours, and not the surroundings'."""
    if isinstance(error, WorkerBug):
        return True
    if not isinstance(error, Exception) or isinstance(
        error, UsageError | JobError | OSError | MemoryError | ImportError
    ):
        return False
    if find_storage_error(error):
        return False
    classes = _class_names(error)
    return "OpError" not in classes or bool(classes & _WRONG_CALL)


def describe_bug(error: BaseException) -> str:
    """Its type and place, with our last line where a library raised it. Its text could hold data."""
    if isinstance(error, WorkerBug):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    own_frames = [frame for frame in frames if Path(frame.filename).is_relative_to(_PACKAGE)]
    places = dict.fromkeys(f"{Path(frame.filename).name}:{frame.lineno}" for frame in (frames[-1], *own_frames[-1:]))
    return f"{type(error).__name__} at {', called from '.join(places)}"


def causes(error: BaseException) -> list[BaseException]:
    """The error, and those that led to it. One that a caller is handling, as in a loop of retries, is not a cause."""
    callers = _find_callers(error)
    chain = [error]
    while cause := chain[-1].__cause__ or chain[-1].__context__:
        is_callers = cause.__traceback__ is not None and cause.__traceback__.tb_frame in callers
        if is_callers or any(cause is earlier for earlier in chain):
            break
        chain.append(cause)
    return chain


def _find_callers(error: BaseException) -> set[FrameType]:
    """The frames above the one that caught it."""
    caller = error.__traceback__ and error.__traceback__.tb_frame.f_back
    return {frame for frame, _ in traceback.walk_stack(caller)} if caller else set()


def _class_names(error: BaseException) -> set[str]:
    return {ancestor.__name__ for ancestor in type(error).__mro__}
