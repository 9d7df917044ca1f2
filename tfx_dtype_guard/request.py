"""The arguments of a check, verified and put into one form that can travel to a Beam worker."""

import importlib.util
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from google.protobuf import json_format, text_format

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.words import clip, did_you_mean, names

PathLike = str | os.PathLike[str]
Payload = Literal["example", "sequence_example", "parquet"]

_PAYLOADS: dict[str, Payload] = {"example": "example", "sequenceexample": "sequence_example", "parquet": "parquet"}
TARGETS = {"tflite": (), "onnx": ("tf2onnx", "onnxruntime"), "tvm": ("tvm", "tflite")}  # with the modules they need


@dataclass(frozen=True)
class CheckRequest:
    examples: str  # for messages
    files: tuple[str, ...]
    config: bytes
    absent_splits: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    payload: Payload = "example"
    model: str | None = None
    baseline_model: str | None = None
    transform_graph: str | None = None
    schema: bytes | None = None
    module_file: str | None = None
    module_path: str | None = None
    expects_blessing: bool = False
    targets: Mapping[str, str] = field(default_factory=dict)
    severities: Mapping[str, str] = field(default_factory=dict)
    beam_pipeline_args: tuple[str, ...] = ()
    output: str | None = None
    progress: Callable[[int], None] | None = None  # it can't travel to a worker
    token: str = field(default_factory=lambda: os.urandom(8).hex())  # tells a worker which models it has loaded


@dataclass(frozen=True)
class ExamplesArtifact:
    """A folder that is known to be an artifact. The Evaluator reads only the splits that it declares."""

    uri: str
    splits: tuple[str, ...]

    def __fspath__(self) -> str:
        return self.uri


def existing(path: PathLike, argument: str) -> str:
    path = os.fspath(path)
    if not files.exists(path):
        raise UsageError(f"{argument}: there is nothing at {path}")
    return path if "://" in path else os.path.abspath(path)


def model_folder(path: PathLike, argument: str) -> str:
    """The SavedModel in a Model artifact's folder, or `path` itself."""
    path = existing(path, argument)
    if not files.is_dir(path):
        raise UsageError(
            f"{argument}: expected a SavedModel folder or a Model artifact's folder, but {path} is a file; "
            "export the model with `model.export(folder)` or `tf.saved_model.save`"
        )
    for name in ("Format-Serving", "serving_model_dir"):
        if files.is_dir(files.join(path, name)):
            path = files.join(path, name)
    if files.is_dir(export := files.join(path, "export")):  # an Estimator's export/<exporter>/<time>
        return next(iter(files.match(files.join(export, "*", "*"))), path)
    return path


def graph_folder(path: PathLike) -> str:
    path = existing(path, "transform_graph")
    if not files.is_dir(files.join(path, "transform_fn")):
        raise UsageError(f"transform_graph: expected a TransformGraph folder, but {path} has no `transform_fn`")
    return path


def example_files(examples: Sequence[PathLike], splits: Sequence[str]) -> tuple[list[str], dict[str, tuple[str, ...]]]:
    """The files to read, and the splits that are not there, each with those that are."""
    found: list[str] = []
    absent = {}
    for given in examples:
        source = os.fspath(given)
        if not files.exists(source):
            if not (matches := files.match(source)):
                raise UsageError(f"examples: there is nothing at {source}")
            found += matches
        elif not files.is_dir(source):
            found.append(source)
        else:
            entries = files.children(source)
            folders = {files.name(entry).removeprefix("Split-"): entry for entry in entries if files.is_dir(entry)}
            is_artifact = any(files.name(f).startswith("Split-") or name in splits for name, f in folders.items())
            if inner := [
                folder for folder in folders.values() if not is_artifact and files.match(files.join(folder, "Split-*"))
            ]:
                raise UsageError(f"examples: {source} holds artifacts; name one of them, such as {inner[-1]}")
            if isinstance(given, ExamplesArtifact):
                folders = {name: folder for name, folder in folders.items() if name in given.splits}
            elif not is_artifact and (len(folders) < len(entries) or not entries):
                found += entries
                continue
            for split in splits:
                if split in folders:
                    found += files.children(folders[split])
                else:
                    absent[split] = tuple(folders)
    return [existing(path, "examples") for path in found if not files.is_dir(path)], absent


