"""What was seen inside the candidate model's saved files, beside the TransformGraph, and on export targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto


class GraphFaultKind(Enum):
    """What is wrong inside a SavedModel."""

    CALLBACK = auto()  # an op that calls back into Python
    WRONG_EDGE = auto()  # a node gets a tensor of another dtype than it takes
    DUPLICATE_FUNCTION = auto()
    UNREGISTERED_OP = auto()
    MISSING_ASSET = auto()
    OUTSIDE_ASSET = auto()
    DAMAGED_VARIABLES = auto()


@dataclass(frozen=True)
class GraphFault:
    """A fault that reading the saved graph shows, without running it."""

    kind: GraphFaultKind
    name: str  # of the op, node, function or file
    where: str = ""  # for a callback, the signature that reaches it; for an op or an edge, words for the message
    in_transform: bool = False  # it is the TransformGraph's, not the model's


class ReloadFaultKind(Enum):
    """Why a Keras 2 export doesn't come back as it was saved."""

    CONSTANT_DTYPE = auto()  # it doesn't load, since a constant lost its dtype
    OUTPUT_DTYPE = auto()  # it loads, with an output of another dtype
    CUSTOM_OBJECT = auto()
    OTHER = auto()


@dataclass(frozen=True)
class ReloadFault:
    """What went wrong when Keras loaded the export."""

    kind: ReloadFaultKind
    name: str  # of the layer or the custom object
    detail: str


@dataclass(frozen=True, kw_only=True)
class ExportFiles:
    """What the export's files show, whether or not the model runs."""

    graph_faults: tuple[GraphFault, ...] = ()
    reload_fault: ReloadFault | None = None

    def faults_of(self, *kinds: GraphFaultKind) -> list[GraphFault]:
        return [fault for fault in self.graph_faults if fault.kind in kinds]


@dataclass(frozen=True)
class Narrowing:
    """A cast, inside the model, of a feature to a dtype that can't hold its values."""

    feature: str
    source_dtype: str
    target_dtype: str
    changed_rows: int
    collides: bool  # distinct integers become one


@dataclass(frozen=True)
class Skew:
    """How a preprocessing function of the model differs from the TransformGraph."""

    function: str
    differences: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class RawFeed:
    """A signature that gives the model raw features, where it wants transformed ones."""

    function: str
    transformed: Mapping[str, str]  # for each raw feature, the one that belongs in its place
    correlations: tuple[float, float] | None = None  # of labels and scores, now and mended; if the labels can tell


class TransformedSign(Enum):
    """What shows that the examples are Transform's output."""

    WIRING = auto()  # the pipeline's, or the caller's word
    FEATURES = auto()  # they have one that only Transform writes
    SCALE = auto()  # one is on its scaler's scale already
    FIT = auto()  # the model follows the labels only without Transform


@dataclass(frozen=True, kw_only=True)
class SecondTransform:
    """A function that the Evaluator calls, and that applies Transform to Transform's own output."""

    function: str
    features: tuple[str, ...]  # those that it spoils
    sign: TransformedSign
    correlations: tuple[float, float] | None = None  # as in RawFeed


@dataclass(frozen=True, kw_only=True)
class ExportRun:
    """What the export does on the sample, beside the TransformGraph."""

    rows: int = 0
    narrowings: tuple[Narrowing, ...] = ()
    skews: tuple[Skew, ...] = ()
    reranked: float = 0  # the share of rows that serving_default ranks otherwise than the model
    raw_feed: RawFeed | None = None
    second_transform: SecondTransform | None = None
    labels_needed_to_serve: tuple[str, ...] = ()
    not_checked: tuple[str, ...] = ()  # for the report: comparisons that this export doesn't allow


class TargetOutcome(Enum):
    """How far a signature got on an export target."""

    UNCONVERTIBLE = auto()
    UNVERIFIED = auto()  # it converts, but can't be run here
    DIFFERS = auto()
    MATCHES = auto()


@dataclass(frozen=True)
class TargetRun:
    """One signature, converted for TFLite, ONNX or TVM and compared with TensorFlow."""

    target: str
    signature: str
    outcome: TargetOutcome
    detail: str = ""
    ops: tuple[str, ...] = ()  # those that the converter blames
    rows: int = 0
    version: str = ""  # of the converter


TargetRuns = tuple[TargetRun, ...]  # one for each target that was asked for
