"""The values that each metric class can take, and which of them are better."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from types import MappingProxyType


class Direction(Enum):
    """Which way is better. The names are TFMA's, and each value is the sign of an improvement."""

    HIGHER_IS_BETTER = 1
    LOWER_IS_BETTER = -1


@dataclass(frozen=True)
class Scale:
    """The range of a metric that gets sound inputs. It holds for each class, for a top k, and for their averages."""

    low: float = -math.inf
    high: float = math.inf
    direction: Direction | None = None  # None: it describes the data, as a count of examples does, or is unknown
    is_count: bool = False

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high

    @property
    def width(self) -> float:
        return self.high - self.low

    def of_differences(self) -> "Scale":
        """That of one value minus another, where nothing says which should be the greater."""
        return Scale(-self.width, self.width)


UNKNOWN_SCALE = Scale()

_HIGHER = Direction.HIGHER_IS_BETTER
_LOWER = Direction.LOWER_IS_BETTER

_SHARES_RIGHT = """AUC AUCPrecisionRecall SensitivityAtSpecificity SpecificityAtSensitivity PrecisionAtRecall
    RecallAtPrecision RecallAtFalsePositiveRate MaxRecall BinaryAccuracy Precision PPV Recall TPR Specificity TNR
    NegativePredictiveValue NPV ThreatScore BalancedAccuracy F1Score FBetaScore FowlkesMallowsIndex Accuracy
    CategoricalAccuracy TopKCategoricalAccuracy SparseCategoricalAccuracy SparseTopKCategoricalAccuracy IoU MeanIoU
    BinaryIoU OneHotIoU OneHotMeanIoU ExactMatch NDCG SquaredPearsonCorrelation SetMatchPrecision SetMatchRecall
    ObjectDetectionPrecisionAtRecall ObjectDetectionRecall ObjectDetectionPrecision ObjectDetectionMaxRecall
    COCOAveragePrecision COCOMeanAveragePrecision COCOAverageRecall COCOMeanAverageRecall"""
_SHARES_WRONG = "FallOut FPR MissRate FNR FalseDiscoveryRate FalseOmissionRate PrevalenceThreshold"
_CORRELATIONS = "MatthewsCorrelationCoefficient Informedness Markedness CoefficientOfDiscrimination CosineSimilarity"
_COUNTS_RIGHT = "TruePositives TP TrueNegatives TN SemanticSegmentationTruePositive"
_COUNTS_WRONG = "FalsePositives FP FalseNegatives FN SemanticSegmentationFalsePositive"
_ODDS = "PositiveLikelihoodRatio DiagnosticOddsRatio RelativeCoefficientOfDiscrimination"
_ERRORS = """MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredError MeanSquaredLogarithmicError
    RootMeanSquaredError MeanRelativeError LogCoshError LogCosh Huber Hinge SquaredHinge CategoricalHinge
    BinaryCrossentropy BinaryFocalCrossentropy CategoricalCrossentropy CategoricalFocalCrossentropy
    SparseCategoricalCrossentropy NegativeLikelihoodRatio"""

_FAMILIES = {
    _SHARES_RIGHT: Scale(0, 1, _HIGHER),
    _SHARES_WRONG: Scale(0, 1, _LOWER),
    "Prevalence PredictedPositiveRate ThresholdAtRecall": Scale(0, 1),
    _CORRELATIONS: Scale(-1, 1, _HIGHER),
    _COUNTS_RIGHT: Scale(0, math.inf, _HIGHER, is_count=True),
    _COUNTS_WRONG: Scale(0, math.inf, _LOWER, is_count=True),
    "ExampleCount WeightedExampleCount": Scale(0, math.inf, is_count=True),
    _ODDS: Scale(0, math.inf, _HIGHER),
    _ERRORS: Scale(0, math.inf, _LOWER),
    "Poisson KLDivergence": Scale(direction=_LOWER),  # Keras's formulas can give less than 0
    "R2Score": Scale(-math.inf, 1, _HIGHER),
    "MinLabelPosition": Scale(1, math.inf, _LOWER),
    # The short names that Keras's `compile` takes.
    "acc": Scale(0, 1, _HIGHER),
    "mae mape mse msle bce ce crossentropy": Scale(0, math.inf, _LOWER),
}
_SCALES = MappingProxyType({name.lower(): scale for family, scale in _FAMILIES.items() for name in family.split()})


def scale_of(name: str) -> Scale:
    """For a class of TFMA or Keras, or for its name in snake case."""
    return _SCALES.get(name.replace("_", "").lower(), UNKNOWN_SCALE)


def as_loss(scale: Scale) -> Scale:
    """Training lowers a loss, whoever wrote it. As a loss, Keras's CosineSimilarity has the opposite sign."""
    return replace(scale, direction=_LOWER)
