"""What the check and its child process tell each other, through files in a temporary folder of the check's own."""

import pickle
from dataclasses import dataclass
from pathlib import Path

import numpy as np

Arrays = dict[str, np.ndarray]  # one batch of a signature's inputs or outputs, by name


@dataclass(frozen=True, kw_only=True)
class ConversionRequest:
    """Asks the child to convert one signature, and to run the result on each feed."""

    target: str
    model: str  # the SavedModel's folder
    signature: str
    feeds: list[Arrays]

    def write(self, folder: Path) -> None:
        (folder / "request").write_bytes(pickle.dumps(self))

    @classmethod
    def read(cls, folder: Path) -> "ConversionRequest":
        return pickle.loads((folder / "request").read_bytes())


@dataclass(frozen=True, kw_only=True)
class ConversionReply:
    """How far the child got. It writes one after each step, since the next may kill it."""

    converted: bool = False
    outputs: list[Arrays] | None = None  # for each feed, once all have run
    error: str = ""
    ops: tuple[str, ...] = ()  # those that the converter blames

    def write(self, folder: Path) -> None:
        (folder / "reply").write_bytes(pickle.dumps(self))

    @classmethod
    def read(cls, folder: Path) -> "ConversionReply":
        """The last reply; an empty one if the child wrote none."""
        path = folder / "reply"
        return pickle.loads(path.read_bytes()) if path.exists() else cls()
