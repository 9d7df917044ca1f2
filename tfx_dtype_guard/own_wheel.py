"""This package as a wheel, for the tasks and Beam workers that lack it.

The wheel names no requirements, so installing it changes no other package. TFX brings all that it imports.
"""

import base64
import functools
import hashlib
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from tfx_dtype_guard import files
from tfx_dtype_guard.version import __version__

_PACKAGE = Path(__file__).parent
_SUFFIXES = (".py", ".jinja")
_DIGEST_LENGTH = 12  # hex digits: enough to tell any two releases apart


@functools.cache  # a process goes on with the code that it started with, also if that is upgraded meanwhile
def _read_sources() -> Mapping[str, bytes]:
    paths = [path for path in _PACKAGE.rglob("*") if path.suffix in _SUFFIXES and _is_source(path)]
    return dict(sorted((path.relative_to(_PACKAGE.parent).as_posix(), path.read_bytes()) for path in paths))


def _is_source(path: Path) -> bool:
    """Editors and notebooks keep hidden copies beside a file."""
    return not any(part.startswith(".") for part in path.relative_to(_PACKAGE).parts)


def release_version() -> str:
    """The version with a hash of the sources, such as 0.1.0+g1f2e3d4c5b6a."""
    digest = hashlib.sha256(_list_record(_read_sources()).encode()).hexdigest()
    return f"{__version__}+g{digest[:_DIGEST_LENGTH]}"  # without a letter, pip might drop a leading zero


def file_name() -> str:
    return f"{_PACKAGE.name}-{release_version()}-py3-none-any.whl"


def write(path: str) -> None:
    """`path` ends in `file_name()`. That tells the content, so a wheel that is there already is kept."""
    if not files.exists(path):
        files.write(path, _build_wheel())


def _build_wheel() -> bytes:
    info = f"{_PACKAGE.name}-{release_version()}.dist-info"
    entries = {
        **_read_sources(),
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: tfx-dtype-guard\nVersion: {release_version()}\n".encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nGenerator: tfx-dtype-guard\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    entries[f"{info}/RECORD"] = f"{_list_record(entries)}{info}/RECORD,,\n".encode()
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in entries.items():
            wheel.writestr(name, data)
    return content.getvalue()


def _list_record(entries: Mapping[str, bytes]) -> str:
    """The lines of a wheel's RECORD: each file's name, hash and size."""
    lines = []
    for name, data in entries.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        lines.append(f"{name},sha256={digest},{len(data)}\n")
    return "".join(lines)
