"""guarded(): adds guards and gates to a list of components."""

import contextlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from tfx.components import Evaluator
from tfx.dsl.components.base.base_node import BaseNode

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.keywords import takes_options
from tfx_dtype_guard.options import FrontEnd
from tfx_dtype_guard.pipeline import ancestry, audit, drivers, parameters, placement, rehearsal_wiring, tfx_private
from tfx_dtype_guard.pipeline.config_check import verify_config
from tfx_dtype_guard.pipeline.gate import DtypeGate
from tfx_dtype_guard.pipeline.guard import DtypeGuard
from tfx_dtype_guard.pipeline.holding import hold_back, list_upstream_gates
from tfx_dtype_guard.rehearsal.options import DEFAULT_SECONDS

_EVALUATOR_PROPERTIES = ("eval_config", "example_splits", "module_file", "module_path")  # its guard gets the same


@takes_options(FrontEnd.GUARDED)
def guarded(
    components: Iterable[BaseNode],
    *,
    blocks: Iterable[BaseNode] = (),
    enforce: bool = True,
    rehearse: bool = False,
    rehearsal_seconds: int = DEFAULT_SECONDS,
    **options: Any,
) -> list[BaseNode]:
    """Returns `components` with a DtypeGuard and a DtypeGate for each Evaluator.

    The Evaluator, every Pusher that may push its model, and the nodes in `blocks` wait for the gate. The other
    arguments go to each guard. Faults that the EvalConfig alone shows raise UsageError now, before any training.
    With `rehearse=True` each Trainer waits for a check of its own code's export, after one step of training.
    With `enforce=False` the verdicts are recorded, and nothing raises or blocks. Call it before `Pipeline(...)`.
    """
    audit.verify_enforce(enforce)
    nodes = list(dict.fromkeys(components))
    with audit.tolerating(enforce), _undoing_on_failure(nodes):
        # Every refusal comes before any node is added or changed.
        options = audit.keep_usable(options, enforce)
        seconds = rehearsal_wiring.find_time_limit(rehearse, rehearsal_seconds, enforce)
        evaluators = _verify_pipeline(nodes, options, enforce)
        with audit.tolerating(enforce):
            held = _list_blocks(blocks, nodes, evaluators)

        gates = {evaluator: _add_guard_and_gate(evaluator, nodes, options, enforce) for evaluator in evaluators}
        for evaluator, gate in gates.items():
            (guard,) = gate.guards
            if seconds is not None:
                rehearsal_wiring.add_rehearsal(evaluator, guard, nodes, seconds)
            rehearsal_wiring.follow_guard(guard, nodes)
        if enforce:
            _hold_back_all(gates, held, nodes)
    return nodes


@contextlib.contextmanager
def _undoing_on_failure(nodes: list[BaseNode]) -> Iterator[None]:
    """Takes the new nodes out again, since a pipeline with half of their edges would not compile."""
    given = list(nodes)
    neighbours = {node: {*node.upstream_nodes, *node.downstream_nodes} for node in given}
    try:
        yield
    except Exception:
        nodes[:] = given
        for node in given:
            for upstream in node.upstream_nodes - neighbours[node]:
                node.remove_upstream_node(upstream)
            for downstream in node.downstream_nodes - neighbours[node]:
                node.remove_downstream_node(downstream)
        raise


def _verify_pipeline(nodes: Sequence[BaseNode], options: Mapping[str, Any], enforce: bool) -> list[Evaluator]:
    """Returns the Evaluators that can be guarded. In audit mode, a faulty config is left for the guard to record."""
    evaluators = [node for node in nodes if isinstance(node, Evaluator)]
    if not evaluators:
        raise UsageError(
            "guarded() found no Evaluator among the components, so there is no eval_config to check against"
        )
    for evaluator in evaluators:
        tfx_private.require_outside_pipeline(evaluator)
        with audit.tolerating(enforce):
            verify_config(evaluator, _expects_blessing(evaluator, nodes), _find_severities(evaluator, options))
    return [evaluator for evaluator in evaluators if evaluator.exec_properties.get("eval_config")]


def _list_blocks(blocks: object, nodes: Sequence[BaseNode], evaluators: Sequence[Evaluator]) -> list[BaseNode]:
    """Verifies the argument, and reads it only once, since it may be a generator."""
    if isinstance(blocks, str) or not isinstance(blocks, Iterable):
        raise UsageError(f"blocks: expected a list of components, not {type(blocks).__name__}")
    listed = list(blocks)
    for node in listed:
        if node not in nodes:
            raise UsageError(f"blocks: {getattr(node, 'id', node)} is not among the components")
        if all(placement.comes_before(node, evaluator) for evaluator in evaluators):
            raise UsageError(f"blocks: {node.id} runs before the Evaluator, so it cannot wait for the check")
    return listed


