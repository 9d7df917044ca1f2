"""What a DtypeGuard runs."""

import contextlib
from collections.abc import Iterator
from typing import Any

from tfx_dtype_guard.api import check_options, clear_output
from tfx_dtype_guard.evidence.plan import InputFault
from tfx_dtype_guard.options import Options
from tfx_dtype_guard.pipeline import parameters, tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts
from tfx_dtype_guard.pipeline.eval_config import decode_config
from tfx_dtype_guard.pipeline.inputs import find_inputs
from tfx_dtype_guard.pipeline.publishing import publish
from tfx_dtype_guard.pipeline.shipping import ShippedBeamExecutor, verify_release
from tfx_dtype_guard.report import Report


class Executor(ShippedBeamExecutor):
    """Turns the node's inputs and properties into the arguments of `check`, and publishes its report."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        def check(output: str) -> Report:
            with read_options(self, input_dict, exec_properties, output) as (options, faults):
                return check_options(options, faults)

        publish(check, input_dict, output_dict, exec_properties)


@contextlib.contextmanager
def read_options(
    executor: ShippedBeamExecutor, input_dict: Artifacts, exec_properties: dict[str, Any], output: str
) -> Iterator[tuple[Options, tuple[InputFault, ...]]]:
    """The arguments of `check_options`, with `output` cleared. The user's module is installed within the block."""
    verify_release(exec_properties)
    eval_config = decode_config(exec_properties["eval_config"])
    properties = parameters.decode_properties(exec_properties)
    inputs = find_inputs(input_dict, eval_config, properties.get("example_splits") or ())
    with tfx_private.install_module(properties.pop("module_path", None)) as module:
        options = Options(
            **inputs.arguments,
            **properties,
            **executor.beam_options(*module.beam_arguments),
            eval_config=eval_config,
            module_path=module.name,
            output=output,
        )
        clear_output(output)
        yield options, inputs.faults
