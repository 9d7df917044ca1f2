"""Cuts a training down to one train step and one eval step. It changes Keras for good, so only the child uses it."""

import functools
import importlib
import importlib.util
import inspect
import os
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import tensorflow as tf
from tfx.proto import trainer_pb2
from tfx.utils import proto_utils

_KERAS_PACKAGES = ("keras", "tf_keras")  # Keras 3 and Keras 2; a module may use either on any stack
_DEFAULT_BATCH_SIZE = 32  # Keras's own

Arguments = dict[str, Any]  # of one call, by name


def cap_properties(properties: Mapping[str, Any]) -> dict[str, Any]:
    """The Trainer's execution properties, with the same splits and one step on each."""
    capped = dict(properties)
    for name, message in (("train_args", trainer_pb2.TrainArgs()), ("eval_args", trainer_pb2.EvalArgs())):
        proto_utils.json_to_proto(properties.get(name) or "{}", message)
        message.num_steps = 1
        capped[name] = proto_utils.proto_to_json(message)
    return capped


def cap_keras(own_folders: tuple[str, ...]) -> None:
    """Many modules ignore `fn_args.train_steps`, or multiply it by a number of epochs.

    `own_folders` are those that the rehearsal throws away.
    """
    for name in filter(importlib.util.find_spec, _KERAS_PACKAGES):
        keras = importlib.import_module(name)
        cap_fit = functools.partial(_cap_fit, keras, own_folders)
        keras.Model.fit = _with_changed_arguments(keras.Model.fit, cap_fit)
        keras.Model.evaluate = _with_changed_arguments(keras.Model.evaluate, _cap_evaluate)


def _with_changed_arguments(method: Callable[..., Any], change: Callable[[Arguments], None]) -> Callable[..., Any]:
    signature = inspect.signature(method)

    @functools.wraps(method)
    def call(*positional: Any, **keywords: Any) -> Any:
        bound = signature.bind(*positional, **keywords)
        bound.apply_defaults()
        change(bound.arguments)
        return method(*bound.args, **bound.kwargs)

    return call


def _cap_fit(keras: ModuleType, own_folders: tuple[str, ...], arguments: Arguments) -> None:
    arguments.update(epochs=arguments["initial_epoch"] + 1, steps_per_epoch=1)
    _keep_batch_size(arguments, data="x", size="batch_size")

    arguments.update(validation_steps=1, validation_freq=1)  # later code may read the validation's results
    if not arguments["batch_size"]:
        _keep_batch_size(arguments, data="validation_data", size="validation_batch_size")

    if not isinstance(arguments["callbacks"], list | tuple):
        return
    # It would resume from the backup of an interrupted training, and then delete that backup.
    backup = keras.callbacks.BackupAndRestore
    arguments["callbacks"] = [callback for callback in arguments["callbacks"] if not isinstance(callback, backup)]
    for callback in arguments["callbacks"]:
        if isinstance(callback, keras.callbacks.ModelCheckpoint):
            _save_at_once(callback, own_folders)


def _save_at_once(checkpoint: Any, own_folders: tuple[str, ...]) -> None:
    """Later code may load a checkpoint that only many steps would write. One in another folder may be worth keeping."""
    path = os.path.normpath(checkpoint.filepath)
    if not any(path.startswith(os.path.normpath(folder) + os.sep) for folder in own_folders):
        return
    checkpoint.save_best_only = False
    checkpoint.period = 1  # Keras 2's number of epochs between two saves
    if checkpoint.save_freq != "epoch":
        checkpoint.save_freq = 1


def _cap_evaluate(arguments: Arguments) -> None:
    arguments.update(steps=1)
    _keep_batch_size(arguments, data="x", size="batch_size")


def _keep_batch_size(arguments: Arguments, data: str, size: str) -> None:
    """Given arrays, one step and no batch size, Keras would make one batch of all the rows."""
    holds_arrays = any(hasattr(leaf, "shape") for leaf in tf.nest.flatten(arguments[data]))
    if holds_arrays and not arguments[size]:
        arguments[size] = _DEFAULT_BATCH_SIZE
