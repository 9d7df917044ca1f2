"""Makes of the paths that `rehearse` gets the artifacts and properties that a pipeline would give the Trainer."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import text_format
from tensorflow_metadata.proto.v0.schema_pb2 import Schema
from tfx.types import Artifact, artifact_utils, standard_artifacts
from tfx.utils import json_utils

from tfx_dtype_guard import files, protos
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.models import SERVING_FOLDER
from tfx_dtype_guard.examples.locate import SPLIT_PREFIX, list_sources, locate_examples
from tfx_dtype_guard.options import Options, PathLike
from tfx_dtype_guard.prepare import locate_model, locate_transform_graph, parse_payload_format
from tfx_dtype_guard.rehearsal.job import TrainerJob, can_import_elsewhere
from tfx_dtype_guard.rehearsal.options import TrainerOptions

_SPLITS = ("train", "eval")  # as in the Trainer
_MANY_STEPS = json.dumps({"num_steps": 10_000})  # for code that crashes on one step; the real number is not known
_PAYLOAD_FORMATS = {
    "example": "FORMAT_TF_EXAMPLE",
    "sequence_example": "FORMAT_TF_SEQUENCE_EXAMPLE",
    "parquet": "FORMAT_PARQUET",
}


def make_job(trainer: TrainerOptions, check: Options, folder: Path) -> TrainerJob:
    """Raises UsageError on a wrong call. What doesn't have an artifact's layout gets one in `folder`."""
    if bool(trainer.trainer_module) == bool(trainer.run_fn):
        raise UsageError("give either trainer_module or run_fn")
    module_file = files.existing(trainer.trainer_module, "trainer_module") if trainer.trainer_module else None
    if module_file and files.is_dir(module_file):
        raise UsageError(f"trainer_module: expected a Python file, but {module_file} is a folder")
    if trainer.run_fn and not can_import_elsewhere(trainer.run_fn):
        raise UsageError(f"run_fn: expected a name that another process can import, not {trainer.run_fn!r}")

    inputs = {
        "examples": _make_examples(trainer, check, folder / "examples"),
        "transform_graph": _wrap(standard_artifacts.TransformGraph, locate_transform_graph(check.transform_graph)),
        "schema": _wrap(standard_artifacts.Schema, _write_schema(trainer, check, folder / "schema")),
        "base_model": _wrap(standard_artifacts.Model, _link_model(trainer.base_model, folder / "base_model")),
        "hyperparameters": _wrap(
            standard_artifacts.HyperParameters, _write_hyperparameters(trainer.hyperparameters, folder / "tuning")
        ),
    }
    return TrainerJob(
        inputs=artifact_utils.jsonify_artifact_dict(inputs),
        properties={
            "module_file": module_file,
            "run_fn": trainer.run_fn,
            "custom_config": _encode_dict("custom_config", trainer.custom_config),
            "train_args": _MANY_STEPS,
            "eval_args": _MANY_STEPS,
        },
        model=str(folder / "model"),
        model_run=str(folder / "model_run"),
        module_folder=module_file and os.path.dirname(module_file),
    )


def _wrap(artifact_type: type[Artifact], uri: str | None) -> list[Artifact]:
    if uri is None:
        return []
    artifact = artifact_type()
    artifact.uri = uri
    return [artifact]


def _make_examples(trainer: TrainerOptions, check: Options, folder: Path) -> list[Artifact]:
    sources = [os.fspath(source) for source in list_sources(trainer.train_examples)]
    if not sources:
        raise UsageError("train_examples: expected at least one path")
    is_transformed = check.transform_graph is not None and trainer.train_examples != check.examples
    payload = "example" if is_transformed else parse_payload_format(check.payload_format)

    artifacts = []
    for number, source in enumerate(sources):
        (artifact,) = _wrap(standard_artifacts.Examples, _lay_out_splits(source, folder / str(number)))
        artifact.split_names = json.dumps(_SPLITS)
        artifact.set_string_custom_property("payload_format", _PAYLOAD_FORMATS[payload])
        artifacts.append(artifact)
    return artifacts


def _lay_out_splits(source: str, folder: Path) -> str:
    """An artifact's folder with both splits. Files that belong to no split serve as both."""
    if all(files.is_dir(files.join(source, SPLIT_PREFIX + split)) for split in _SPLITS):
        return files.existing(source, "train_examples")

    try:
        train_files, eval_files = (locate_examples([source], [split]).files for split in _SPLITS)
    except UsageError as error:
        raise UsageError(f"train_{error}") from None  # it starts with "examples:"
    if not train_files:
        raise UsageError(f"train_examples: {source} has no file to train on; name the folder of a split")
    _link_files(train_files, folder / f"{SPLIT_PREFIX}train")
    _link_files(eval_files or train_files, folder / f"{SPLIT_PREFIX}eval")
    return str(folder)


def _link_files(paths: Sequence[str], folder: Path) -> None:
    for number, path in enumerate(paths):
        _link("train_examples", path, folder / f"{number}-{files.name(path)}")  # the ending tells the compression


def _link_model(given: PathLike | None, folder: Path) -> str | None:
    saved_model = locate_model(given, "base_model")
    if saved_model is None:
        return None
    if files.name(saved_model) == SERVING_FOLDER:
        return saved_model.removesuffix(SERVING_FOLDER)
    _link("base_model", saved_model, folder / SERVING_FOLDER)
    return str(folder)


def _link(argument: str, target: str, link: Path) -> None:
    if not os.path.exists(target):
        raise UsageError(f"{argument}: {target} is not a local path, so name the folder of its whole artifact")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)


def _write_schema(trainer: TrainerOptions, check: Options, folder: Path) -> str | None:
    given = check.schema if trainer.trainer_schema is None else trainer.trainer_schema
    if given is None:
        return None
    schema = protos.load(given, Schema, "trainer_schema")
    files.write(str(folder / "schema.pbtxt"), text_format.MessageToString(schema).encode())
    return str(folder)


def _write_hyperparameters(given: Mapping[str, Any] | PathLike | None, folder: Path) -> str | None:
    if given is None:
        return None
    content: object = given
    if isinstance(given, str | os.PathLike):
        path = files.existing(given, "hyperparameters")
        if files.is_dir(path):
            return path
        content = files.read(path).decode(errors="replace")
    files.write(str(folder / "best_hyperparameters.txt"), _encode_dict("hyperparameters", content).encode())
    return str(folder)


def _encode_dict(argument: str, given: object) -> str:
    """A dict, its JSON or None, in the JSON that TFX would make of it."""
    try:
        value = json_utils.loads(given) if isinstance(given, str) else given
        if value is None or isinstance(value, Mapping):
            return json_utils.dumps(value if value is None else dict(value))
    except (TypeError, ValueError) as error:
        raise UsageError(f"{argument}: expected a dict that JSON can hold: {error}") from None
    raise UsageError(f"{argument}: expected a dict, not {type(value).__name__}")
