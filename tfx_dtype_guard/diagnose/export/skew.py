"""Compares the model's own preprocessing, and what it serves, with the TransformGraph."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.profiling.compare import difference
from tfx_dtype_guard.words import names

WHOLE = ("transform_features", "tft_layer")  # by convention these return all that the graph does


def differences(
    function: str, ours: Mapping[str, Any], graph: Mapping[str, Any], labels: set[str], model_inputs: set[str]
) -> Iterator[str]:
    lacking, extra = sorted(set(graph) - set(ours) - labels), sorted(set(ours) - set(graph) - labels)
    shared = sorted(set(ours) & set(graph))
    if lacking and (function in WHOLE or (extra and set(shared) - labels)):
        yield f"it lacks {names(lacking)}"
    else:
        extra = [key for key in extra if key in model_inputs]  # a function may add a weight or a slicing key
    if extra:
        yield f"the graph has no {names(extra)}"
    for key in shared:
        mine, theirs = dense(ours[key]), dense(graph[key])
        if key in labels:  # a function may cast, reshape or one-hot encode its label
            if mine.size != theirs.size or (mine.dtype == object) != (theirs.dtype == object):
                continue
            mine = mine.reshape(theirs.shape).astype(theirs.dtype)
        elif mine.shape in ((*theirs.shape, 1), theirs.shape[:-1]) and mine.size == theirs.size:
            mine = mine.reshape(theirs.shape)
        if found := difference(mine, theirs):
            yield f"`{key}` {found}"


def keras_outputs(keras: Any, features: Mapping[str, Any]) -> list[np.ndarray]:
    outputs = keras({name: features[name] for name in keras.input_names}, training=False)
    return [dense(each) for each in tf.nest.flatten(outputs)]
