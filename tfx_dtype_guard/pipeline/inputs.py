"""Finds what is in a node's input artifacts as the Evaluator does, with no guess at what a folder holds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow_model_analysis as tfma
from google.protobuf import text_format
from tensorflow_metadata.proto.v0.schema_pb2 import Schema
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig, ModelSpec
from tfx import types

from tfx_dtype_guard import files
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evidence.plan import InputFault
from tfx_dtype_guard.examples.locate import ExamplesArtifact
from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts
from tfx_dtype_guard.prepare import ModelFolder
from tfx_dtype_guard.words import names


@dataclass(frozen=True)
class FoundInputs:
    """The arguments of `check` that the artifacts give, and the inputs on which the Evaluator would crash."""

    arguments: dict[str, Any]
    faults: tuple[InputFault, ...] = ()


class _Unusable(Exception):
    """The Evaluator would crash as it opens an input."""

    def __init__(self, name: str, detail: str, advice: str) -> None:
        super().__init__(detail)
        self.fault = InputFault(name, detail, advice)


def find_inputs(inputs: Artifacts, config: EvalConfig, splits: Sequence[str]) -> FoundInputs:
    """A key that `inputs` lacks has no channel. One with no artifacts has a channel that resolved to nothing."""
    examples = inputs.get("examples") or []
    arguments: dict[str, Any] = {"examples": [_find_splits(artifact) for artifact in examples]}
    if faults := (*_find_wrong_counts(inputs), *_find_repeated_splits(splits)):
        return FoundInputs(arguments, faults)
    try:
        arguments["payload_format"] = _find_payload_format(examples)
        arguments |= _find_models(inputs, config)
        arguments["schema"] = _read_schema(inputs["schema"][0].uri) if "schema" in inputs else None
    except _Unusable as unusable:
        return FoundInputs(arguments, (unusable.fault,))
    arguments["transform_graph"] = _find_transform_graph(inputs.get("transform_graph") or [])
    return FoundInputs(arguments)


def _find_wrong_counts(inputs: Artifacts) -> Iterator[InputFault]:
    for name in ("model", "baseline_model", "schema"):
        if name not in inputs:
            continue
        count = len(inputs[name])
        if count > 1:
            yield InputFault(name, f"its channel gives {count} artifacts", "give it a channel of one artifact")
        if count == 0 and name != "baseline_model":  # a first run has no baseline
            yield InputFault(name, "its channel resolves to nothing", "give it a channel that has an artifact")


def _find_repeated_splits(splits: Sequence[str]) -> Iterator[InputFault]:
    for split, count in Counter(splits).items():
        if count > 1:
            yield InputFault("example_splits", f"it names `{split}` {count} times", "name each split once")


def _find_splits(examples: types.Artifact) -> ExamplesArtifact:
    splits = tfx_private.split_names(examples.split_names)
    return ExamplesArtifact(examples.uri, {split: tfx_private.split_uri([examples], split) for split in splits})


def _find_payload_format(examples: Sequence[types.Artifact]) -> str:
    formats = sorted({tfx_private.payload_format(artifact) for artifact in examples})
    if len(formats) > 1:
        raise _Unusable("examples", f"its artifacts mix {names(formats)}", "give it artifacts of one payload format")
    return formats[0] if formats else "tf.Example"


def _find_models(inputs: Artifacts, config: EvalConfig) -> dict[str, ModelFolder]:
    if "model" not in inputs:
        return {}
    folders = {}
    baselines = inputs.get("baseline_model")
    if baselines:
        folders["baseline_model"] = ModelFolder(baselines[0].uri)  # it is opened only if a model spec is for it
    config = tfma.utils.update_eval_config_with_defaults(config, has_baseline=bool(baselines), rubber_stamp=True)
    for spec in config.model_specs:
        name = "baseline_model" if spec.is_baseline and baselines else "model"
        folders[name] = _find_model_folder(name, inputs[name][0], spec)
    return {"model": ModelFolder(inputs["model"][0].uri)} | folders


def _find_model_folder(name: str, model: types.Artifact, spec: ModelSpec) -> ModelFolder:
    is_for_eval = spec.model_type == tfma.TFMA_EVAL
    find_path = tfx_private.eval_model_path if is_for_eval else tfx_private.serving_model_path
    try:
        return ModelFolder(find_path(model.uri, tfx_private.is_old_model_artifact(model)))
    except RuntimeError:  # TFX's word for a folder that doesn't have exactly one entry
        detail = f"{model.uri} holds several exports, or an empty folder for them"
        raise _Unusable(name, detail, "keep exactly one export in the artifact") from None


def _read_schema(folder: str) -> Schema | None:
    entries = files.children(folder) if files.is_dir(folder) else []
    if len(entries) != 1 or files.is_dir(entries[0]):
        raise _Unusable("schema", f"{folder} is no folder with exactly one file", "keep the schema alone in a folder")
    try:
        schema = tfx_private.read_schema(entries[0])
    except (text_format.ParseError, UnicodeError):
        advice = "save it with `tfdv.write_schema_text`: as UTF-8, with no byte-order mark"
        raise _Unusable("schema", f"{entries[0]} is no Schema in text format", advice) from None
    return schema if schema.ByteSize() else None  # the Evaluator's decoder takes an empty one for none


def _find_transform_graph(graphs: Sequence[types.Artifact]) -> str | None:
    if len(graphs) > 1:
        raise UsageError(f"transform_graph: expected one artifact, but there are {len(graphs)}")
    return graphs[0].uri if graphs else None
