"""What a DtypeGuard runs."""

import logging
from collections.abc import Sequence
from typing import Any

from tfx import types
from tfx.dsl.components.base import base_beam_executor, base_executor

from tfx_dtype_guard.api import check
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.examples.locate import ExamplesArtifact
from tfx_dtype_guard.pipeline import parameters, tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts, record_verdict
from tfx_dtype_guard.report import render


class Executor(base_beam_executor.BaseBeamExecutor):
    """Turns the node's inputs and properties into the arguments of `check`, and publishes its report."""

    def __init__(self, context: base_executor.BaseExecutor.Context | None = None) -> None:
        # TFX's Beam executor spends seconds packing TFX for the workers. That package would lack ours in any case.
        base_executor.BaseExecutor.__init__(self, context)
        self._beam_arguments = list(getattr(context, "beam_pipeline_args", None) or ())

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        (result,) = output_dict["validation_result"]
        options = _read_inputs(input_dict) | parameters.decode_properties(exec_properties)
        eval_config = parameters.decode_config(exec_properties["eval_config"])

        with tfx_private.install_module(options.pop("module_path", None)) as module:
            report = check(
                **options,
                eval_config=eval_config,
                module_path=module.name,
                beam_pipeline_args=[*self._beam_arguments, *module.beam_arguments],
                output=result.uri,
            )

        record_verdict(result, report)
        level = logging.WARNING if report.findings else logging.INFO
        logging.log(level, "DtypeGuard:\n%s", render.text(report))


def _read_inputs(input_dict: Artifacts) -> dict[str, Any]:
    """The arguments of `check` that the input artifacts give."""
    examples = input_dict.get("examples") or []
    options: dict[str, Any] = {
        "examples": [_with_splits(artifact) for artifact in examples],
        "payload_format": _find_payload_format(examples),
    }
    for option in parameters.INPUT_OPTIONS:
        if option.name == "examples":
            continue
        if option.name == "baseline_model" and not input_dict.get("model"):
            continue  # there is nothing to compare it with
        options[option.name] = _find_single_uri(input_dict, option.name)
    return options


def _with_splits(examples: types.Artifact) -> ExamplesArtifact:
    return ExamplesArtifact(examples.uri, tuple(tfx_private.split_names(examples.split_names)))


def _find_payload_format(examples: Sequence[types.Artifact]) -> str:
    formats = sorted({tfx_private.payload_format(artifact) for artifact in examples})
    if len(formats) > 1:
        raise UsageError(f"examples: expected one payload format, as the Evaluator does, but there are {formats}")
    return formats[0] if formats else "tf.Example"


def _find_single_uri(input_dict: Artifacts, key: str) -> str | None:
    artifacts = input_dict.get(key) or []
    if len(artifacts) > 1:
        raise UsageError(f"{key}: expected one artifact, as the Evaluator does, but there are {len(artifacts)}")
    return artifacts[0].uri if artifacts else None
