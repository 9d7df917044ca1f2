"""An EvalConfig as the Evaluator will understand it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from tfx_dtype_guard.evidence.requirements import MetricRequirements
from tfx_dtype_guard.report import Role

Path = tuple[str | int, ...]  # of a field in the config as the user wrote it
KeyKind = Literal["label", "prediction", "example_weight"]


def spelled(path: Path) -> str:
    """model_specs[0].label_key"""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


@dataclass(frozen=True)
class ModelPlan:
    name: str
    role: Role
    path: Path
    signature: str = ""
    functions: tuple[str, ...] = ()
    keys: Mapping[KeyKind, str | Mapping[str, str]] = field(default_factory=dict)  # one key, or one an output
    model_type: str = ""
    pads: bool = False

    def key(self, kind: KeyKind, output: str) -> str:
        keys = self.keys.get(kind, "")
        return keys if isinstance(keys, str) else keys.get(output, "")

    def key_path(self, kind: KeyKind, output: str) -> Path:
        single = isinstance(self.keys.get(kind, ""), str)
        return (*self.path, f"{kind}_key") if single else (*self.path, f"{kind}_keys", output)

    def all_keys(self, kind: KeyKind) -> set[str]:
        keys = self.keys.get(kind, "")
        return {keys} - {""} if isinstance(keys, str) else set(keys.values())


@dataclass(frozen=True)
class Metric:
    """One metric on one output of one model."""

    model: str
    output: str
    class_name: str
    name: str
    needs: MetricRequirements | None  # None: checked for crashes only
    path: Path = ()  # empty for a metric that is compiled into the model
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)
    keras: bool = False
    class_ids: tuple[int, ...] = ()
    ranks: tuple[int, ...] = ()  # binarize.k_list
    top_k: tuple[int, ...] = ()
    aggregated: bool = False
    weighted: bool = False
    query_key: str = ""
    averaged_ids: tuple[int, ...] = ()  # the classes of a macro average

    @property
    def compiled(self) -> bool:
        return not self.path

    @property
    def one_class_at_a_time(self) -> bool:
        return bool(self.class_ids or self.ranks)

    @property
    def reduced(self) -> bool:
        """Whether the config says how to make several classes a binary problem."""
        return self.one_class_at_a_time or bool(self.top_k) or self.aggregated


@dataclass(frozen=True)
class Slice:
    keys: tuple[str, ...] = ()
    values: tuple[tuple[str, str], ...] = ()
    sql: bool = False
    path: Path = field(default=(), compare=False)

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.keys, *(key for key, _ in self.values))

    def __str__(self) -> str:
        return " x ".join([*self.keys, *(f"{key}={value}" for key, value in self.values)]) or "overall"


@dataclass(frozen=True)
class Threshold:
    key: str  # identifies the metric's result: see `Replay.results`
    name: str
    model: str
    output: str
    path: Path
    slices: tuple[Slice, ...] = ()  # none: every slice
    change: bool = False
    bounds: Mapping[str, float] = field(default_factory=dict)
    directed: bool = False
    producible: bool | None = None  # whether the config's own metrics give `key`; None where only a run can tell

    @property
    def by_name(self) -> bool:
        """Whether it stands in one of the MetricsSpec's maps, and not with its metric."""
        return self.path[2] != "metrics"


@dataclass(frozen=True)
class ConfigFault:
    kind: Literal["rejected", "unknown-metric", "bad-metric"]
    detail: str
    path: Path = ()
    name: str = ""
    module: str = ""


@dataclass(frozen=True)
class Plan:
    models: tuple[ModelPlan, ...] = ()
    metrics: tuple[Metric, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    slices: tuple[Slice, ...] = ()  # those that the Evaluator computes, then those that only a threshold names
    computed_slices: int = 0
    min_slice_size: int = 0
    compiled_metrics: bool = True
    sql_works: bool = True
    faults: tuple[ConfigFault, ...] = ()
    known_metrics: tuple[str, ...] = ()
    lost_change_thresholds: bool = False  # as on a first run, which has no baseline
    expects_blessing: bool = False

    def model(self, name: str) -> ModelPlan:
        return next(model for model in self.models if model.name == name)

    @property
    def usable(self) -> bool:
        return not any(fault.kind == "rejected" for fault in self.faults)

    @property
    def gain_keys(self) -> set[str]:
        return {metric.settings.get("gain_key", "") for metric in self.metrics if metric.class_name == "NDCG"} - {""}

    @property
    def row_keys(self) -> set[str]:
        """The features that rows are sliced, grouped or ranked by."""
        queries = {metric.query_key for metric in self.metrics} - {""}
        return queries.union(self.gain_keys, *(each.features for each in self.slices))
