"""Changes a setting of the whole process for a moment, and leaves it as it was, even with checks in several threads."""

import contextlib
import os
import threading
import warnings
from collections.abc import Iterator

import numpy as np

KERAS_CHOICE = "TF_USE_LEGACY_KERAS"

# Two threads that each save a setting and restore it would leave it changed, unless they take turns.
_TURN = threading.RLock()


class _FilterKeeper:
    """The first block that starts saves the filters of warnings, and the last one that ends restores them.

    TensorFlow and Keras change them as they load a model, in ways that undo each other only within one thread.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks = 0
        self._saved = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._saved.enter_context(warnings.catch_warnings())
            self._blocks += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._saved.close()


KEEPING_WARNING_FILTERS = _FilterKeeper()  # there is one, as a process has one list of filters


@contextlib.contextmanager
def printing_short_arrays() -> Iterator[None]:
    with _TURN, np.printoptions(threshold=0, edgeitems=1):
        yield


@contextlib.contextmanager
def keeping_keras_choice() -> Iterator[None]:
    """Importing TensorFlow Transform sets the variable that chooses the Keras, which is the user's to set."""
    with _TURN:
        before = os.environ.get(KERAS_CHOICE)
        try:
            yield
        finally:
            if before is None:
                os.environ.pop(KERAS_CHOICE, None)
            else:
                os.environ[KERAS_CHOICE] = before
