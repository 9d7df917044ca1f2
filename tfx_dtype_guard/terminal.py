"""What the command line shows while a check runs: a line of progress, and none of the libraries' logs."""

import atexit
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from typing import IO

# TensorFlow's C++ code writes straight to these descriptors, so replacing sys.stderr would not silence it.
_STDOUT = 1
_STDERR = 2

_ERASE_LINE = "\r\x1b[K"


@contextlib.contextmanager
def divert_logs(verbose: bool) -> Iterator[IO[str]]:
    """Keeps the libraries off standard output, and off standard error unless `verbose`. Yields the real stderr."""
    real_stdout = os.dup(_STDOUT)
    real_stderr = os.dup(_STDERR)
    with open(os.devnull, "w") as nowhere, open(real_stderr, "w") as terminal:
        destination = real_stderr if verbose else nowhere.fileno()
        os.dup2(destination, _STDOUT)
        os.dup2(destination, _STDERR)
        try:
            yield terminal
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            os.dup2(real_stdout, _STDOUT)
            os.dup2(real_stderr, _STDERR)
            os.close(real_stdout)


def silence_exit() -> None:
    """TensorFlow's objects complain as the interpreter ends."""
    atexit.register(os.dup2, os.open(os.devnull, os.O_WRONLY), _STDERR)


class ProgressLine:
    """One line that counts the rows read, and is erased at the end. It shows only on a terminal."""

    def __init__(self, stream: IO[str]) -> None:
        self._stream = stream
        self._rows = 0
        self._first_batch_time: float | None = None

    def __enter__(self) -> "ProgressLine":
        self._show("loading TensorFlow and the model")
        return self

    def __exit__(self, *exception: object) -> None:
        self._show("")

    def advance(self, rows: int) -> None:
        self._rows += rows
        if self._first_batch_time is None:
            self._first_batch_time = time.perf_counter()
            self._show(f"{self._rows:,} rows")
            return
        rate = self._rows / (time.perf_counter() - self._first_batch_time)
        self._show(f"{self._rows:,} rows, {rate:,.0f} a second")

    def _show(self, text: str) -> None:
        if self._stream.isatty():
            print(f"{_ERASE_LINE}{text}", end="", file=self._stream, flush=True)
