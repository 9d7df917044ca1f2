"""One metric, with the labels, predictions and weights that it gets."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.counts import RowCount
from tfx_dtype_guard.evidence.models import ModelInfo, all_metrics
from tfx_dtype_guard.evidence.output import OutputProfile, PredictionLookup
from tfx_dtype_guard.evidence.plan import Metric, ModelPlan
from tfx_dtype_guard.evidence.profile import Profile, Shape, ValueFlag
from tfx_dtype_guard.evidence.replay import CrashCause
from tfx_dtype_guard.evidence.requirements import MetricRequirements, Pairing
from tfx_dtype_guard.evidence.sample import LabelCandidate, LabelOrigin, Padding
from tfx_dtype_guard.report import Severity

RARE_SHARE = 0.01  # so few rows hardly move a metric

_SHAPELESS = (Pairing.NO_LABEL, Pairing.ANY_SHAPE, Pairing.EXACT)
_TAKES_CLASS_IDS = (Pairing.FLATTENED, Pairing.CLASS_ID, Pairing.CLASS_ID_OR_VECTOR)
_MULTI_CLASS = (Pairing.CLASS_ID, Pairing.ONE_HOT, Pairing.CLASS_ID_OR_VECTOR)


class LabelForm(Enum):
    """The shape of a row's label, compared with its prediction's."""

    SAME_SHAPE = auto()  # one value for each score
    CLASS_IDS = auto()  # one value for each vector of scores
    OTHER_SHAPE = auto()
    UNKNOWN = auto()  # strings, uneven rows or none at all; or the metric has no shape to ask for


@dataclass(frozen=True, kw_only=True)
class MetricInputs:
    """What a metric rule judges. It holds facts only: `facts.py` words them, and `*_edits.py` propose changes."""

    metric: Metric
    model_plan: ModelPlan
    has_threshold: bool
    outputs: tuple[str, ...]  # the named ones that any metric scores
    model: ModelInfo
    profile: OutputProfile  # of all rows that reached the metric, which may be none
    rows_checked: int
    saw_all_predictions: bool  # the model was called on every example
    crash: str  # what TFMA's own code raised for this metric, if it did
    crash_cause: CrashCause
    gives_non_finite: bool  # its result in that run
    label_origin: LabelOrigin
    label_candidates: tuple[LabelCandidate, ...]
    padding: Padding | None  # of the label, as the sample shows it
    flattering_weights: frozenset[str]  # the columns that must not replace a missing weight

    @property
    def name(self) -> str:
        return self.metric.class_name

    @property
    def requirements(self) -> MetricRequirements:
        return self.metric.requirements or MetricRequirements(Pairing.NO_LABEL)

    @property
    def pairing(self) -> Pairing:
        return self.requirements.pairing

    @property
    def crashes(self) -> bool:
        return bool(self.crash)

    @property
    def reads_label(self) -> bool:
        """A metric that we haven't classified is taken to read it only if its crash shows that."""
        if self.metric.requirements is None:
            return self.crash_cause is not CrashCause.UNKNOWN
        return self.pairing is not Pairing.NO_LABEL

    @property
    def needs_inputs(self) -> bool:
        """Whether a prediction that is absent or unusable matters to it. To a count of examples, it doesn't."""
        return self.reads_label or (self.crashes and self.metric.requirements is not None)

    @property
    def needs_numeric_label(self) -> bool:
        if self.metric.requirements is None:
            return self.crash_cause is CrashCause.TEXT_FOR_NUMBER
        return self.reads_label and self.pairing is not Pairing.EXACT

    @property
    def is_cross_entropy(self) -> bool:
        return self.name.endswith(("Entropy", "entropy"))  # TFMA's spelling, and Keras's

    @property
    def is_multi_class(self) -> bool:
        """Whether the metric compares the scores of several classes."""
        return self.pairing in _MULTI_CLASS

    @property
    def is_incidental(self) -> bool:
        """Whether the metric came along with the model, and nothing depends on it."""
        came_along = self.metric.compiled and self.metric.name != "loss"
        return came_along and not self.has_threshold and not self.crashes

    @property
    def label_key(self) -> str:
        return self.model_plan.key("label", self.metric.output)

    @property
    def prediction_key(self) -> str:
        return self.model_plan.key("prediction", self.metric.output)

    @property
    def weight_key(self) -> str:
        """Empty for a metric that is not weighted."""
        return self.model_plan.key("example_weight", self.metric.output) if self.metric.weighted else ""

    @property
    def label_function(self) -> str:
        """The preprocessing function that makes the label. Empty for a raw feature."""
        return self.model.transformed.get(self.label_key, "")

    @property
    def label(self) -> Profile:
        return self.profile.label

    @property
    def prediction(self) -> Profile:
        return self.profile.prediction

    @property
    def weight(self) -> Profile:
        return self.profile.weight

    @property
    def has_both_sides(self) -> bool:
        """Whether some row has a label, and some row a prediction."""
        return bool(self.label and self.prediction)

    @property
    def knows_range_of_scores(self) -> bool:
        """Whether the Evaluator will meet no other predictions than those in the profile."""
        return self.saw_all_predictions and not self.model.untrained

    @property
    def will_be_logits(self) -> bool:
        """Whether the model is untrained, and the output that the metric scores has no activation."""
        return (self.lookup.chosen or self.metric.output) in self.model.linear_outputs

    @property
    def diverged_by_luck(self) -> bool:
        """Whether an untrained model gives NaN or infinities that the trained one need not give.

        One step under a schedule made for thousands can leave NaN in the weights, and random ones can overflow. But a
        NaN in some rows only comes from their features.
        """
        if not (self.model.untrained and self.prediction[ValueFlag.NOT_FINITE]):
            return False
        return not (self.prediction[ValueFlag.NAN] and self.prediction.has_numbers)

    @property
    def lookup(self) -> PredictionLookup:
        return self.profile.lookup

    @property
    def scored(self) -> OutputProfile:
        """The rows that count. A weight of 0 hides a row from a weighted metric, unless that crashes all the same."""
        if self.profile.unmasked and self.metric.weighted and not self.crashes:
            return self.profile.unmasked
        return self.profile

    @property
    def classes(self) -> int:
        return self.prediction.width

    @property
    def gets_one_score(self) -> bool:
        return self.classes == 1 or self.metric.one_class_at_a_time

    @property
    def label_is_patchy(self) -> bool:
        """Whether only some rows have it. What TFMA then does depends on how they fall into batches."""
        return bool(self.label and self.label[ValueFlag.MISSING])

    @property
    def label_is_text(self) -> bool:
        """Whether the metric sees strings. In some metrics, strings of digits pass for class ids."""
        return self.label.is_string and bool(self.label[ValueFlag.TEXT] or self.crashes or self.metric.class_ids)

    @cached_property
    def label_form(self) -> LabelForm:
        if not self._has_comparable_shapes:
            return LabelForm.UNKNOWN
        if self._label_matches(self.prediction.shape):
            return LabelForm.SAME_SHAPE
        if self.crashes and not self.metric.keras and self.label.width > 1:
            return LabelForm.OTHER_SHAPE  # TFMA one-hot encodes only a label whose last axis is 1
        if self._label_matches(self.prediction.shape[:-1]):
            return LabelForm.CLASS_IDS
        return LabelForm.OTHER_SHAPE

    @property
    def _has_comparable_shapes(self) -> bool:
        if self.pairing in _SHAPELESS or self.label_is_text or self.prediction.is_string:
            return False
        if self.label[ValueFlag.MISSING] and self.crashes:
            return False
        return self.has_both_sides and not self.label.is_uneven

    def _label_matches(self, shape: Shape) -> bool:
        if self.crashes or self.metric.keras:
            return _squeezed(self.label.shape) == _squeezed(shape)
        return math.prod(self.label.shape) == math.prod(shape)  # TFMA's own metrics flatten both sides

    @property
    def reads_class_ids(self) -> bool:
        """Whether the labels are class ids, and the metric reads them as such."""
        if self.label_form is not LabelForm.CLASS_IDS:
            return False
        if self.pairing is Pairing.CELLS:  # TFMA one-hot encodes them to pick or to average classes
            return self.metric.one_class_at_a_time or self.metric.aggregated
        return self.pairing in _TAKES_CLASS_IDS

    @property
    def shapes_fit(self) -> bool:
        """Whether the metric gets the shapes that it is made for. Only then is it worth judging the values."""
        if self.is_multi_class and self.gets_one_score:
            return False
        if self.label_form is LabelForm.SAME_SHAPE:
            return self.pairing is not Pairing.CLASS_ID
        return self.reads_class_ids

    def is_rare(self, count: RowCount) -> bool:
        return count.rows < RARE_SHARE * self.rows_checked

    def error_if(self, is_serious: bool) -> Severity:
        """The severity of a fault that may be harmless. With a crash it never is."""
        return "error" if is_serious or self.crashes else "warning"


