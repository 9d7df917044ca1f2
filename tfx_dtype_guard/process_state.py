"""Changes a setting of the whole process for a moment, and leaves it as it was, even with checks in several threads."""

import contextlib
import gc
import os
import threading
import warnings
from collections.abc import Callable, Iterator

import numpy as np

KERAS_CHOICE = "TF_USE_LEGACY_KERAS"

# Two threads that each save a setting and restore it would leave it changed, unless they take turns.
_TURN = threading.RLock()


class _SharedBlock:
    """The first block that starts enters a context, and the last one that ends leaves it."""

    def __init__(self, make_context: Callable[[], contextlib.AbstractContextManager[object]]) -> None:
        self._make_context = make_context
        self._lock = threading.Lock()
        self._blocks = 0
        self._saved = contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._blocks:
                self._saved.enter_context(self._make_context())
            self._blocks += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._blocks -= 1
            if not self._blocks:
                self._saved.close()


@contextlib.contextmanager
def _freezing_old_objects() -> Iterator[None]:
    """The garbage collector skips them meanwhile. To go through them would take a tenth of a small check's time."""
    may_freeze = not gc.get_freeze_count()  # what the user has frozen must stay so
    if may_freeze:
        gc.freeze()
    try:
        yield
    finally:
        if may_freeze:
            gc.unfreeze()


# As they load a model, TensorFlow and Keras change the filters in ways that undo each other only within one thread.
KEEPING_WARNING_FILTERS = _SharedBlock(warnings.catch_warnings)
_FREEZING_OLD_OBJECTS = _SharedBlock(_freezing_old_objects)
_MODELS_ARE_LEFT = threading.Event()


@contextlib.contextmanager
def freeing_models() -> Iterator[None]:
    """A model's objects refer to each other, so only the garbage collector frees it.

    An exception's traceback holds the models past the block's end. Then the next block frees them as it starts.
    """
    if _MODELS_ARE_LEFT.is_set():
        _MODELS_ARE_LEFT.clear()
        gc.collect()
    with _FREEZING_OLD_OBJECTS:
        try:
            yield
        except BaseException:
            _MODELS_ARE_LEFT.set()
            raise
        gc.collect()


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
