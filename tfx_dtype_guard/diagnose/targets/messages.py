"""What the check and its child process tell each other. Both hold data, so neither is written to disk as it is."""

from dataclasses import dataclass

import numpy as np

Arrays = dict[str, np.ndarray]  # one batch of a signature's inputs or outputs, by name


@dataclass(frozen=True, kw_only=True)
class ConversionRequest:
    """Asks the child to convert one signature, and to run the result on each feed."""

    target: str
    model: str  # the SavedModel's folder
    signature: str
    feeds: list[Arrays]


@dataclass(frozen=True, kw_only=True)
class ConversionReply:
    """How far the child got. It writes one after each step, since the next may kill it."""

    converted: bool = False
    outputs: list[Arrays] | None = None  # for each feed, once all have run
    error: str = ""
    ops: tuple[str, ...] = ()  # those that the converter blames
