"""The component that blocks."""

from collections.abc import Iterable
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_component, base_executor, executor_spec
from tfx.dsl.components.base.base_node import BaseNode
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_dtype_guard.errors import Blocked
from tfx_dtype_guard.pipeline.artifact import Artifacts, ValidationResult
from tfx_dtype_guard.pipeline.guard import release
from tfx_dtype_guard.report.folder import require_pass


class DtypeGateSpec(types.ComponentSpec):
    """A gate reads a result, and publishes nothing."""

    PARAMETERS: ClassVar = {"release": ExecutionParameter(type=str)}
    # Optional, so that the gate runs, and raises, when there is no result.
    INPUTS: ClassVar = {"validation_result": ChannelParameter(type=ValidationResult, optional=True)}
    OUTPUTS: ClassVar[dict[str, ChannelParameter]] = {}


class Executor(base_executor.BaseExecutor):
    """Raises Blocked unless there is a result, and each result passed by its file and by ML Metadata."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        results = input_dict.get("validation_result") or []
        if not results:
            raise Blocked(
                "the model is unchecked: its DtypeGuard published no result. If a Cond skipped the guard and the "
                "Evaluator, put the Pusher inside that Cond too."
            )
        for result in results:
            require_pass(result.uri)
            if result.get_int_custom_property("passed") != 1:
                raise Blocked(f"ML Metadata does not record the result at {result.uri} as passed")


class DtypeGate(base_component.BaseComponent):
    """Raises, with the findings in its message, unless the ValidationResult says passed. `blocks` wait for it."""

    SPEC_CLASS = DtypeGateSpec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(self, validation_result: types.BaseChannel, blocks: Iterable[BaseNode] = ()) -> None:
        super().__init__(spec=DtypeGateSpec(validation_result=validation_result, release=release()))
        for node in blocks:
            node.add_upstream_node(self)