def _expects_blessing(evaluator: Evaluator, nodes: Sequence[BaseNode]) -> bool:
    return any(ancestry.reads(pusher, evaluator.outputs["blessing"]) for pusher in filter(ancestry.is_pusher, nodes))


def _find_severities(evaluator: Evaluator, options: Mapping[str, Any]) -> object:
    """Those of this call, or else those that the Evaluator's guard has already. They may be a runtime parameter."""
    severities = options.get("severities")
    gate = _find_gate(evaluator)
    if severities is None and gate is not None:
        stored = gate.guards[0].exec_properties.get("severities") or "{}"
        severities = json.loads(stored) if isinstance(stored, str) else stored
    return severities or {}


def _add_guard_and_gate(
    evaluator: Evaluator, nodes: list[BaseNode], options: Mapping[str, Any], enforce: bool
) -> DtypeGate:
    gate = _find_gate(evaluator) or _create_guard_and_gate(evaluator, nodes)
    (guard,) = gate.guards
    _configure_guard(guard, options, _expects_blessing(evaluator, nodes))
    placement.insert_before(evaluator, [guard, gate], nodes)
    _set_enforce(guard, nodes, enforce)
    gate.hold(evaluator)  # in audit mode too, so that the verdict is recorded before the Evaluator can crash
    return gate


def _find_gate(evaluator: Evaluator) -> DtypeGate | None:
    """The gate that an earlier call, or the user, put on this Evaluator's own check."""
    for gate in list_upstream_gates(evaluator):
        if len(gate.guards) == 1 and _checks_the_same(gate.guards[0], evaluator):
            return gate
    return None


def _checks_the_same(guard: BaseNode, evaluator: Evaluator) -> bool:
    if not isinstance(guard, DtypeGuard):
        return False
    same_inputs = all(guard.inputs.get(key) is channel for key, channel in evaluator.inputs.items())
    return same_inputs and guard.exec_properties["eval_config"] == evaluator.exec_properties["eval_config"]


def _create_guard_and_gate(evaluator: Evaluator, nodes: Sequence[BaseNode]) -> DtypeGate:
    """Makes a guard that runs where and when the Evaluator would, and the gate between the two."""
    properties = {key: evaluator.exec_properties.get(key) for key in _EVALUATOR_PROPERTIES}
    guard = DtypeGuard(
        **evaluator.inputs,
        **properties,
        transform_graph=ancestry.find_transform_graph(evaluator),
        beam_pipeline_args=tfx_private.beam_arguments(evaluator),
    )
    guard.platform_config = evaluator.platform_config
    guard.add_upstream_nodes(evaluator.upstream_nodes)
    gate = DtypeGate(guard.outputs["validation_result"])
    placement.place_beside(guard, evaluator, nodes)
    placement.place_beside(gate, evaluator, nodes)
    return gate


def _configure_guard(guard: DtypeGuard, options: Mapping[str, Any], expects_blessing: bool) -> None:
    """The guard may be an earlier call's or the user's, so it keeps what this call doesn't set."""
    changes = {name: value for name, value in options.items() if value is not None}
    if expects_blessing:
        changes["expects_blessing"] = True
    guard.exec_properties.update(parameters.encode_properties(changes))
    if "beam_pipeline_args" in changes:  # in place of the Evaluator's own; TFX puts the pipeline's before them
        tfx_private.set_beam_arguments(guard, changes["beam_pipeline_args"])


def _set_enforce(guard: DtypeGuard, nodes: Sequence[BaseNode], enforce: bool) -> None:
    """On the guard and on all its gates, among them an earlier call's."""
    guard.exec_properties.update(audit.encode_enforce(enforce))
    for gate in nodes:
        if isinstance(gate, DtypeGate) and guard in gate.guards:
            gate.exec_properties.update(audit.encode_enforce(enforce))
            for held in () if enforce else gate.downstream_nodes:
                tfx_private.remove_driver(held, drivers.VerifyReusedVerdict)


def _hold_back_all(gates: Mapping[Evaluator, DtypeGate], blocks: Sequence[BaseNode], nodes: list[BaseNode]) -> None:
    for node in dict.fromkeys([*filter(ancestry.is_pusher, nodes), *blocks]):
        relevant = [evaluator for evaluator in gates if node in blocks or ancestry.may_push(node, evaluator)]
        hold_back(node, {evaluator: gates[evaluator] for evaluator in relevant}, nodes)
