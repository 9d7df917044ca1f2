"""One batch on its way through the Evaluator's steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tensorflow_model_analysis import constants

from tfx_dtype_guard.evidence.features import FeatureCounts
from tfx_dtype_guard.examples.parse import ParsedFeatures
from tfx_dtype_guard.examples.rows import Rows

ByModel = Mapping[str, Mapping[str, Any]]  # by the model's name, then by transformed feature


@dataclass(frozen=True)
class ExtractedBatch:
    """Rows, with what TFMA's extractors would have made of them so far."""

    rows: Rows
    extracts: Mapping[str, Any] = field(default_factory=dict)  # under TFMA's keys, in TFMA's types
    origins: ByModel = field(default_factory=dict)  # the name of the function that made each transformed feature
    unpadded: ByModel = field(default_factory=dict)  # the sparse or ragged tensors that the extracts hold as dense
    feature_counts: FeatureCounts = field(default_factory=FeatureCounts)  # which decoding gives for free
    parsed: ParsedFeatures | None = None  # where the signatures may take these, and not parse the rows again
    output_bytes: int = 0  # what the model's functions returned, which bounds the size of a batch
    tensors: ByModel = field(default_factory=dict)  # all that the preprocessing returned, where the scan asks for it
    model_seconds: float = 0  # that the predictions took

    @property
    def features(self) -> Mapping[str, Any]:
        return self.extracts.get(constants.FEATURES_KEY) or {}

    def transformed(self, model: str) -> Mapping[str, Any]:
        """TFMA files them under the model's name only where both models have a preprocessing function."""
        transformed = self.extracts.get(constants.TRANSFORMED_FEATURES_KEY) or {}
        return transformed.get(model, transformed)

    def predictions(self, model: str) -> Any:
        """An array, or one for each of several outputs."""
        predictions = self.extracts[constants.PREDICTIONS_KEY]
        return predictions[model] if model else predictions

    def with_extract(self, key: str, value: Any, output_bytes: int = 0) -> "ExtractedBatch":
        return replace(self, extracts={**self.extracts, key: value}, output_bytes=self.output_bytes + output_bytes)

    def with_predictions(self, outputs_by_model: Mapping[str, Mapping[str, np.ndarray]]) -> "ExtractedBatch":
        """Files them as TFMA does, which drops the name of an only output, and of an only model."""
        by_model = {
            model: outputs if len(outputs) > 1 else next(iter(outputs.values()))
            for model, outputs in outputs_by_model.items()
        }
        size = sum(array.nbytes for outputs in outputs_by_model.values() for array in outputs.values())
        return self.with_extract(constants.PREDICTIONS_KEY, by_model.get("", by_model), size)
