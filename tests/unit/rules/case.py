"""The form of a case, and a few setups that many cases start from."""

from dataclasses import dataclass, field

from tests.unit.builder import evidence
from tests.unit.builder.columns import BITS, ESTIMATES, PRICES, SIGMOID
from tests.unit.builder.pieces import SERVING
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.evidence.models import ModelType

BINARY = {"metrics": ["AUC"], "labels": BITS, "predictions": SIGMOID}
REGRESSION = {"metrics": ["MeanSquaredError"], "labels": PRICES, "predictions": ESTIMATES}
STORED = {
    "model": {"path": "", "type": ModelType.STORED, "signatures": {}, "predicts_with": ""},
    "prediction_key": "score",
}
NO_RUN = {"predictions": None, "parts": {"export_run": None}}  # the model accepts no row
CRASH = "InvalidArgumentError: the metric fails to update"


def signatures(**outputs_by_name):
    """The `signatures` of a model that has these beside serving_default."""
    return {SERVING: ("output_0",), **outputs_by_name}


@dataclass(frozen=True)
class Case:
    """Evidence that fires one rule, and the smallest changes to it that leave no finding at all."""

    code: str
    name: str
    bad: dict = field(kw_only=True)  # keywords of the builder
    near_misses: list[dict] = field(kw_only=True, default_factory=list)  # each is laid over `bad`
    severity: str = field(kw_only=True, default="error")
    also: dict[str, str] = field(kw_only=True, default_factory=dict)  # other findings on `bad`: code -> severity
    near_also: tuple[str, ...] = field(kw_only=True, default=())  # other rules that may fire on a near miss

    def __str__(self):
        return f"{self.code}: {self.name}"

    def verdicts(self, **changes):
        return judge(evidence(**self.bad | changes), severities={})
