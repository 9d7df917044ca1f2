"""Puts a rehearsal and its gate before the Trainer of an Evaluator's model."""

import logging
from collections.abc import Iterable, Sequence

from tfx.components import Evaluator, Trainer
from tfx.dsl.components.base.base_node import BaseNode
from tfx.types import BaseChannel

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.options import verify_count
from tfx_dtype_guard.pipeline import audit, lifting, placement, tfx_private
from tfx_dtype_guard.pipeline.gate import DtypeGate
from tfx_dtype_guard.pipeline.guard import DtypeGuard
from tfx_dtype_guard.pipeline.rehearsal import DtypeRehearsal, DtypeRehearsalSpec, has_stock_executor
from tfx_dtype_guard.pipeline.rehearsal_executor import MENDING_GRAPH
from tfx_dtype_guard.pipeline.signature_gen import SignatureGen
from tfx_dtype_guard.rehearsal.job import can_import_elsewhere

_log = logging.getLogger(__name__)


class _CannotRehearse(Exception):
    """A rehearsal would not show what the guard will see, and so might stop a healthy pipeline."""


def find_time_limit(rehearse: object, seconds: int, enforce: bool) -> int | None:
    """Verifies the two arguments of `guarded`. None means no rehearsal, as in audit mode after a wrong argument."""
    with audit.tolerating(enforce):
        if not isinstance(rehearse, bool):
            raise UsageError(f"rehearse: expected True or False, not {rehearse!r}")
        verify_count("rehearsal_seconds", seconds)
        return seconds if rehearse else None
    return None


def add_rehearsal(evaluator: Evaluator, guard: DtypeGuard, nodes: list[BaseNode], seconds: int) -> None:
    """Adds the new nodes to `nodes`. Where there can be no rehearsal it logs why, and the guard alone decides."""
    if earlier := _find_rehearsal(guard, nodes):
        earlier.exec_properties["rehearsal_seconds"] = seconds
        return
    try:
        trainer, mending = _trace_model(evaluator, nodes)
        _verify_code(trainer)
        channels = _pick_early_channels({**guard.inputs, **mending}, trainer, nodes)
    except _CannotRehearse as reason:
        _log.warning("There is no rehearsal for %s: %s.", evaluator.id, reason)
        return

    rehearsal = DtypeRehearsal(trainer, guard, channels, seconds)
    rehearsal.add_upstream_nodes(trainer.upstream_nodes)
    rehearsal.add_upstream_nodes([node for node in guard.upstream_nodes if _can_come_first(node, trainer, nodes)])
    _skip_with(evaluator, rehearsal, trainer, nodes)
    placement.place_beside(rehearsal, trainer, nodes)

    gate = DtypeGate(rehearsal.outputs["validation_result"], blocks=[trainer], before_training=True)
    placement.place_beside(gate.with_id("RehearsalGate"), trainer, nodes)
    placement.insert_before(trainer, [rehearsal, gate], nodes)


def follow_guard(guard: DtypeGuard, nodes: Sequence[BaseNode]) -> None:
    """Gives the guard's settings to its rehearsal, if it has one, and `enforce` to that rehearsal's gate too."""
    rehearsal = _find_rehearsal(guard, nodes)
    if rehearsal is None:
        return
    rehearsal.follow(guard)
    for gate in nodes:
        if isinstance(gate, DtypeGate) and rehearsal in gate.guards:
            gate.exec_properties.update(audit.encode_enforce(audit.is_enforced(guard.exec_properties)))


def _find_rehearsal(guard: DtypeGuard, nodes: Sequence[BaseNode]) -> DtypeRehearsal | None:
    return next((node for node in nodes if isinstance(node, DtypeRehearsal) and node.guard_id == guard.id), None)


def _trace_model(evaluator: Evaluator, nodes: Sequence[BaseNode]) -> tuple[Trainer, dict[str, BaseChannel]]:
    """The Trainer, and the graph of a SignatureGen that stands between the two."""
    source = _find_producer(evaluator.inputs.get("model"))
    mending = {}
    if isinstance(source, SignatureGen):
        mending[MENDING_GRAPH] = source.inputs["transform_graph"]
        source = _find_producer(source.inputs["trained_model"])
    if not isinstance(source, Trainer) or source not in nodes:
        raise _CannotRehearse("its model comes from no Trainer of this pipeline, directly or through a SignatureGen")
    return source, mending


def _find_producer(channel: BaseChannel | None) -> BaseNode | None:
    producers = [] if channel is None else tfx_private.producers(channel)
    return producers[0] if len(producers) == 1 else None


def _verify_code(trainer: Trainer) -> None:
    if not has_stock_executor(trainer):
        raise _CannotRehearse(f"{trainer.id} has an executor of its own")
    run_fn = trainer.exec_properties.get("run_fn")
    if isinstance(run_fn, str) and not can_import_elsewhere(run_fn):
        raise _CannotRehearse(f"another process cannot import `{run_fn}`, so move it into a module")


def _pick_early_channels(
    channels: dict[str, BaseChannel], trainer: Trainer, nodes: Sequence[BaseNode]
) -> dict[str, BaseChannel]:
    """A baseline that comes too late is left out, as in a pipeline's first run."""
    early = {}
    for name, channel in channels.items():
        if name not in DtypeRehearsalSpec.INPUTS:
            continue
        if _are_early([channel], trainer, nodes):
            early[name] = channel
        elif name != "baseline_model":
            raise _CannotRehearse(f"its `{name}` may not exist before {trainer.id} runs")
    return early


def _skip_with(evaluator: Evaluator, rehearsal: DtypeRehearsal, trainer: Trainer, nodes: Sequence[BaseNode]) -> None:
    """The config of an Evaluator that a Cond will skip must stop no training. A Cond on the model is taken to hold."""
    if placement.runs_whenever(evaluator, trainer):
        return
    if _are_early(tfx_private.list_condition_channels(evaluator), trainer, nodes):
        tfx_private.copy_conditions(evaluator, to=rehearsal)
        lifting.lift(rehearsal)


def _are_early(channels: Iterable[BaseChannel], trainer: Trainer, nodes: Sequence[BaseNode]) -> bool:
    source_ids = {node_id for channel in channels for node_id in channel.get_data_dependent_node_ids()}
    return all(_can_come_first(node, trainer, nodes) for node in nodes if node.id in source_ids)


def _can_come_first(node: BaseNode, trainer: Trainer, nodes: Sequence[BaseNode]) -> bool:
    """Whether the Trainer can wait for it: it needs no further training, and runs whenever the Trainer does."""
    if placement.comes_before(node, trainer):
        return True
    later_trainers = [
        other for other in nodes if isinstance(other, Trainer) and not placement.comes_before(other, trainer)
    ]
    if any(other is node or placement.comes_before(other, node) for other in later_trainers):
        return False
    return placement.runs_whenever(node, trainer) and placement.can_wait_for(trainer, node)