def payload(name: str | int) -> Payload:
    """Takes `tf.Example` and its like, and the names and numbers of TFX's PayloadFormat."""
    text = {6: "example", 7: "sequenceexample", 15: "parquet"}.get(name, "") if isinstance(name, int) else name
    letters = "".join(filter(str.isalpha, text.lower())).removeprefix("format").removeprefix("tf")
    if letters not in _PAYLOADS:
        raise UsageError(f"payload_format: expected tf.Example, tf.SequenceExample or parquet, not `{name}`")
    return _PAYLOADS[letters]


def target_names(targets: Iterable[str]) -> None:
    for target in targets:
        if target not in TARGETS:
            raise UsageError(
                f"targets: `{target}` is unknown; " + did_you_mean(target, TARGETS, f"use {names(TARGETS)}")
            )


def runnable_targets(targets: Mapping[str, str]) -> dict[str, str]:
    target_names(targets)
    for target in targets:
        if not all(map(importlib.util.find_spec, TARGETS[target])):
            raise UsageError(
                f'the {target} target needs an extra: in a clone of tfx-dtype-guard, run pip install ".[{target}]"'
            )
    return dict(targets)


def message(source: Any, kind: Any, argument: str) -> Any:
    """A proto of type `kind`, given as one or as the path of a text-format or JSON file."""
    if isinstance(source, kind):
        return source
    if not isinstance(source, str | os.PathLike):
        raise UsageError(
            f"{argument}: expected a proto of type {kind.__name__} or a file's path, not {type(source).__name__}"
        )
    path = existing(source, argument)
    if files.is_dir(path):  # an artifact's folder
        if len(entries := files.children(path)) != 1:
            raise UsageError(f"{argument}: expected a file, or a folder with one file, but {path} has {len(entries)}")
        path = entries[0]
    try:
        text = files.read(path).decode("utf-8-sig")
    except (UnicodeDecodeError, OSError):
        raise UsageError(
            f"{argument}: expected a text-format or JSON {kind.__name__}, but {path} is not UTF-8 text"
        ) from None
    return parse(text, kind, f"{argument}: {path}")


def parse(text: str, kind: Any, where: str) -> Any:
    uncommented = "\n".join("" if line.lstrip().startswith(("#", "//")) else line for line in text.split("\n"))
    expected = f"{where} is no text-format or JSON {kind.__name__}"
    if not uncommented.strip():
        raise UsageError(f"{expected}: it is empty")
    try:
        if uncommented.lstrip().startswith("{"):
            return json_format.Parse(uncommented, kind())
        return text_format.Parse(uncommented, kind())
    except text_format.ParseError as error:
        detail = str(error).partition(" : ")[2] or str(error)
        raise UsageError(f"{expected}: line {error.GetLine()}: {clip(detail, 200)}") from None
    except json_format.ParseError as error:
        detail = str(error).splitlines()[0]
        field = detail.partition('no field named "')[2].partition('"')[0] or _last_field(detail)
        lines = [n for n, line in enumerate(uncommented.split("\n"), 1) if field and f'"{field}"' in line]
        raise UsageError(f"{expected}: {f'line {lines[0]}: ' if lines else ''}{clip(detail, 300)}") from None


def _last_field(detail: str) -> str:
    """The innermost name in protobuf's "Failed to parse a field: Failed to parse b field: ..."."""
    return detail.rpartition("Failed to parse ")[2].partition(" field")[0] if "Failed to parse" in detail else ""
