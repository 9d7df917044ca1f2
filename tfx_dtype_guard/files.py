"""Paths: the standard library for local ones, TensorFlow's file layer (imported late) for a URL."""

import glob
import os
import posixpath
import re
from pathlib import Path
from types import ModuleType
from typing import IO

from tfx_dtype_guard.errors import UsageError

join = posixpath.join
name = posixpath.basename


def _is_url(path: str) -> bool:
    return "://" in path


def _gfile() -> ModuleType:
    import tensorflow as tf

    return tf.io.gfile


def exists(path: str) -> bool:
    return _gfile().exists(path) if _is_url(path) else os.path.exists(path)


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
    return _gfile().isdir(path) if _is_url(path) else os.path.isdir(path)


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
    return _gfile().GFile(path, "rb") if _is_url(path) else open(path, "rb")


def read(path: str) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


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


def links_out_of(path: str, folder: str) -> bool:
    """Whether `path` is a symbolic link to something outside `folder`."""
    return os.path.islink(path) and not Path(path).resolve().is_relative_to(Path(folder).resolve())
