"""A file through which another process hands us a value that holds records."""

import os
import pickle
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from tfx_dtype_guard import files

Value = TypeVar("Value")

_KEY_BITS = 256
_NONCE_BYTES = 12  # the size that AES-GCM is made for


@dataclass(frozen=True)
class SealedFile(Generic[Value]):
    """Only who holds this object can read the file, or write one that we unpickle.

    So a file that a killed run leaves behind tells nothing, and the folder may be shared with others.
    """

    path: str
    key: bytes = field(default_factory=lambda: AESGCM.generate_key(_KEY_BITS), repr=False)

    def write(self, value: Value) -> None:
        nonce = os.urandom(_NONCE_BYTES)
        self._store(nonce + AESGCM(self.key).encrypt(nonce, pickle.dumps(value), None))

    def read(self, default: Value) -> Value:
        """The value that was written last, or `default` if none was. Raises OSError if the file is not ours."""
        content = self._fetch()
        if content is None:
            return default
        try:
            pickled = AESGCM(self.key).decrypt(content[:_NONCE_BYTES], content[_NONCE_BYTES:], None)
        except (InvalidTag, ValueError):  # ValueError: it is too short to hold a nonce
            raise OSError(f"{self.path} is damaged, or was not written by this check") from None
        return pickle.loads(pickled)

    def remove(self) -> None:
        files.remove(self.path)

    def _store(self, content: bytes) -> None:
        files.write(self.path, content)

    def _fetch(self) -> bytes | None:
        return files.read(self.path) if files.exists(self.path) else None
