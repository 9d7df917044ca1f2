"""The component that checks."""

from typing import Any, ClassVar

from tensorflow_model_analysis.proto import config_pb2
from tfx import types
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_dtype_guard.keywords import takes_options
from tfx_dtype_guard.options import FrontEnd, Option
from tfx_dtype_guard.pipeline import ancestry, audit, drivers, parameters, tfx_private
from tfx_dtype_guard.pipeline.artifact import ValidationResult
from tfx_dtype_guard.pipeline.executor import Executor
from tfx_dtype_guard.pipeline.shipping import ShippedComponent


def _declare_property(option: Option) -> ExecutionParameter:
    return ExecutionParameter(type=parameters.property_type(option), optional=option.default is None)


def _declare_input(option: Option) -> ChannelParameter:
    # Always optional: where a required input resolves to nothing, TFX fails the node in silence and runs on.
    return ChannelParameter(type=getattr(standard_artifacts, str(option.artifact)), optional=True)


class DtypeGuardSpec(types.ComponentSpec):
    """A check's options, as TFX's inputs and execution properties."""

    PARAMETERS: ClassVar = {
        "eval_config": ExecutionParameter(type=config_pb2.EvalConfig),
        **{option.name: _declare_property(option) for option in parameters.PROPERTY_OPTIONS},
    }
    INPUTS: ClassVar = {option.name: _declare_input(option) for option in parameters.INPUT_OPTIONS}
    OUTPUTS: ClassVar = {"validation_result": ChannelParameter(type=ValidationResult)}


class DtypeGuard(ShippedComponent, base_beam_component.BaseBeamComponent):
    """Checks every evaluation example's label against the model's prediction, and publishes a ValidationResult.

    It succeeds whatever the verdict, since TFX deletes the outputs of a node that raises. A DtypeGate does the
    blocking. Give it the Evaluator's own arguments; docs/api.md describes them. With `enforce=False` it
    succeeds even where the check cannot run, with a result that is no pass.
    """

    SPEC_CLASS = DtypeGuardSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)
    DRIVER_CLASS = drivers.RetryFailedCheck

    @takes_options(FrontEnd.TFX)
    def __init__(self, *, enforce: bool = True, **options: Any) -> None:
        enforcement = audit.encode_enforce(enforce)
        options = audit.keep_usable(options, enforce)
        defaults = {option.name: option.default for option in parameters.PROPERTY_OPTIONS}
        channels = {option.name: options.get(option.name) for option in parameters.INPUT_OPTIONS}
        if options.get("examples_stage") is None and (stage := ancestry.find_examples_stage(channels)):
            options["examples_stage"] = stage.value
        properties = parameters.encode_properties(defaults | options)
        spec = DtypeGuardSpec(
            **channels,
            **properties,
            eval_config=options["eval_config"],
            validation_result=types.Channel(type=ValidationResult),
        )
        super().__init__(spec=spec)
        self.exec_properties.update(enforcement)
        self.with_beam_pipeline_args(list(options.get("beam_pipeline_args") or ()))
        tfx_private.package_module_file(self)
