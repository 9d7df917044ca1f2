"""The component that checks."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import tensorflow as tf
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis.proto import config_pb2
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_dtype_guard import request as job
from tfx_dtype_guard import rules
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.artifact import ValidationResult
from tfx_dtype_guard.pipeline.executor import Executor
from tfx_dtype_guard.version import __version__


def release() -> str:
    """What a verdict depends on and TFX's cache key leaves out: our code, TFMA's, and which Keras loads the model."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    keras = tf.keras.Model.__module__.partition(".")[0]
    return f"{__version__}+{hashlib.sha256(sources).hexdigest()[:12]}, tfma {tfma.version.VERSION}, {keras}"


class DtypeGuardSpec(types.ComponentSpec):
    PARAMETERS: ClassVar = {
        "eval_config": ExecutionParameter(type=config_pb2.EvalConfig),
        "example_splits": ExecutionParameter(type=str, optional=True),
        "module_file": ExecutionParameter(type=str, optional=True),
        "module_path": ExecutionParameter(type=str, optional=True),
        "expects_blessing": ExecutionParameter(type=int),
        "severities": ExecutionParameter(type=str, optional=True),
        "targets": ExecutionParameter(type=str, optional=True),
        "release": ExecutionParameter(type=str),
    }
    # All optional: where a required input resolves to nothing, TFX fails the node in silence and runs on.
    INPUTS: ClassVar = {
        "examples": ChannelParameter(type=standard_artifacts.Examples, optional=True),
        "model": ChannelParameter(type=standard_artifacts.Model, optional=True),
        "baseline_model": ChannelParameter(type=standard_artifacts.Model, optional=True),
        "transform_graph": ChannelParameter(type=standard_artifacts.TransformGraph, optional=True),
        "schema": ChannelParameter(type=standard_artifacts.Schema, optional=True),
    }
    OUTPUTS: ClassVar = {"validation_result": ChannelParameter(type=ValidationResult)}


def as_parameter(value: Any) -> Any:
    """JSON for a list or a dict. A runtime parameter, or text that is JSON already, passes through."""
    if isinstance(value, Mapping | list | tuple):
        return json.dumps(dict(value) if isinstance(value, Mapping) else value, sort_keys=True)
    return value


class DtypeGuard(base_beam_component.BaseBeamComponent):
    """Checks every evaluation example's label against the model's prediction, and publishes a ValidationResult.

    It succeeds whatever the verdict, since TFX deletes the outputs of a node that raises. A DtypeGate does the
    blocking. Give it the Evaluator's own arguments; docs/api.md describes them.
    """

    SPEC_CLASS = DtypeGuardSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)

    def __init__(
        self,
        *,
        examples: types.BaseChannel,
        eval_config: Any,
        model: types.BaseChannel | None = None,
        transform_graph: types.BaseChannel | None = None,
        baseline_model: types.BaseChannel | None = None,
        schema: types.BaseChannel | None = None,
        example_splits: Sequence[str] | None = None,
        module_file: str | None = None,
        module_path: str | None = None,
        expects_blessing: bool = False,
        severities: Mapping[str, str] | None = None,
        targets: Mapping[str, str] | None = None,
        beam_pipeline_args: Sequence[str] | None = None,
    ) -> None:
        if module_file and module_path:
            raise UsageError("give either module_file or module_path, not both")
        if isinstance(example_splits, str) and not example_splits.startswith(("[", "{", "null")):
            raise UsageError(f'example_splits: expected a list, such as ["{example_splits}"]')
        rules.verify(severities if isinstance(severities, Mapping) else {})
        job.target_names(targets if isinstance(targets, Mapping) else {})
        spec = DtypeGuardSpec(
            examples=examples,
            model=model,
            baseline_model=baseline_model,
            transform_graph=transform_graph,
            schema=schema,
            eval_config=eval_config,
            example_splits=as_parameter(example_splits),
            module_file=module_file,
            module_path=module_path,
            expects_blessing=int(expects_blessing),
            severities=as_parameter(severities),
            targets=as_parameter(targets),
            release=release(),
            validation_result=types.Channel(type=ValidationResult),
        )
        super().__init__(spec=spec)
        self.with_beam_pipeline_args(list(beam_pipeline_args or ()))
        tfx_private.package_module_file(self)
