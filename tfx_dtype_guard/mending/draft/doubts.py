"""What a draft says where it can't be sure."""

from typing import NamedTuple


class Doubt(NamedTuple):
    """A choice that the user should confirm."""

    headline: str
    help: str


class NoDraft(Exception):
    """Any config would be a blind guess."""

    def __init__(self, headline: str, help: str) -> None:
        super().__init__(f"{headline}; {help}")
        self.headline = headline
        self.help = help
