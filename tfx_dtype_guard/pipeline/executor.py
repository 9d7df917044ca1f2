"""What a DtypeGuard runs."""

import json
import logging
from typing import Any

from tensorflow_model_analysis.proto import config_pb2
from tfx import types
from tfx.dsl.components.base import base_beam_executor, base_executor
from tfx.utils import proto_utils

from tfx_dtype_guard.api import check
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.artifact import describe
from tfx_dtype_guard.report import render
from tfx_dtype_guard.request import ExamplesArtifact

Artifacts = dict[str, list[types.Artifact]]


class Executor(base_beam_executor.BaseBeamExecutor):
    def __init__(self, context: Any = None) -> None:
        # TFX's Beam executor spends seconds packing TFX for the workers. That package would lack ours in any case.
        base_executor.BaseExecutor.__init__(self, context)
        self._arguments = list(getattr(context, "beam_pipeline_args", None) or ())

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        def uri(key: str) -> str | None:
            found = input_dict.get(key) or []
            if len(found) > 1:
                raise UsageError(f"{key}: expected one artifact, as the Evaluator does, but there are {len(found)}")
            return found[0].uri if found else None

        def parsed(key: str) -> Any:
            return json.loads(exec_properties.get(key) or "null")

        examples = input_dict.get("examples") or []
        formats = sorted({tfx_private.payload_format(artifact) for artifact in examples}) or ["tf.Example"]
        if len(formats) > 1:
            raise UsageError(f"examples: expected one payload format, as the Evaluator does, but there are {formats}")
        (result,) = output_dict["validation_result"]
        with tfx_private.installed(exec_properties.get("module_path")) as (module_path, shipping):
            report = check(
                examples=[
                    ExamplesArtifact(each.uri, tuple(tfx_private.split_names(each.split_names))) for each in examples
                ],
                eval_config=proto_utils.json_to_proto(exec_properties["eval_config"], config_pb2.EvalConfig()),
                model=uri("model"),
                transform_graph=uri("transform_graph"),
                baseline_model=uri("model") and uri("baseline_model"),
                schema=uri("schema"),
                example_splits=parsed("example_splits"),
                module_file=exec_properties.get("module_file"),
                module_path=module_path,
                payload_format=formats[0],
                expects_blessing=bool(exec_properties.get("expects_blessing")),
                severities=parsed("severities"),
                targets=parsed("targets"),
                beam_pipeline_args=[*self._arguments, *shipping],
                output=result.uri,
            )
        describe(result, report)
        logging.log(logging.WARNING if report.findings else logging.INFO, "DtypeGuard:\n%s", render.text(report))
