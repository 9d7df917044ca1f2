"""Python 3.10 has no `enum.StrEnum`."""

from enum import Enum


class TextEnum(str, Enum):
    """An enum whose members print and sort as their values."""

    def __str__(self) -> str:
        return self.value
