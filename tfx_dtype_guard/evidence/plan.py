"""An EvalConfig as the Evaluator will understand it, with TFMA's defaults filled in."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, NamedTuple

from tfx_dtype_guard.evidence.requirements import MetricRequirements
from tfx_dtype_guard.evidence.scales import UNKNOWN_SCALE, Direction, Scale
from tfx_dtype_guard.report import Role

Path = tuple[str | int, ...]  # of a field in the config as the user wrote it, such as ("model_specs", 0, "label_key")
KeyKind = Literal["label", "prediction", "example_weight"]  # a ModelSpec has `<kind>_key` and `<kind>_keys`

_SPEC_DEPTH = 2  # the path of a spec is its list's name and an index


def spelled(path: Path) -> str:
    """The path as Python spells it: model_specs[0].label_key"""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


def spec_of(path: Path) -> Path:
    """The ModelSpec or MetricsSpec that a field is in."""
    return path[:_SPEC_DEPTH]


def within_spec(path: Path) -> Path:
    """The rest of the path, from that spec on."""
    return path[_SPEC_DEPTH:]


class OutputKey(NamedTuple):
    """One output of one model. TFMA leaves the name of an only model, or of an only output, empty."""

    model: str
    output: str


@dataclass(frozen=True)
class ModelPlan:
    """One ModelSpec."""

    name: str
    role: Role
    path: Path
    signature: str = ""
    functions: tuple[str, ...] = ()  # preprocessing_function_names
    keys: Mapping[KeyKind, str | Mapping[str, str]] = field(default_factory=dict)  # one key, or one for each output
    model_type: str = ""
    pads: bool = False  # it has padding_options

    def keys_by_output(self, kind: KeyKind) -> Mapping[str, str]:
        """Empty where one key serves every output."""
        keys = self.keys.get(kind, "")
        return {} if isinstance(keys, str) else keys

    def key(self, kind: KeyKind, output: str) -> str:
        keys = self.keys.get(kind, "")
        return keys if isinstance(keys, str) else keys.get(output, "")

    def key_path(self, kind: KeyKind, output: str) -> Path:
        if self.keys_by_output(kind):
            return (*self.path, f"{kind}_keys", output)
        return (*self.path, f"{kind}_key")

    def all_keys(self, kind: KeyKind) -> set[str]:
        keys = self.keys.get(kind, "")
        return {keys} - {""} if isinstance(keys, str) else set(keys.values())


@dataclass(frozen=True, kw_only=True)
class Metric:
    """One metric on one output of one model."""

    model: str
    output: str
    class_name: str
    name: str  # of its result
    requirements: MetricRequirements | None  # None: it is checked for crashes only
    scale: Scale = UNKNOWN_SCALE  # its range, and which way is better
    path: Path = ()  # empty for a metric that is compiled into the model
    settings: Mapping[str, Any] = field(default_factory=dict, hash=False)  # its `config`
    keras: bool = False  # Keras's class, not TFMA's
    class_ids: tuple[int, ...] = ()  # from `binarize`, or its own `class_id`
    ranks: tuple[int, ...] = ()  # binarize.k_list
    top_k: tuple[int, ...] = ()  # from `binarize`, `aggregate`, or its own `top_k`
    aggregated: bool = False
    averaged_ids: tuple[int, ...] = ()  # the classes of a macro average
    weighted: bool = False
    query_key: str = ""

    @property
    def output_key(self) -> OutputKey:
        return OutputKey(self.model, self.output)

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


@dataclass(frozen=True, order=True)
class Slice:
    """One SlicingSpec."""

    keys: tuple[str, ...] = ()  # feature_keys
    values: tuple[tuple[str, str], ...] = ()  # the items of feature_values
    sql: bool = False
    path: Path = field(default=(), compare=False)

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.keys, *(key for key, _ in self.values))

    def overlap(self, other: "Slice") -> "Slice | None":
        """The spec of the slices that both make. None if they have none in common."""
        values = dict(other.values) | dict(self.values)
        if set(self.features) != set(other.features) or any(values[key] != value for key, value in other.values):
            return None
        keys = tuple(key for key in self.keys if key not in values)
        return Slice(keys, tuple(sorted(values.items())), path=self.path)

    def __str__(self) -> str:
        return " x ".join([*self.keys, *(f"{key}={value}" for key, value in self.values)]) or "overall"


@dataclass(frozen=True, kw_only=True)
class Threshold:
    """One value or change threshold, on one result of the candidate model."""

    key: str  # identifies the result among `Replay.results`
    name: str
    model: str
    output: str
    path: Path  # of its metric, or of its entry in one of the MetricsSpec's maps
    places: tuple[Path, ...] = ()  # of each `value_threshold` or `change_threshold` there that has these bounds
    variant: str = ""  # which of its metric's results, in TFMA's words, such as topK:5
    class_id: int | None = None  # where `binarize` gives each class a result
    weighted: bool = False
    slices: tuple[Slice, ...] = ()  # none: every slice
    cross_slice: bool = False  # it bounds the metric on one slice minus the metric on another
    change: bool = False
    bounds: Mapping[str, float] = field(default_factory=dict)  # by field, such as lower_bound or absolute
    direction: Direction | None = None  # as a change threshold states it
    producible: bool | None = None  # whether the config's own metrics give `key`; None where only a run can tell

    @property
    def output_key(self) -> OutputKey:
        return OutputKey(self.model, self.output)

    @property
    def spec_field(self) -> str | int:
        """The field of the MetricsSpec that it stands in."""
        return within_spec(self.path)[0]

    @property
    def by_name(self) -> bool:
        """Whether it stands in one of the MetricsSpec's maps, and not with its metric."""
        return self.spec_field != "metrics"

    def applies_to(self, metric: Metric) -> bool:
        if self.output_key != metric.output_key:
            return False
        if metric.compiled:
            return self.by_name and self.name == metric.name
        return self.path == metric.path

    def metric_among(self, metrics: Iterable[Metric]) -> Metric | None:
        return next(filter(self.applies_to, metrics), None)

    def accepts(self, value: float, baseline: float = math.nan) -> bool:
        """As TFMA compares them. NaN passes no bound, and nor does a change that is relative to 0."""
        if not self.change:
            return self.bounds.get("lower_bound", -math.inf) <= value <= self.bounds.get("upper_bound", math.inf)
        sign = self.direction.value if self.direction else math.nan
        changes = {"absolute": value - baseline, "relative": (value - baseline) / (baseline or math.nan)}
        return all(sign * changes[name] >= sign * bound for name, bound in self.bounds.items())


