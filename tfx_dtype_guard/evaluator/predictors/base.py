"""What every way to predict offers."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from typing import ClassVar

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.shortcut.signature_graph import Signature


@dataclass(frozen=True, kw_only=True)
class PredictionCall:
    """How one model is called for its predictions. `ModelInfo` hands it on to the rules."""

    function: str = ""  # empty where no named function is called
    missing_functions: tuple[str, ...] = ()
    unfed_inputs: tuple[str, ...] = ()  # which get a made-up value, and don't fail


class Predictor(ABC):
    """Adds the predictions of all models to a batch. Several threads call it at once."""

    # It gets bare rows, and also decodes them and picks the labels. Each call is then slow, however few the rows.
    replaces_all_steps: ClassVar[bool] = False
    # Its predictions are features, which Arrow holds, so a metric that writes to them crashes.
    gives_read_only: ClassVar[bool] = False
    # It calls a model, and the labels don't depend on that call. So `max_predictions` can leave it out.
    can_be_spared: ClassVar[bool] = False

    @abstractmethod
    def predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        """Most end in `batch.with_predictions`. Raises RowError where the Evaluator would fail on these rows."""

    @property
    def features(self) -> set[str]:
        """The raw features that it may feed to a model. Others may be left undecoded."""
        return set()

    @property
    def named_features(self) -> set[str]:
        """The features that the config names for it, and that the examples should therefore have."""
        return set()

    @property
    def covers_all_models(self) -> bool:
        return True

    def signatures_for_records(self, features: Collection[str]) -> dict[str, Signature]:
        """By model, the signature that it surely calls on all serialized examples of a batch with these features."""
        return {}

    def describe(self, model: str, features: Collection[str]) -> PredictionCall:
        """How it calls a model, on examples that have these raw features."""
        return PredictionCall()
