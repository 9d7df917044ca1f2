"""The features that a key of the config can name."""

from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.words import did_you_mean, names

_MAX_LISTED = 12  # all the features of a small data set, and still one line of help


def known_features(inputs: MetricInputs, examples: ExamplesInfo) -> set[str]:
    """The raw features, and those that the preprocessing functions return."""
    return {*examples.features, *inputs.model.transformed}


def unknown_key_help(key: str, features: set[str]) -> str:
    """Offers the nearest of the other features, or else lists them."""
    others = sorted(features - {key})
    return did_you_mean(key, others, f"name one of {names(others, _MAX_LISTED)}")