@dataclass(frozen=True)
class Letters:
    """A list in the config whose names are single characters, as they are where it was given a string."""

    path: Path
    names: tuple[str, ...]

    @property
    def field(self) -> str:
        return next(str(part) for part in reversed(self.path) if part != "values")

    @property
    def word(self) -> str:
        return "".join(self.names)


class ConfigFaultKind(Enum):
    """How TFMA refuses a config."""

    REJECTED = auto()  # as a whole
    UNKNOWN_METRIC = auto()
    BAD_METRIC = auto()  # the class exists, but not with these settings


@dataclass(frozen=True)
class ConfigFault:
    """What TFMA said when it refused the config, or one of its metrics."""

    kind: ConfigFaultKind
    detail: str
    path: Path = ()
    class_name: str = ""
    module: str = ""


@dataclass(frozen=True)
class InputFault:
    """Why the Evaluator can't use one of its arguments, such as an input channel."""

    name: str  # as in the Evaluator's arguments
    detail: str
    advice: str


@dataclass(frozen=True, kw_only=True)
class Plan:
    """All that is known before a model or an example is opened."""

    models: tuple[ModelPlan, ...] = ()
    metrics: tuple[Metric, ...] = ()
    thresholds: tuple[Threshold, ...] = ()
    computed_slices: tuple[Slice, ...] = ()
    threshold_only_slices: tuple[Slice, ...] = ()  # a threshold names them, and no slicing spec does
    min_slice_size: int = 0
    includes_compiled_metrics: bool = True
    dormant_thresholds: tuple[Threshold, ...] = ()  # the change thresholds, which TFMA drops where there is no baseline
    letters: tuple[Letters, ...] = ()
    faults: tuple[ConfigFault, ...] = ()
    # What stands around the config.
    input_faults: tuple[InputFault, ...] = ()
    ignored_arguments: tuple[InputFault, ...] = ()  # the Evaluator was given them, and never reads them
    has_model: bool = True  # without one, the predictions are stored in the examples
    expects_blessing: bool = False
    has_module: bool = False  # whose extractors may supply what the config leaves out
    known_metrics: tuple[str, ...] = ()  # the class names of this TFMA and Keras
    sql_works: bool = True  # in this release of TFX

    def model(self, name: str) -> ModelPlan:
        return next(model for model in self.models if model.name == name)

    @property
    def candidate(self) -> ModelPlan:
        return next(model for model in self.models if model.role == "candidate")

    def faults_of(self, kind: ConfigFaultKind) -> list[ConfigFault]:
        return [fault for fault in self.faults if fault.kind is kind]

    @property
    def usable(self) -> bool:
        return not self.input_faults and not self.faults_of(ConfigFaultKind.REJECTED)

    @property
    def slices(self) -> tuple[Slice, ...]:
        return self.computed_slices + self.threshold_only_slices

    def has_threshold_on(self, metric: Metric) -> bool:
        """A change threshold also reads the baseline's result of the same name."""
        if self.model(metric.model).role == "candidate":
            return any(threshold.applies_to(metric) for threshold in self.thresholds)
        changes = [threshold for threshold in self.thresholds if threshold.change and threshold.output == metric.output]
        return any(threshold.path == metric.path or threshold.name == metric.name for threshold in changes)

    def metrics_under(self, threshold: Threshold) -> list[Metric]:
        """Of the config's own. A threshold on a compiled metric has none."""
        return list(filter(threshold.applies_to, self.metrics))

    def slices_under(self, threshold: Threshold) -> list[Slice]:
        """The computed slices that a threshold applies to."""
        if not threshold.slices:
            return list(self.computed_slices)
        overlaps = [computed.overlap(wanted) for computed in self.computed_slices for wanted in threshold.slices]
        return list(dict.fromkeys(filter(None, overlaps)))

    @property
    def query_keys(self) -> set[str]:
        return {metric.query_key for metric in self.metrics} - {""}

    @property
    def gain_keys(self) -> set[str]:
        return {metric.settings.get("gain_key", "") for metric in self.metrics if metric.class_name == "NDCG"} - {""}

    @property
    def grouping_keys(self) -> set[str]:
        """The features that rows are sliced, grouped or ranked by."""
        slicing_keys = {key for spec in self.slices for key in spec.features}
        return slicing_keys | self.query_keys | self.gain_keys

    @property
    def feature_keys(self) -> set[str]:
        """The grouping keys, the labels and the weights. Each may be a raw feature or a transformed one."""
        labels = {key for model in self.models for key in model.all_keys("label")}
        weights = {key for model in self.models for key in model.all_keys("example_weight")}
        return self.grouping_keys | labels | weights
