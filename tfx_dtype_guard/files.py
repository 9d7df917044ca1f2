"""Paths: the standard library for local ones, TensorFlow's file layer (imported late) for a URL."""

import contextlib
import functools
import glob
import importlib
import io
import os
import posixpath
import re
import stat
from pathlib import Path
from types import ModuleType
from typing import IO, Any

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.trouble import raise_if_no_verdict

_CHUNK_BYTES = 16 << 20  # few calls to an object store, and little memory

join = posixpath.join
name = posixpath.basename


def _is_url(path: str) -> bool:
    return "://" in path


@functools.cache
def _gfile() -> ModuleType:
    import tensorflow as tf

    # It adds schemes such as s3://. Like TFMA, we go on without one that is absent or built for another TensorFlow.
    with contextlib.suppress(Exception):
        importlib.import_module("tensorflow_io")
    return tf.io.gfile


def exists(path: str) -> bool:
    """Like `is_dir`, it raises a storage or permission error, which `os.path` would take for a no."""
    return _gfile().exists(path) if _is_url(path) else _local_mode(path) is not None


def _local_mode(path: str) -> int | None:
    try:
        return os.stat(path).st_mode
    except (OSError, ValueError) as error:
        raise_if_no_verdict(error)
        return None


def existing(path: str | os.PathLike[str], argument: str) -> str:
    """The absolute form of a path that a user gave as `argument`. Raises UsageError if nothing is there."""
    path = os.fspath(path)
    if not exists(path):
        raise UsageError(f"{argument}: there is nothing at {path}")
    return path if _is_url(path) else os.path.abspath(path)


def resolve(path: str) -> str:
    """One spelling for all the paths to a place, which need not exist. It follows symbolic links."""
    path = path.removeprefix("file://")
    return path.rstrip("/") if _is_url(path) else os.path.realpath(path)


def is_dir(path: str) -> bool:
    if not _is_url(path):
        return stat.S_ISDIR(_local_mode(path) or 0)
    # TensorFlow's `isdir` says no on any error, and its `stat` raises.
    return _gfile().isdir(path) or (exists(path) and _gfile().stat(path).is_directory)


def children(folder: str) -> list[str]:
    """The sorted paths of the files and folders directly in `folder`."""
    entries = _gfile().listdir(folder) if _is_url(folder) else os.listdir(folder)
    # Some file systems end a folder's name with a slash, and some list all that lies below it.
    names = {entry.strip("/").split("/")[0] for entry in entries}
    return [join(folder, child) for child in sorted(names) if child]


def match(pattern: str) -> list[str]:
    paths = _gfile().glob(pattern) if _is_url(pattern) else glob.glob(pattern)
    return sorted(paths)


def size(path: str) -> int:
    return _gfile().stat(path).length if _is_url(path) else os.path.getsize(path)


def open_bytes(path: str) -> IO[bytes]:
    return io.BufferedReader(_RemoteFile(path)) if _is_url(path) else open(path, "rb")


class _RemoteFile(io.RawIOBase):
    """TensorFlow's file, with all of Python's interface, which Arrow needs to read a part of it."""

    def __init__(self, path: str) -> None:
        self._file = _gfile().GFile(path, "rb")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def readall(self) -> bytes:
        return self._file.read()

    def readinto(self, buffer: Any) -> int:
        content = self._file.read(len(buffer))
        buffer[: len(content)] = content
        return len(content)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(offset, whence)
        return self._file.tell()


def read(path: str) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


def read_through(path: str) -> None:
    """Reads a file, or all that is in a folder, only to raise the storage error that this may meet."""
    if is_dir(path):
        for child in children(path):
            read_through(child)
    elif exists(path):
        with open_bytes(path) as stream:
            while stream.read(_CHUNK_BYTES):
                pass


def write(path: str, content: bytes) -> None:
    """Writes the whole file or none of it."""
    folder = posixpath.dirname(path)
    partial = f"{path}.{os.urandom(4).hex()}.partial"
    if _is_url(path):
        gfile = _gfile()
        gfile.makedirs(folder)
        with gfile.GFile(partial, "wb") as stream:
            stream.write(content)
        gfile.rename(partial, path, overwrite=True)
    else:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(partial).write_bytes(content)
        os.replace(partial, path)


def list_leftovers(path: str) -> list[str]:
    """What `write` left beside `path`, where it was killed."""
    leftover = re.compile(re.escape(name(path)) + r"\.[0-9a-f]{8}\.partial")
    return [entry for entry in children(posixpath.dirname(path)) if leftover.fullmatch(name(entry))]


def remove(path: str) -> None:
    """Removes a file, if it is there."""
    if not exists(path):
        return
    if _is_url(path):
        _gfile().remove(path)
    else:
        os.remove(path)


def is_broken_link(path: str) -> bool:
    return os.path.islink(path) and not exists(path)


def links_out_of(path: str, folder: str) -> bool:
    """Whether `path` is a symbolic link to something outside `folder`."""
    return os.path.islink(path) and not Path(path).resolve().is_relative_to(Path(folder).resolve())
