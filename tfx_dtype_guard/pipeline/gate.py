"""The component that blocks."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_executor, executor_spec
from tfx.dsl.components.base.base_node import BaseNode
from tfx.types.component_spec import ChannelParameter, ExecutionParameter

from tfx_dtype_guard.errors import Blocked
from tfx_dtype_guard.pipeline import audit, drivers, tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts, ValidationResult, has_verdict, require_passes
from tfx_dtype_guard.pipeline.shipping import ShippedComponent

# How the keys of a gate's inputs start. No result may block, and one of the first kind must hold a verdict.
_DECIDING = "validation_result"
_OTHER = "other_result"


class DtypeGateSpec(types.ComponentSpec):
    """A gate reads a result, and publishes nothing."""

    PARAMETERS: ClassVar = {"before_training": ExecutionParameter(type=int)}
    # Optional, so that the gate runs, and raises, when there is no result.
    INPUTS: ClassVar = {_DECIDING: ChannelParameter(type=ValidationResult, optional=True)}
    OUTPUTS: ClassVar[dict[str, ChannelParameter]] = {}


class Executor(base_executor.BaseExecutor):
    """Raises Blocked unless there is a verdict, and each one is a pass. A training needs no verdict to go on."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        with audit.tolerating(audit.is_enforced(exec_properties)):
            deciding = _pick(input_dict, _DECIDING)
            before_training = bool(exec_properties.get("before_training"))
            require_passes([*deciding, *_pick(input_dict, _OTHER)], before_training=before_training)
            if not before_training and not any(map(has_verdict, deciding)):
                raise Blocked(
                    "the model is unchecked: its DtypeGuard published no verdict. If a Cond skipped the guard and the "
                    "Evaluator, put the Pusher inside that Cond too."
                )


def _pick(inputs: Artifacts, kind: str) -> list[types.Artifact]:
    return [result for key in sorted(inputs) if key.startswith(kind) for result in inputs[key]]


class DtypeGate(ShippedComponent):
    """Raises, with the findings in its message, unless the ValidationResult says passed. `blocks` wait for it.

    With `enforce=False` it logs what it would raise. A rehearsal's pass opens it only with `before_training=True`.
    """

    SPEC_CLASS = DtypeGateSpec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)
    DRIVER_CLASS = drivers.LogCachedVerdict

    def __init__(
        self,
        validation_result: types.BaseChannel,
        blocks: Iterable[BaseNode] = (),
        *,
        enforce: bool = True,
        before_training: bool = False,
    ) -> None:
        enforcement = audit.encode_enforce(enforce)
        super().__init__(spec=DtypeGateSpec(validation_result=validation_result, before_training=int(before_training)))
        self.exec_properties.update(enforcement)
        for node in blocks:
            self.hold(node)

    @classmethod
    def of_several(cls, deciding: Sequence["DtypeGate"], others: Sequence["DtypeGate"]) -> "DtypeGate":
        """A gate on the results of other gates. Kubeflow takes no union of channels, so each is an input."""
        first, *more = deciding
        gate = cls(first.inputs[_DECIDING])
        for kind, sources in ((_DECIDING, more), (_OTHER, others)):
            for source in sources:
                tfx_private.add_input(gate, f"{kind}_{len(gate.inputs) + 1}", source.inputs[_DECIDING])
        tfx_private.remove_driver(gate, cls.DRIVER_CLASS)  # the other gates log their results
        return gate

    @property
    def guards(self) -> list[BaseNode]:
        """The nodes whose results it reads, as far as they can be told."""
        return [guard for channel in self.inputs.values() for guard in tfx_private.producers(channel) if guard]

    def hold(self, node: BaseNode) -> None:
        """Makes a node wait for this gate, also in a partial run that starts after it."""
        node.add_upstream_node(self)
        if audit.is_enforced(self.exec_properties) and not self.exec_properties["before_training"]:
            node.add_upstream_nodes(self.guards)  # which tells the driver where the results are
            tfx_private.add_driver(node, drivers.VerifyReusedVerdict)
