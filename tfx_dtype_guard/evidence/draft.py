"""What `mend` could not tell when it drafted a config."""

from dataclasses import dataclass
from typing import NamedTuple


class Doubt(NamedTuple):
    """An open question, and what the user can do about it."""

    headline: str
    help: str


@dataclass(frozen=True, kw_only=True)
class DraftDoubts:
    """Empty where nothing was drafted."""

    refusal: Doubt | None = None  # why there is no draft
    choices: tuple[Doubt, ...] = ()  # that the draft has made, and that the user should confirm
