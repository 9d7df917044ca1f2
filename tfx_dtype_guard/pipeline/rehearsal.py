"""The component that rehearses: it has a Trainer's inputs and properties, and those of its model's guard."""

from typing import Any, ClassVar

from tfx import types
from tfx.components import Trainer
from tfx.components.trainer.executor import GenericExecutor
from tfx.dsl.components.base import base_beam_component, executor_spec
from tfx.extensions.google_cloud_ai_platform.trainer import executor as cloud
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_dtype_guard.pipeline import audit, drivers, tfx_private
from tfx_dtype_guard.pipeline.artifact import ValidationResult, has_verdict
from tfx_dtype_guard.pipeline.guard import DtypeGuard, DtypeGuardSpec
from tfx_dtype_guard.pipeline.history import History
from tfx_dtype_guard.pipeline.rehearsal_executor import (
    EVALUATOR_PREFIX,
    MENDING_GRAPH,
    TRAINER_PREFIX,
    Executor,
    rename_guard_property,
)
from tfx_dtype_guard.pipeline.shipping import ShippedComponent

# They only start a job that runs GenericExecutor, so a rehearsal runs that itself.
_CLOUD_EXECUTORS = (cloud.GenericExecutor, cloud.Executor)


class DtypeRehearsalSpec(types.ComponentSpec):
    """Every input is optional, as a guard's are. None is the model to check, and no output is one."""

    PARAMETERS: ClassVar = {
        **{rename_guard_property(name): parameter for name, parameter in DtypeGuardSpec.PARAMETERS.items()},
        **Trainer.SPEC_CLASS.PARAMETERS,
        "rehearsal_seconds": ExecutionParameter(type=int),
        "trains_elsewhere": ExecutionParameter(type=int),
    }
    INPUTS: ClassVar = {
        **{name: parameter for name, parameter in DtypeGuardSpec.INPUTS.items() if name != "model"},
        **{
            TRAINER_PREFIX + name: ChannelParameter(type=parameter.type, optional=True)
            for name, parameter in Trainer.SPEC_CLASS.INPUTS.items()
        },
        MENDING_GRAPH: ChannelParameter(type=standard_artifacts.TransformGraph, optional=True),
    }
    OUTPUTS: ClassVar = {"validation_result": ChannelParameter(type=ValidationResult)}


class RetryBlock(drivers.TolerantDriver):
    """Keeps the local runners from reusing a block. What mends it may be outside the cache key, as a `run_fn` is."""

    def prepare(self, store: Any, execution_info: tfx_private.ExecutionInfo) -> dict[str, int]:
        verdicts = filter(has_verdict, History(store, execution_info).list_own_results())
        blocks = [result.id for result in verdicts if not result.get_int_custom_property("passed")]
        return {"last_block": max(blocks, default=0)}  # each block changes the cache key


class DtypeRehearsal(ShippedComponent, base_beam_component.BaseBeamComponent):
    """Runs a Trainer's code for one step, and checks its export as `guard` will check the trained model.

    `channels` are the guard's inputs that exist before the training, and the graph of any SignatureGen on the way.
    `guarded(rehearse=True)` makes these nodes.
    """

    SPEC_CLASS = DtypeRehearsalSpec
    EXECUTOR_SPEC = executor_spec.BeamExecutorSpec(Executor)
    DRIVER_CLASS = RetryBlock
    RUNS_LIKE = Trainer

    def __init__(
        self, trainer: Trainer, guard: DtypeGuard, channels: dict[str, types.BaseChannel], seconds: int
    ) -> None:
        spec = DtypeRehearsalSpec(
            **channels,
            **{TRAINER_PREFIX + name: channel for name, channel in trainer.inputs.items()},
            **{name: trainer.exec_properties.get(name) for name in Trainer.SPEC_CLASS.PARAMETERS},
            **_read_guard_properties(guard),
            rehearsal_seconds=seconds,
            trains_elsewhere=int(_find_executor(trainer) in _CLOUD_EXECUTORS),
            validation_result=types.Channel(type=ValidationResult),
        )
        super().__init__(spec=spec)
        self.guard_id = guard.id
        self.platform_config = trainer.platform_config
        tfx_private.package_module_file(self)
        tfx_private.package_module_file(self, prefix=EVALUATOR_PREFIX)

    def follow(self, guard: DtypeGuard) -> None:
        """Takes on the guard's settings, which each call of `guarded` may change."""
        self.exec_properties.update(_read_guard_properties(guard))
        self.exec_properties.update(audit.encode_enforce(audit.is_enforced(guard.exec_properties)))
        tfx_private.set_beam_arguments(self, tfx_private.beam_arguments(guard))


def has_stock_executor(trainer: Trainer) -> bool:
    """Another executor may train in any way, and anywhere."""
    return _find_executor(trainer) in (GenericExecutor, *_CLOUD_EXECUTORS)


def _find_executor(trainer: Trainer) -> type | None:
    return getattr(trainer.executor_spec, "executor_class", None)  # a container has none


def _read_guard_properties(guard: DtypeGuard) -> dict[str, object]:
    given = [name for name in DtypeGuardSpec.PARAMETERS if name in guard.exec_properties]
    return {rename_guard_property(name): guard.exec_properties[name] for name in given}
