"""What was seen inside the candidate's saved files, beside the Transform graph, and on export targets."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class GraphFault:
    kind: Literal["callback", "edge", "duplicate", "op", "missing-asset", "outside-asset", "variables"]
    name: str  # of the op, function or file
    where: str = ""
    in_transform: bool = False


@dataclass(frozen=True)
class KerasReload:
    kind: Literal["constant", "custom-object", "dtype", "other"]
    name: str  # of the layer or the object
    detail: str


@dataclass(frozen=True)
class Narrowing:
    feature: str
    source: str  # dtypes
    target: str
    changed: int  # rows whose value changes
    collides: bool  # distinct integers become one
    looked_up: bool  # the model uses the value as an id


@dataclass(frozen=True)
class Skew:
    function: str
    differences: tuple[str, ...]


@dataclass(frozen=True)
class TargetRun:
    target: str
    signature: str
    outcome: Literal["matches", "differs", "unconvertible", "unverified"]
    detail: str = ""
    ops: tuple[str, ...] = ()
    rows: int = 0
    version: str = ""


@dataclass(frozen=True)
class Export:
    graph_faults: tuple[GraphFault, ...] = ()
    keras_reload: KerasReload | None = None
    narrowings: tuple[Narrowing, ...] = ()
    skews: tuple[Skew, ...] = ()
    reranked: float = 0  # share of rows that the serving signature ranks otherwise than the model
    labels_needed_to_serve: tuple[str, ...] = ()
    targets: tuple[TargetRun, ...] = ()
    rows: int = 0  # in the sample
    not_checked: tuple[str, ...] = ()
