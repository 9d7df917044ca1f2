"""What the rule cases' models would be before training.

- A model with weights gets random ones.
- Most have none: they return the features `p`, `s`, `a` and `b`, which hold what a trained network would predict. Those
  features get the output of a random network instead, with the last activation that the trained values show.

A baseline reads the same features, so it keeps them as they were under other names.
"""

import shutil
from pathlib import Path

import numpy as np
import tensorflow as tf
import tf_keras

from tests.support.data import COLUMNS
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.inputs import check_arguments
from tfx_dtype_guard.api import check_options
from tfx_dtype_guard.options import Options

_PREDICTED = ("p", "s", "a", "b")
_HIDDEN_UNITS = 16


def check_untrained(**arguments):
    """Checks the model as it is, and as a rehearsal's."""
    return check_options(Options(**arguments), untrained=True)


def untrained_arguments(inputs, seed):
    """The arguments of `check` for a case's inputs, before training. Stored predictions have no training."""
    dice = np.random.default_rng(seed)
    model = check_arguments(**inputs | {"examples": ""})["model"]
    if model is None:
        return check_arguments(**inputs)
    if _has_weights(model):
        return check_arguments(**inputs | {"model": _with_random_weights(model, dice)})

    columns = COLUMNS | inputs.get("data", {})
    data = columns | {name: _through_random_network(columns[name], dice) for name in _PREDICTED if name in columns}
    if "baseline_model" in inputs:
        baseline = export(serving_default=parsing(lambda old: {"outputs": old}, old=([3], tf.float32)))
        return check_arguments(**inputs | {"data": data | {"old": columns["p"]}, "baseline_model": baseline})
    return check_arguments(**inputs | {"data": data})


def _checkpoint(model):
    return str(Path(model) / "Format-Serving" / "variables" / "variables")


def _is_weight(name):
    return "/kernel/" in name or "/embeddings/" in name or name.startswith("variables/")


def _has_weights(model):
    path = _checkpoint(model)
    return Path(f"{path}.index").exists() and any(_is_weight(name) for name, _ in tf.train.list_variables(path))


def _with_random_weights(model, dice):
    """A copy of the export, whose graph is the same."""
    reader = tf.train.load_checkpoint(_checkpoint(model))
    values = {name: reader.get_tensor(name) for name in reader.get_variable_to_shape_map()}
    values |= {name: _glorot(*value.shape, dice) for name, value in values.items() if np.ndim(value) == 2}
    copy = shutil.copytree(model, new_folder() / "model")
    tensors = [tf.constant(value) for value in values.values()]
    tf.raw_ops.SaveV2(
        prefix=_checkpoint(copy), tensor_names=list(values), shape_and_slices=[""] * len(values), tensors=tensors
    )
    return str(copy)


def _glorot(inputs, outputs, dice):
    """Keras's default for a layer's kernel."""
    return tf_keras.initializers.GlorotUniform(int(dice.integers(1, 2**31)))((inputs, outputs)).numpy()


def _through_random_network(column, dice):
    """A row that lacks the feature, or has too few values, stays as it is. A NaN stays NaN, as in any network."""
    width = max(np.size(row) for row in column)
    sound = [position for position, row in enumerate(column) if row is not None and np.size(row) == width]
    trained = np.array([np.ravel(column[position]) for position in sound], float)
    scaled = (trained - np.nanmean(trained, axis=0)) / (np.nanstd(trained, axis=0) + 1e-6)
    logits = np.maximum(scaled @ _glorot(width, _HIDDEN_UNITS, dice), 0) @ _glorot(_HIDDEN_UNITS, width, dice)
    rows = list(column)
    for position, row in zip(sound, _last_activation(trained, logits), strict=True):
        rows[position] = row.tolist()
    return rows


def _last_activation(trained, logits):
    values = trained[np.isfinite(trained).all(axis=1)]
    if values.shape[1] % 3 == 0 and np.allclose(values.reshape(-1, 3).sum(axis=1), 1):  # perhaps one for each step
        return tf.nn.softmax(logits.reshape(-1, 3)).numpy().reshape(logits.shape)
    if values.shape[1] > 1 and np.allclose(values.sum(axis=1), 1):
        return tf.nn.softmax(logits).numpy()
    if np.allclose(np.exp(np.minimum(values, 1)).sum(axis=1), 1):
        return tf.nn.log_softmax(logits).numpy()
    if np.isin(values, (0, 1)).all():
        return (logits > 0).astype(float)
    if values.min() >= 0 and values.max() <= 1:
        return tf.sigmoid(logits).numpy()
    return logits
