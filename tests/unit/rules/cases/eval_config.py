"""The config."""

from tests.unit.builder.pieces import FIRST_METRIC
from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.plan import ConfigFault, ConfigFaultKind, InputFault, Letters


def refused(kind, detail, **fields):
    """Keywords for a config of which TFMA refuses one metric."""
    fault = ConfigFault(kind, detail, FIRST_METRIC, **fields)
    return {"plan": {"faults": (fault,), "known_metrics": ("AUC", "SparseCategoricalAccuracy")}}


REJECTION = ConfigFault(ConfigFaultKind.REJECTED, "only one of label_key or label_keys should be used at a time")
EMPTY_CHANNEL = InputFault("schema", "its channel resolves to nothing", "give it a channel that has an artifact")
DROPPED = InputFault("baseline_model", "no model spec is the baseline's", "add one with `is_baseline`")
SLICE_KEYS = ("slicing_specs", 0, "feature_keys")
OUTPUT_NAMES = ("metrics_specs", 0, "output_names")


def letters(path, word):
    return {"plan": {"letters": (Letters(path, tuple(word)),)}}


def functions(word):
    return letters(("model_specs", 0, "preprocessing_function_names"), word) | {"spec": {"functions": tuple(word)}}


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
        bad=functions("tft_layer") | {"config_only": True},
        near_misses=[functions("fg"), functions("abc")],
    ),
    Case(
        "split-function-name",
        "the model has no such functions",
        bad=functions("tft_layer") | {"model": {"missing_functions": tuple("tft_layer")}},
        near_misses=[{"model": {}}],
    ),
    Case(
        "split-string",
        "a slicing key, seen before training",
        bad=letters(SLICE_KEYS, "region") | {"config_only": True},
        near_misses=[letters(SLICE_KEYS, word) for word in ("xy", "xyz", "rgb", "abcd", "012")],
    ),
    Case(
        "split-string",
        "a few letters that could be names, seen before training",
        bad=letters(SLICE_KEYS, "rgba") | {"config_only": True},
        severity="warning",
    ),
    Case(
        "split-string",
        "a short slicing key, which the examples have",
        bad=letters(SLICE_KEYS, "os") | {"examples": {"features": frozenset({"os", "label"})}},
        near_misses=[{"examples": {"features": frozenset({"o", "s", "os", "label"})}}],
    ),
    Case(
        "split-string",
        "an output's name",
        bad=letters(OUTPUT_NAMES, "price") | {"config_only": True},
        near_misses=[{"label_key": dict.fromkeys([*"price", ""], "label")}],
    ),
    Case(
        "split-string",
        "an output that is to be left out",
        bad=letters(("options", "disabled_outputs", "values"), "plots") | {"config_only": True},
    ),
    Case(
        "argument-ignored",
        "a baseline that no spec is for",
        bad={"plan": {"ignored_arguments": (DROPPED,)}, "config_only": True},
        severity="warning",
        near_misses=[{"plan": {}}],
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
