"""What a draft is made from: the model's outputs for some rows, beside every column of those rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tfx_dtype_guard.evidence.models import UnnamedFunction, quoted
from tfx_dtype_guard.evidence.profile import Profile
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.profile import profile


@dataclass(frozen=True, kw_only=True, eq=False)
class Feature:
    """A raw feature, or an output of a function."""

    key: str
    function: str = ""
    column: Column
    sources: frozenset[str]  # the raw features that it is made from
    shares: np.ndarray  # how much of the data each row stands for, since rare values are drawn on purpose

    @property
    def in_graph_only(self) -> bool:
        return self.function == UnnamedFunction.TRANSFORM_GRAPH

    @property
    def described(self) -> str:
        return f"`{self.key}` of {quoted(self.function)}" if self.function else f"`{self.key}`"


@dataclass(frozen=True, kw_only=True, eq=False)
class Output:
    """One output of the model, which holds numbers."""

    name: str
    scores: np.ndarray  # [rows, ..., width]
    inputs: frozenset[str]  # the raw features that it is made from
    class_names: np.ndarray | None = None  # by which the Evaluator numbers a string label

    @property
    def width(self) -> int:
        return self.scores.shape[-1]

    @property
    def holds_decisions(self) -> bool:
        return self.scores.dtype.kind in "biu"

    @cached_property
    def profile(self) -> Profile:
        record_ids = np.zeros((len(self.scores), 2), np.int64)  # no witness is wanted
        return profile(Column(self.scores), record_ids, "prediction")


@dataclass(frozen=True, kw_only=True)
class Table:
    """The sample, as the model and its functions see it."""

    signature: str  # that predicts; empty for the Evaluator's default
    outputs: tuple[Output, ...]
    features: tuple[Feature, ...]
    predicts_dict: bool = False  # so the config must name an output
    knows_inputs: bool = True  # otherwise the model may read any feature
    transform_sources: frozenset[str] = frozenset()  # the raw features that the TransformGraph hands to the Trainer
    has_compiled_metrics: bool = False

    @cached_property
    def inputs(self) -> frozenset[str]:
        return frozenset().union(*(output.inputs for output in self.outputs))

    def is_input(self, feature: Feature) -> bool:
        """Whether it is made only from raw features that the model reads."""
        return bool(feature.sources) and feature.sources <= self.inputs

    @cached_property
    def raw_inputs(self) -> list[Feature]:
        return [feature for feature in self.features if not feature.function and feature.key in self.inputs]
