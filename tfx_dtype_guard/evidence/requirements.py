"""What each metric class needs of its labels and predictions."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class MetricRequirements:
    # flatten:  cell by cell, after TFMA has one-hot encoded a class id
    # cells:    cell by cell, in equal shapes
    # ids:      one class id for each vector of scores
    # one-hot:  one vector for each vector of scores
    # class:    a class id or a vector
    # exact:    values of one type, strings too
    # any:      numbers, in shapes that only a run can judge
    # none:     no label
    pairing: Literal["flatten", "cells", "ids", "one-hot", "class", "exact", "any", "none"]
    scores: Literal["any", "probabilities", "thresholded", "ids"] = "any"
    binary: bool = False  # labels from 0 to 1
    curve: bool = False  # needs both classes
    magnitudes: bool = False  # compares the label's size with the prediction's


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
_TABLE = {
    _CURVES: MetricRequirements("flatten", "probabilities", binary=True, curve=True),
    _THRESHOLDED: MetricRequirements("flatten", "thresholded", binary=True),
    "MeanLabel Calibration CalibrationPlot": MetricRequirements("flatten"),
    _ERRORS: MetricRequirements("cells", magnitudes=True),
    "SquaredPearsonCorrelation CosineSimilarity Hinge SquaredHinge": MetricRequirements("cells"),
    "BinaryCrossEntropy BinaryCrossentropy BinaryFocalCrossentropy KLDivergence": MetricRequirements(
        "cells", "probabilities", True
    ),
    "BinaryIoU": MetricRequirements("cells", "thresholded", binary=True),
    "FBetaScore": MetricRequirements("cells", binary=True),
    "Accuracy IoU MeanIoU": MetricRequirements("cells", "ids"),
    "SparseCategoricalAccuracy SparseTopKCategoricalAccuracy": MetricRequirements("ids"),
    "SparseCategoricalCrossentropy": MetricRequirements("ids", "probabilities"),
    "CategoricalAccuracy TopKCategoricalAccuracy CategoricalHinge OneHotIoU OneHotMeanIoU": MetricRequirements(
        "one-hot"
    ),
    "CategoricalCrossEntropy CategoricalCrossentropy CategoricalFocalCrossentropy": MetricRequirements(
        "one-hot", "probabilities", binary=True
    ),
    """MultiClassConfusionMatrixAtThresholds MultiClassConfusionMatrixPlot
    MultiLabelConfusionMatrixPlot""": MetricRequirements("class"),
    "ExactMatch": MetricRequirements("exact"),
    "NDCG MinLabelPosition": MetricRequirements("any"),
    "ExampleCount WeightedExampleCount MeanPrediction QueryStatistics ScoreDistributionPlot": MetricRequirements(
        "none"
    ),
}
REQUIREMENTS = {name: needs for names, needs in _TABLE.items() for name in names.split()}

# Their inputs have formats of their own. Like a user's metric classes, they are checked for crashes only.
CRASHES_ONLY = frozenset(
    """Bleu Rouge Mean Sum MeanTensor MeanMetricWrapper Metric MeanAttributions MeanAbsoluteAttributions
    TotalAttributions TotalAbsoluteAttributions SymmetricFlipRate NegToNegFlipRate NegToPosFlipRate PosToNegFlipRate
    PosToPosFlipRate BooleanFlipRates ModelCosineSimilarity SymmetricPredictionDifference
    ObjectDetectionPrecisionAtRecall ObjectDetectionRecall ObjectDetectionPrecision ObjectDetectionMaxRecall
    ObjectDetectionThresholdAtRecall ObjectDetectionConfusionMatrixPlot COCOAveragePrecision COCOMeanAveragePrecision
    COCOAverageRecall COCOMeanAverageRecall SemanticSegmentationConfusionMatrix SemanticSegmentationTruePositive
    SemanticSegmentationFalsePositive SetMatchPrecision SetMatchRecall""".split()  # noqa: SIM905
)
