"""Runs the executors of TFX's Evaluator and of DtypeGuard on folders, with no orchestrator around them."""

import json
import os
from collections.abc import Sequence
from typing import Any

from google.protobuf import json_format
from tfx import types
from tfx.components.evaluator import executor as evaluator
from tfx.types import standard_artifacts

from pipelines.common import BEAM_ARGS
from tfx_dtype_guard import ValidationResult
from tfx_dtype_guard.pipeline import executor as guard

_TYPES = {
    "examples": standard_artifacts.Examples,
    "model": standard_artifacts.Model,
    "baseline_model": standard_artifacts.Model,
    "schema": standard_artifacts.Schema,
    "transform_graph": standard_artifacts.TransformGraph,
}


def _artifact(kind: Any, uri: str) -> types.Artifact:
    artifact = kind()
    artifact.uri = uri
    os.makedirs(uri, exist_ok=True)
    return artifact


def _do(
    executor: Any,
    outputs: dict[str, Any],
    eval_config: Any,
    example_splits: Sequence[str] | None = None,
    payload_format: str = "",
    module_file: str | None = None,
    **folders: Any,
) -> None:
    uris = {key: value if isinstance(value, list) else [value] for key, value in folders.items() if value}
    inputs = {key: [_artifact(_TYPES[key], str(uri)) for uri in each] for key, each in uris.items()}
    for examples in inputs["examples"]:
        examples.split_names = json.dumps([name.removeprefix("Split-") for name in os.listdir(examples.uri)])
        if payload_format:
            examples.set_string_custom_property("payload_format", payload_format)
    settings = {
        "eval_config": json_format.MessageToJson(eval_config),
        "example_splits": json.dumps(example_splits),
        "module_file": module_file and str(module_file),
    }
    executor(executor.Context(beam_pipeline_args=list(BEAM_ARGS))).Do(
        inputs, {k: [v] for k, v in outputs.items()}, settings
    )


def run_evaluator(folder: str, **arguments: Any) -> bool:
    """Whether it blessed the model. It takes the arguments of `check`."""
    outputs = {
        "evaluation": _artifact(standard_artifacts.ModelEvaluation, f"{folder}/evaluation"),
        "blessing": _artifact(standard_artifacts.ModelBlessing, f"{folder}/blessing"),
    }
    arguments.pop("transform_graph", None)
    _do(evaluator.Executor, outputs, **arguments)
    return os.path.exists(f"{folder}/blessing/BLESSED")


def run_guard(folder: str, **arguments: Any) -> None:
    _do(guard.Executor, {"validation_result": _artifact(ValidationResult, folder)}, **arguments)
