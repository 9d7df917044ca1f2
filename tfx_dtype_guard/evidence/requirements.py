"""What each metric class requires of its labels and predictions."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from types import MappingProxyType
from typing import Any


class Pairing(Enum):
    """How a metric lays a row's label beside its prediction."""

    FLATTENED = auto()  # cell by cell, after TFMA has one-hot encoded a class id
    CELLS = auto()  # cell by cell, in equal shapes
    CLASS_ID = auto()  # one class id for each vector of scores
    ONE_HOT = auto()  # one vector for each vector of scores
    CLASS_ID_OR_VECTOR = auto()
    EXACT = auto()  # values of one type, strings too
    ANY_SHAPE = auto()  # numbers, in shapes that only a run can judge
    NO_LABEL = auto()


class Scores(Enum):
    """What a metric takes a prediction's values for."""

    ANY = auto()
    PROBABILITIES = auto()
    THRESHOLDED = auto()  # cut at thresholds that are meant for probabilities
    CLASS_IDS = auto()


@dataclass(frozen=True)
class MetricRequirements:
    """What a metric must be given, for its number to mean what its name says."""

    pairing: Pairing
    scores: Scores = Scores.ANY
    binary_labels: bool = False  # from 0 to 1
    both_classes: bool = False  # it draws a curve, which takes positives and negatives
    same_scale: bool = False  # it compares the label's size with the prediction's


_CURVES = """AUC AUCPrecisionRecall SensitivityAtSpecificity SpecificityAtSensitivity PrecisionAtRecall
    RecallAtPrecision RecallAtFalsePositiveRate ThresholdAtRecall CoefficientOfDiscrimination
    RelativeCoefficientOfDiscrimination"""
_THRESHOLDED = """TruePositives TP TrueNegatives TN FalsePositives FP FalseNegatives FN BinaryAccuracy Precision PPV
    Recall TPR Specificity TNR FallOut FPR MissRate FNR NegativePredictiveValue NPV FalseDiscoveryRate
    FalseOmissionRate Prevalence PrevalenceThreshold ThreatScore BalancedAccuracy F1Score
    MatthewsCorrelationCoefficient FowlkesMallowsIndex Informedness Markedness PositiveLikelihoodRatio
    NegativeLikelihoodRatio DiagnosticOddsRatio PredictedPositiveRate FalsePositiveFeatureSampler
    FalseNegativeFeatureSampler ConfusionMatrixAtThresholds ConfusionMatrixPlot MaxRecall"""
_ERRORS = """MeanAbsoluteError MeanAbsolutePercentageError MeanSquaredError MeanSquaredLogarithmicError
    RootMeanSquaredError MeanRelativeError LogCoshError LogCosh Huber R2Score Poisson"""
_BINARY_ENTROPIES = "BinaryCrossEntropy BinaryCrossentropy BinaryFocalCrossentropy KLDivergence"
_CATEGORICAL_ENTROPIES = "CategoricalCrossEntropy CategoricalCrossentropy CategoricalFocalCrossentropy"
_CATEGORICAL = "CategoricalAccuracy TopKCategoricalAccuracy CategoricalHinge OneHotIoU OneHotMeanIoU"
_MATRICES = "MultiClassConfusionMatrixAtThresholds MultiClassConfusionMatrixPlot MultiLabelConfusionMatrixPlot"
_UNLABELLED = "ExampleCount WeightedExampleCount MeanPrediction QueryStatistics ScoreDistributionPlot"

_FAMILIES = {
    _CURVES: MetricRequirements(Pairing.FLATTENED, Scores.PROBABILITIES, binary_labels=True, both_classes=True),
    _THRESHOLDED: MetricRequirements(Pairing.FLATTENED, Scores.THRESHOLDED, binary_labels=True),
    "MeanLabel Calibration CalibrationPlot": MetricRequirements(Pairing.FLATTENED),
    _ERRORS: MetricRequirements(Pairing.CELLS, same_scale=True),
    "SquaredPearsonCorrelation CosineSimilarity Hinge SquaredHinge": MetricRequirements(Pairing.CELLS),
    _BINARY_ENTROPIES: MetricRequirements(Pairing.CELLS, Scores.PROBABILITIES, binary_labels=True),
    "BinaryIoU": MetricRequirements(Pairing.CELLS, Scores.THRESHOLDED, binary_labels=True),
    "FBetaScore": MetricRequirements(Pairing.CELLS, binary_labels=True),
    "Accuracy IoU MeanIoU": MetricRequirements(Pairing.CELLS, Scores.CLASS_IDS),
    "SparseCategoricalAccuracy SparseTopKCategoricalAccuracy": MetricRequirements(Pairing.CLASS_ID),
    "SparseCategoricalCrossentropy": MetricRequirements(Pairing.CLASS_ID, Scores.PROBABILITIES),
    _CATEGORICAL: MetricRequirements(Pairing.ONE_HOT),
    _CATEGORICAL_ENTROPIES: MetricRequirements(Pairing.ONE_HOT, Scores.PROBABILITIES, binary_labels=True),
    _MATRICES: MetricRequirements(Pairing.CLASS_ID_OR_VECTOR),
    "ExactMatch": MetricRequirements(Pairing.EXACT),
    "NDCG MinLabelPosition": MetricRequirements(Pairing.ANY_SHAPE),
    _UNLABELLED: MetricRequirements(Pairing.NO_LABEL),
}
REQUIREMENTS = MappingProxyType(
    {class_name: requirements for family, requirements in _FAMILIES.items() for class_name in family.split()}
)

# Their inputs have formats of their own. Like a user's metric classes, they are checked for crashes only.
_OWN_FORMATS = """Bleu Rouge Mean Sum MeanTensor MeanMetricWrapper Metric MeanAttributions MeanAbsoluteAttributions
    TotalAttributions TotalAbsoluteAttributions SymmetricFlipRate NegToNegFlipRate NegToPosFlipRate PosToNegFlipRate
    PosToPosFlipRate BooleanFlipRates ModelCosineSimilarity SymmetricPredictionDifference
    ObjectDetectionPrecisionAtRecall ObjectDetectionRecall ObjectDetectionPrecision ObjectDetectionMaxRecall
    ObjectDetectionThresholdAtRecall ObjectDetectionConfusionMatrixPlot COCOAveragePrecision COCOMeanAveragePrecision
    COCOAverageRecall COCOMeanAverageRecall SemanticSegmentationConfusionMatrix SemanticSegmentationTruePositive
    SemanticSegmentationFalsePositive SetMatchPrecision SetMatchRecall"""
CRASHES_ONLY = frozenset(_OWN_FORMATS.split())


def requirements_of(class_name: str, settings: Mapping[str, Any]) -> MetricRequirements | None:
    """For a class of TFMA or Keras with these settings. None if only a run can tell."""
    if class_name in ("IoU", "MeanIoU") and not settings.get("sparse_y_pred", True):
        return MetricRequirements(Pairing.CLASS_ID if settings.get("sparse_y_true", True) else Pairing.ONE_HOT)
    if settings.get("preprocessors") or settings.get("axis", -1) != -1:
        return None
    return REQUIREMENTS.get(class_name)
