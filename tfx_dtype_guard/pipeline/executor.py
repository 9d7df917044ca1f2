"""What a DtypeGuard runs."""

import logging
from typing import Any

from tfx_dtype_guard.api import check_options, clear_output
from tfx_dtype_guard.options import Options
from tfx_dtype_guard.pipeline import parameters, tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts, record_verdict
from tfx_dtype_guard.pipeline.eval_config import decode_config
from tfx_dtype_guard.pipeline.inputs import find_inputs
from tfx_dtype_guard.pipeline.shipping import ShippedBeamExecutor
from tfx_dtype_guard.report import render


class Executor(ShippedBeamExecutor):
    """Turns the node's inputs and properties into the arguments of `check`, and publishes its report."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        (result,) = output_dict["validation_result"]
        eval_config = decode_config(exec_properties["eval_config"])
        properties = parameters.decode_properties(exec_properties)
        inputs = find_inputs(input_dict, eval_config, properties.get("example_splits") or ())

        with tfx_private.install_module(properties.pop("module_path", None)) as module:
            options = Options(
                **inputs.arguments,
                **properties,
                eval_config=eval_config,
                module_path=module.name,
                **self.beam_options(*module.beam_arguments),
                output=result.uri,
            )
            clear_output(result.uri)
            report = check_options(options, inputs.faults)

        record_verdict(result, report)
        level = logging.WARNING if report.findings else logging.INFO
        logging.log(level, "DtypeGuard:\n%s", render.text(report))
