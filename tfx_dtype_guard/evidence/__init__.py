"""What was seen: frozen data that the probe fills and the rules read."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tfx_dtype_guard.evidence.export import Export
from tfx_dtype_guard.evidence.plan import Metric, ModelPlan, OutputKey, Plan
from tfx_dtype_guard.evidence.profile import Profile
from tfx_dtype_guard.evidence.scan import Scan


@dataclass(frozen=True)
class ModelInfo:
    """A model as the Evaluator would load it."""

    path: str = ""
    type: str = ""
    error: str = ""
    holds: str = ""  # what the folder has in place of a SavedModel
    signatures: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # with their outputs
    layers: tuple[str, ...] = ()  # attributes that the Evaluator can call
    absent: tuple[str, ...] = ()  # functions that the config names and the model lacks
    uncallable: tuple[str, ...] = ()  # those of them that are attributes all the same
    predicts_with: str = ""
    transformed: Mapping[str, str] = field(default_factory=dict)  # output -> the function that gave it
    unfed: tuple[str, ...] = ()  # TFLite inputs that are no feature
    correlation: float = 0  # between its first output and the label, on the sample
    served_correlation: float | None = None  # the same for serving_default, where the Evaluator calls something else

    def other_predictors(self, plan: ModelPlan) -> list[str]:
        """The signatures that might give the predictions instead. One that preprocesses or returns a label does not."""
        taken = {self.predicts_with, *plan.functions, *self.transformed.values()}
        labels = plan.all_keys("label")
        return [name for name, outputs in self.signatures.items() if name not in taken and not labels & set(outputs)]


@dataclass(frozen=True)
class Replay:
    """What TFMA's own metric code did with the witness rows."""

    crashes: Mapping[Metric, str] = field(default_factory=dict)
    results: Mapping[str, float | None] = field(default_factory=dict)  # None: not a single number
    not_finite: frozenset[Metric] = frozenset()
    ran: bool = False


@dataclass(frozen=True)
class LabelCandidate:
    """A column that might be an output's label."""

    key: str
    function: str  # empty for a raw feature
    profile: Profile
    correlation: float
    sources: frozenset[str] = frozenset()  # the raw features that it is made from
    is_input: bool = False  # the prediction is made from all of them too
    in_graph_only: bool = False


@dataclass(frozen=True)
class Evidence:
    plan: Plan
    examples: str = ""  # empty where only the config is known
    has_module: bool = False  # whose extractors may supply what the config leaves out
    files: tuple[str, ...] = ()
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # with the splits that are there
    features: frozenset[str] = frozenset()
    outside_schema: frozenset[str] = frozenset()
    models: Mapping[str, ModelInfo] = field(default_factory=dict)
    compiled: tuple[Metric, ...] = ()
    scan: Scan = field(default_factory=Scan)
    complete: bool = False  # every row is in the scan
    sample_rows: int = 0
    replay: Replay = field(default_factory=Replay)
    correlation: Mapping[OutputKey, float] = field(default_factory=dict)  # -1 to 1, on the sample
    options: Mapping[OutputKey, tuple[LabelCandidate, ...]] = field(default_factory=dict)
    graph_inputs: frozenset[str] = frozenset()
    graph_outputs: frozenset[str] = frozenset()
    label_sources: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each transformed label
    raw_labels: Mapping[str, Profile] = field(default_factory=dict)  # those sources, on the sample
    class_names: Mapping[str, Mapping[int, str]] = field(default_factory=dict)  # likewise
    export: Export = field(default_factory=Export)
    broken_rules: tuple[tuple[str, str], ...] = ()  # code, and what it raised where

    @property
    def metrics(self) -> tuple[Metric, ...]:
        return self.plan.metrics + self.compiled

    def agrees(self, correlation: float) -> bool:
        """Whether a correlation on the sample is more than chance gives."""
        return correlation > max(0.2, min(0.8, 3 / max(self.sample_rows, 1) ** 0.5))
