"""Describes an exception of the Trainer's code by its traceback, without the data that its text may quote."""

import ast
import contextlib
import linecache
import traceback
from collections.abc import Iterator, Mapping, Sequence
from types import FrameType

import numpy as np
import tensorflow as tf
from tensorflow_metadata.proto.v0.schema_pb2 import Schema
from tfx.types import Artifact

from tfx_dtype_guard import files, protos
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.trainer import TrainerCrash
from tfx_dtype_guard.redact import without_data
from tfx_dtype_guard.redact.reading import find_root_cause
from tfx_dtype_guard.trouble import causes, find_storage_error

_MAX_FRAMES = 30  # the innermost ones; a RecursionError has a thousand

# Their frames say nothing about the user's code.
_LIBRARIES = (
    *("tensorflow.", "keras.", "tf_keras.", "tfx.components.", "tfx.utils.", "tfx_dtype_guard."),
    *("importlib.", "_frozen_importlib", "inspect.", "contextlib.", "__main__."),
)
_EXPORTERS = ("tensorflow.python.saved_model.", "keras.src.export.", "keras.src.saving.", "tf_keras.src.saving.")
_CONVERTED_FILE = "__autograph_generated_file"  # TensorFlow's rewriting of a function that it traces

# Python words these itself, from names in the source.
_ABOUT_SOURCE = (ImportError, NameError, SyntaxError)
# The same code and inputs may work once the machine has the package, the file or the memory.
_ABOUT_MACHINE = (ImportError, OSError, MemoryError, tf.errors.NotFoundError)

# Where each kind of input names its features.
_SCHEMA_FOLDERS = {"schema": ("",), "transform_graph": ("metadata", "transformed_metadata")}


def keep_whole_tracebacks() -> None:
    """An error keeps the wording of the frames that it came through, and TensorFlow and Keras would drop theirs."""
    import keras

    tf.debugging.disable_traceback_filtering()
    keras.config.disable_traceback_filtering()


def describe_crash(error: BaseException, inputs: Mapping[str, Sequence[Artifact]]) -> TrainerCrash:
    cause = find_root_cause(error)
    if isinstance(cause, _ABOUT_SOURCE):
        text = f"{type(cause).__name__}: {cause}"
    else:
        text = without_data(error, known={*_list_source_words(error), *_list_feature_names(inputs)})
    lines = _write_traceback(error, cause)
    lacks_device_memory = isinstance(cause, tf.errors.ResourceExhaustedError)
    depends_on_machine = isinstance(cause, _ABOUT_MACHINE) or _lacks_variable(cause) or bool(find_storage_error(error))
    has_other_cause = lacks_device_memory or depends_on_machine or _is_in_export(error)
    return TrainerCrash(
        error=text,
        traceback=lines,
        lacks_device_memory=lacks_device_memory,
        depends_on_machine=depends_on_machine,
        may_need_steps=bool(lines) and not has_other_cause,
    )


def _lacks_variable(error: BaseException) -> bool:
    """Whether `os.environ[...]` raised it."""
    return isinstance(error, KeyError) and _list_modules(error)[-1:] == ["os"]


def _is_in_export(error: BaseException) -> bool:
    return any(module.startswith(_EXPORTERS) for module in _list_modules(error))


def _list_modules(error: BaseException) -> list[str]:
    """Those that it came through, outermost first."""
    return [str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_tb(error.__traceback__)]


def _write_traceback(error: BaseException, cause: BaseException) -> tuple[str, ...]:
    """The frames of the user's code, outermost first."""
    places = [place for link in dict.fromkeys([error, cause]) for place in _list_places(link)]
    lines = []
    for file, number, function in list(dict.fromkeys(places))[-_MAX_FRAMES:]:
        lines.append(f'File "{file}", line {number}, in {function}')
        lines.append(f"  {linecache.getline(file, number).strip()}")
    return tuple(lines)


def _list_places(error: BaseException) -> Iterator[tuple[str, int, str]]:
    for frame, number in traceback.walk_tb(error.__traceback__):
        if _is_users(frame) and _CONVERTED_FILE not in frame.f_code.co_filename:
            yield frame.f_code.co_filename, number, frame.f_code.co_name

    # For an error in a traced function, TensorFlow knows the lines as they were written.
    metadata = getattr(error, "ag_error_metadata", None)
    for frame in reversed(metadata.translated_stack if metadata else ()):
        if frame.is_converted:
            yield frame.filename, frame.lineno, frame.function_name


def _is_users(frame: FrameType) -> bool:
    return not f"{frame.f_globals.get('__name__')}.".startswith(_LIBRARIES)


def _list_source_words(error: BaseException) -> Iterator[str]:
    """The names, types and sizes that the failing code works with, and the strings in the user's files."""
    frames = [frame for link in causes(error) for frame, _ in traceback.walk_tb(link.__traceback__)]
    for frame in frames:
        yield from (*frame.f_code.co_names, *frame.f_code.co_varnames, frame.f_code.co_name)
        for value in frame.f_locals.values():
            yield type(value).__name__
            if isinstance(value, np.ndarray) or (isinstance(value, tf.Tensor) and value.shape.rank):
                yield from map(str, value.shape)

    user_files = {frame.f_code.co_filename for frame in frames if _is_users(frame)}
    for file in (file for file in user_files if file.endswith(".py")):
        for node in ast.walk(ast.parse("".join(linecache.getlines(file)))):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def _list_feature_names(inputs: Mapping[str, Sequence[Artifact]]) -> Iterator[str]:
    for key, folders in _SCHEMA_FOLDERS.items():
        for path in (files.join(artifact.uri, folder) for artifact in inputs.get(key, ()) for folder in folders):
            with contextlib.suppress(UsageError):  # the crash may be about this very file
                schema = protos.load(files.join(path, "schema.pbtxt"), Schema, key)
                yield from (feature.name for feature in schema.feature)