def _squeezed(shape: Shape) -> Shape:
    return tuple(size for size in shape if size != 1)


def inputs_of_metrics(evidence: Evidence) -> list[MetricInputs]:
    """For each metric, what the evidence shows of it."""
    metrics = all_metrics(evidence.plan, evidence.models)
    outputs = tuple(sorted({metric.output for metric in metrics} - {""}))
    return [_inputs_of(metric, outputs, evidence) for metric in metrics]


def _inputs_of(metric: Metric, outputs: tuple[str, ...], evidence: Evidence) -> MetricInputs:
    plan, scan, replay = evidence.plan, evidence.scan, evidence.replay
    model_plan = plan.model(metric.model)
    profiles = scan.outputs if scan else {}
    origins = evidence.sample.label_origins if evidence.sample else {}
    flattering_weights = evidence.sample.flattering_weights if evidence.sample else {}
    inputs = MetricInputs(
        metric=metric,
        model_plan=model_plan,
        has_threshold=plan.has_threshold_on(metric),
        outputs=outputs,
        model=(evidence.models or {}).get(metric.model, ModelInfo()),
        profile=profiles.get(metric.output_key, OutputProfile()),
        rows_checked=scan.rows if scan else 0,
        saw_all_predictions=evidence.all_predictions is not None,
        crash=replay.crashes.get(metric, "") if replay else "",
        crash_cause=replay.causes.get(metric, CrashCause.UNKNOWN) if replay else CrashCause.UNKNOWN,
        gives_non_finite=replay is not None and metric in replay.not_finite,
        label_origin=origins.get(model_plan.key("label", metric.output), LabelOrigin()),
        label_candidates=(evidence.label_candidates or {}).get(metric.output_key, ()),
        padding=evidence.sample.paddings.get(metric.output_key) if evidence.sample else None,
        flattering_weights=flattering_weights.get(metric.output_key, frozenset()),
    )
    if inputs.diverged_by_luck:  # the metric ran on values that the Evaluator will never get
        return replace(inputs, crash="", crash_cause=CrashCause.UNKNOWN, gives_non_finite=False)
    return inputs
