"""Paths: the standard library for local ones, TensorFlow's file layer (imported late) for a URL."""

import glob
import os
import posixpath
from pathlib import Path
from typing import IO, Any

join = posixpath.join
name = posixpath.basename


def _gfile(path: str) -> Any:
    if "://" not in path:
        return None
    import tensorflow as tf

    return tf.io.gfile


def exists(path: str) -> bool:
    return (_gfile(path) or os.path).exists(path)


def is_dir(path: str) -> bool:
    return (_gfile(path) or os.path).isdir(path)


def children(folder: str) -> list[str]:
    entries = {entry.strip("/").split("/")[0] for entry in (_gfile(folder) or os).listdir(folder)}
    return [join(folder, entry) for entry in sorted(entries) if entry]


def match(pattern: str) -> list[str]:
    return sorted((_gfile(pattern) or glob).glob(pattern))


def size(path: str) -> int:
    return gfile.stat(path).length if (gfile := _gfile(path)) else os.path.getsize(path)


def open_bytes(path: str) -> IO[bytes]:
    return gfile.GFile(path, "rb") if (gfile := _gfile(path)) else open(path, "rb")


def read(path: str) -> bytes:
    with open_bytes(path) as stream:
        return stream.read()


def write(path: str, content: bytes) -> None:
    """Writes the whole file or none of it."""
    folder, partial = posixpath.dirname(path), f"{path}.{os.urandom(4).hex()}.partial"
    if gfile := _gfile(path):
        gfile.makedirs(folder)
        with gfile.GFile(partial, "wb") as stream:
            stream.write(content)
        gfile.rename(partial, path, overwrite=True)
    else:
        Path(folder).mkdir(parents=True, exist_ok=True)
        Path(partial).write_bytes(content)
        os.replace(partial, path)


def remove(path: str) -> None:
    if exists(path):
        (_gfile(path) or os).remove(path)


def links_out_of(path: str, folder: str) -> bool:
    return os.path.islink(path) and not Path(path).resolve().is_relative_to(Path(folder).resolve())
