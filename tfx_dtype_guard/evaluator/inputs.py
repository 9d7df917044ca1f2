"""How the Evaluator matches a function's inputs with features: by name, with or without Keras's suffix."""

from collections.abc import Collection, Mapping
from typing import Any

import tensorflow as tf
from tensorflow_model_analysis.utils import model_util

InputSpecs = Mapping[str, tf.TypeSpec]  # by the input's name

_KERAS_SUFFIX = "_input"


def feature_names(specs: InputSpecs) -> set[str]:
    """Every name that a feature may have to feed one of the inputs."""
    return {*specs, *(name.removesuffix(_KERAS_SUFFIX) for name in specs)}


def feature_for(input_name: str, features: Mapping[str, Any]) -> Any:
    return features.get(input_name, features.get(input_name.removesuffix(_KERAS_SUFFIX)))


def unfed_inputs(specs: InputSpecs, features: Collection[str]) -> list[str]:
    return [name for name in specs if model_util.find_input_name_in_features(features, name) is None]
