"""What a closer look at the sample showed. It is drawn from all rows, and small enough to call any function on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from tfx_dtype_guard.evidence.chance import STANDARD_ERRORS
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.profile import Profile

CROSSED_MARGIN = 0.3  # how much better than its own another output's label must correlate, to be taken for the real one

_WEAKEST_CORRELATION = 0.2  # below this, even many rows don't make a column the label
_SUFFICIENT_CORRELATION = 0.8  # above this, even few rows do


@dataclass(frozen=True, kw_only=True)
class LabelOrigin:
    """Where a label that a preprocessing function returns comes from."""

    sources: tuple[str, ...] = ()  # the raw features that it is made from, and the prediction is not
    source_profile: Profile | None = None  # where there is exactly one
    class_names: Mapping[int, str] = field(default_factory=dict)  # where that one plainly is a class label


@dataclass(frozen=True, kw_only=True)
class ServedPredictions:
    """Correlations with the label, where the Evaluator scores other predictions than serving_default gives."""

    evaluated: float
    served: float


@dataclass(frozen=True)
class Mask:
    """A raw feature, or an output of a function, that is 0 on a label's padding and 1 on its other steps."""

    key: str
    function: str = ""
    is_inverted: bool = False  # it is 1 on the padding


@dataclass(frozen=True, kw_only=True)
class Padding:
    """The steps that only fill a sequence of labels up to its length."""

    filler: float  # the label that they hold
    share: float  # of the steps whose weight is not 0
    masks: tuple[Mask, ...] = ()  # that mark all of it

    @property
    def mask_keys(self) -> frozenset[str]:
        """Those that can be the weight as they are."""
        return frozenset(mask.key for mask in self.masks if not mask.is_inverted)


@dataclass(frozen=True, kw_only=True)
class SampleInfo:
    """How labels and predictions relate, on the sample's rows that the models accept."""

    rows: int
    correlations: Mapping[OutputKey, float] = field(default_factory=dict)  # of each output with its label
    label_origins: Mapping[str, LabelOrigin] = field(default_factory=dict)  # the candidate model's, by label key
    served: ServedPredictions | None = None
    paddings: Mapping[OutputKey, Padding] = field(default_factory=dict)  # of the labels that have some
    # Where the configured weight is missing: the columns that would hide the model's errors in its place.
    flattering_weights: Mapping[OutputKey, frozenset[str]] = field(default_factory=dict)

    def without_fit_of(self, model: str) -> "SampleInfo":
        """For an untrained model, which follows a label only by luck."""
        return replace(
            self, correlations={key: value for key, value in self.correlations.items() if key.model != model}
        )

    def beats_chance(self, correlation: float) -> bool:
        by_chance = STANDARD_ERRORS / math.sqrt(max(self.rows, 1))
        return correlation > max(_WEAKEST_CORRELATION, min(_SUFFICIENT_CORRELATION, by_chance))

    @property
    def may_have_crossed_labels(self) -> bool:
        """Whether a model has several outputs, and another's label could fit one of them better by the margin."""
        models = {key.model for key in self.correlations}
        has_several_outputs = len(self.correlations) > len(models)
        return has_several_outputs and min(self.correlations.values()) + CROSSED_MARGIN < 1


@dataclass(frozen=True, kw_only=True)
class LabelCandidate:
    """A column that might be an output's label: a raw feature, or an output of some function."""

    key: str
    function: str  # empty for a raw feature
    profile: Profile
    correlation: float  # with the output's predictions
    sources: frozenset[str] = frozenset()  # the raw features that it is made from
    is_input: bool = False  # some output of the model is made from all of them too
    feeds_prediction: bool = False  # so is the very output that the metrics score
    flatters: bool = False  # as the label, it could make the model look better than it is
    in_graph_only: bool = False  # the TransformGraph makes it, and no function of the model


LabelCandidates = Mapping[OutputKey, tuple[LabelCandidate, ...]]  # for the candidate model's outputs, best first


@dataclass(frozen=True)
class TransformGraphInfo:
    """What the TransformGraph says of itself."""

    outputs: frozenset[str]
