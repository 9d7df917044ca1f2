"""A file through which another process hands us a value that holds records.

It is encrypted with a SHAKE-256 key stream, and then authenticated with HMAC-SHA256. Both are in the standard library:
this runs in images that hold only TFX, which doesn't always bring `cryptography`.
"""

import hashlib
import hmac
import os
import pickle
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np

from tfx_dtype_guard import files

Value = TypeVar("Value")

_KEY_BYTES = 32
_NONCE_BYTES = 16  # new for each write, since a runner may retry the step that writes
_TAG_BYTES = hashlib.sha256().digest_size


def _make_key() -> bytes:
    return os.urandom(_KEY_BYTES)


@dataclass(frozen=True)
class SealedFile(Generic[Value]):
    """Only who holds this object can read the file, or write one that we unpickle.

    So a file that a killed run leaves behind tells nothing, and the folder may be shared with others.
    """

    path: str
    cipher_key: bytes = field(default_factory=_make_key, repr=False)
    tag_key: bytes = field(default_factory=_make_key, repr=False)

    def write(self, value: Value) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        body = nonce + self._apply_key_stream(nonce, pickle.dumps(value))
        self._store(self._make_tag(body) + body)

    def read(self, default: Value) -> Value:
        """The value that was written last, or `default` if none was. Raises OSError if the file is not ours."""
        content = self._fetch()
        if content is None:
            return default
        tag, body = content[:_TAG_BYTES], content[_TAG_BYTES:]
        if not hmac.compare_digest(tag, self._make_tag(body)):
            raise OSError(f"{self.path} is damaged, or was not written by this check")
        return pickle.loads(self._apply_key_stream(body[:_NONCE_BYTES], body[_NONCE_BYTES:]))

    def remove(self) -> None:
        files.remove(self.path)

    def _apply_key_stream(self, nonce: bytes, data: bytes) -> bytes:
        """Encrypts, or decrypts."""
        stream = hashlib.shake_256(self.cipher_key + nonce).digest(len(data))
        return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()

    def _make_tag(self, body: bytes) -> bytes:
        return hmac.digest(self.tag_key, body, "sha256")

    def _store(self, content: bytes) -> None:
        files.write(self.path, content)

    def _fetch(self) -> bytes | None:
        return files.read(self.path) if files.exists(self.path) else None
