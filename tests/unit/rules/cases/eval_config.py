"""The config."""

from tests.unit.builder.pieces import FIRST_METRIC
from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.plan import ConfigFault, ConfigFaultKind, InputFault


def refused(kind, detail, **fields):
    """Keywords for a config of which TFMA refuses one metric."""
    fault = ConfigFault(kind, detail, FIRST_METRIC, **fields)
    return {"plan": {"faults": (fault,), "known_metrics": ("AUC", "SparseCategoricalAccuracy")}}


REJECTION = ConfigFault(ConfigFaultKind.REJECTED, "only one of label_key or label_keys should be used at a time")
EMPTY_CHANNEL = InputFault("schema", "its channel resolves to nothing", "give it a channel that has an artifact")
LETTERS = {"functions": tuple("tft_layer")}

CASES = [
    Case(
        "config-rejected",
        "two kinds of label key, which hide the lack of a threshold",
        bad={
            "plan": {"faults": (REJECTION,), "models": (), "metrics": (), "expects_blessing": True},
            "config_only": True,
        },
        near_misses=[{"plan": {}}],
    ),
    Case(
        "unusable-input",
        "an empty channel",
        bad={"plan": {"input_faults": (EMPTY_CHANNEL,), "models": (), "metrics": ()}, "config_only": True},
        near_misses=[{"plan": {}}],
    ),
    Case(
        "split-function-name",
        "seen before training",
        bad={"spec": LETTERS, "config_only": True},
        near_misses=[
            {"spec": {"functions": ("tft_layer",)}},
            {"spec": {"functions": ("a", "b")}},
            {"spec": {"functions": ("a", "b", "cd")}},
        ],
    ),
    Case(
        "split-function-name",
        "the model has no such functions",
        bad={"spec": LETTERS, "model": {"missing_functions": tuple("tft_layer")}},
        near_misses=[{"model": {}}],
    ),
    Case(
        "unknown-metric",
        "a misspelled class",
        bad=refused(ConfigFaultKind.UNKNOWN_METRIC, "Unknown metric function", class_name="SparseCategoricalAcuracy"),
        near_misses=[{"plan": {}}],
    ),
    Case(
        "unknown-metric",
        "a user's class without its module",
        bad=refused(ConfigFaultKind.UNKNOWN_METRIC, "Unknown metric function", class_name="FirstScore"),
    ),
    Case(
        "unknown-metric",
        "a module that is not installed",
        bad=refused(ConfigFaultKind.UNKNOWN_METRIC, "No module named 'ours'", class_name="AUC", module="ours"),
    ),
    Case(
        "bad-metric-config",
        "Keras's argument for TFMA's class",
        bad=refused(ConfigFaultKind.BAD_METRIC, "unexpected keyword argument 'from_logits'", class_name="AUC"),
        near_misses=[{"plan": {}}],
    ),
]
