"""Why no example has the label that the config names. Each cause has its own rule."""

from enum import Enum, auto

from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.sample import TransformGraphInfo
from tfx_dtype_guard.rules.core.features import known_features
from tfx_dtype_guard.rules.core.label_edits import other_labels
from tfx_dtype_guard.rules.core.metric_inputs import MetricInputs
from tfx_dtype_guard.words import nearest

_MISSPELLING_CUTOFF = 0.85  # stricter than for other typos, since `species_xf` is also spelled much like `species`


class LostLabel(Enum):
    """Where the label went."""

    OUTSIDE_SCHEMA = auto()  # the examples have it, and the Evaluator doesn't decode it
    FUNCTION_NOT_CALLED = auto()  # a function of the model returns it, and the config doesn't name that
    NOT_EXPORTED = auto()  # Transform makes it, and the model's preprocessing was saved without it
    DROPPED = auto()  # the examples have values for it, so a custom extractor lost it
    NOWHERE = auto()


def why_label_is_lost(
    inputs: MetricInputs, examples: ExamplesInfo, transform_graph: TransformGraphInfo | None
) -> LostLabel | None:
    """None if some example has the label, or if another fault comes first."""
    if not _is_lost(inputs):
        return None
    if inputs.label_key in examples.outside_schema:
        return LostLabel.OUTSIDE_SCHEMA
    if functions := uncalled_label_functions(inputs):
        if _covers_called_functions(inputs, functions[0]):
            return LostLabel.NOT_EXPORTED
        return LostLabel.FUNCTION_NOT_CALLED
    if _is_made_by_transform(inputs, examples, transform_graph):
        return LostLabel.NOT_EXPORTED
    raw_features = [label.key for label in inputs.label_candidates if label.profile and not label.function]
    return LostLabel.DROPPED if inputs.label_key in raw_features else LostLabel.NOWHERE


def uncalled_label_functions(inputs: MetricInputs) -> list[str]:
    """The signatures and layers that return the label, and that the config doesn't call."""
    key, model = inputs.label_key, inputs.model
    signatures = model.signatures_returning(key)
    layers = [label.function for label in other_labels(inputs) if label.key == key and label.function in model.layers]
    called = {model.predicts_with, *inputs.model_plan.functions}
    return [name for name in signatures + layers if name not in called]


def _is_lost(inputs: MetricInputs) -> bool:
    if inputs.model.load_error or inputs.model.missing_functions or inputs.lookup.fault:
        return False
    return bool(inputs.label_key) and inputs.label.is_always_missing


def _covers_called_functions(inputs: MetricInputs, function: str) -> bool:
    """Whether it returns all that the called functions do. They are then the same preprocessing, less the label."""
    transformed = set(inputs.model.transformed)
    return bool(transformed) and transformed.issubset(inputs.model.signatures.get(function, ()))


def _is_made_by_transform(
    inputs: MetricInputs, examples: ExamplesInfo, transform_graph: TransformGraphInfo | None
) -> bool:
    key = inputs.label_key
    if transform_graph and transform_graph.outputs:
        return key in transform_graph.outputs

    # With no graph to ask, the name must tell: a raw feature's, with a prefix or a suffix.
    if not inputs.model_plan.functions:
        return False
    if nearest(key, known_features(inputs, examples), _MISSPELLING_CUTOFF):
        return False
    return any(key.startswith(raw) or key.endswith(raw) for raw in examples.features)
