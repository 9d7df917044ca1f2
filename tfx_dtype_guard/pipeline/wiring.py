"""guarded(): adds guards and gates to a list of components."""

import json
import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tfx.components import Evaluator
from tfx.dsl.components.base.base_node import BaseNode

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.keywords import takes_options
from tfx_dtype_guard.options import FrontEnd
from tfx_dtype_guard.pipeline import ancestry, parameters, tfx_private
from tfx_dtype_guard.pipeline.config_check import verify_config
from tfx_dtype_guard.pipeline.gate import DtypeGate
from tfx_dtype_guard.pipeline.guard import DtypeGuard

_EVALUATOR_PROPERTIES = ("eval_config", "example_splits", "module_file", "module_path")  # its guard gets the same


@takes_options(FrontEnd.GUARDED)
def guarded(components: Iterable[BaseNode], *, blocks: Sequence[BaseNode] = (), **options: Any) -> list[BaseNode]:
    """Returns `components` with a DtypeGuard and a DtypeGate for each Evaluator.

    The Evaluator, every Pusher that may push its model, and the nodes in `blocks` wait for the gate. The other
    arguments go to each guard. Faults that the EvalConfig alone shows raise UsageError now, before any training.
    Call it before `Pipeline(...)`.
    """
    nodes = list(dict.fromkeys(components))
    evaluators = [node for node in nodes if isinstance(node, Evaluator)]
    pushers = [node for node in nodes if ancestry.is_pusher(node)]

    # Every refusal comes before any node is added or changed.
    _verify_nodes(nodes, evaluators, blocks)
    parameters.verify_known_values(options)
    for evaluator in evaluators:
        tfx_private.require_outside_pipeline(evaluator)
        verify_config(evaluator, _expects_blessing(evaluator, pushers), _find_severities(evaluator, options))

    gates = {}
    for evaluator in evaluators:
        gate = _find_gate(evaluator) or _create_guard_and_gate(evaluator, nodes)
        guard = _find_guard(gate)
        _configure_guard(guard, options, _expects_blessing(evaluator, pushers))
        _insert_before(evaluator, [guard, gate], nodes)
        gates[evaluator] = gate

    for node in dict.fromkeys([*pushers, *blocks]):
        relevant = [evaluator for evaluator in evaluators if node in blocks or ancestry.may_push(node, evaluator)]
        _hold_back(node, {evaluator: gates[evaluator] for evaluator in relevant}, nodes)
    return nodes


def _verify_nodes(nodes: Sequence[BaseNode], evaluators: Sequence[Evaluator], blocks: Sequence[BaseNode]) -> None:
    if not evaluators:
        raise UsageError(
            "guarded() found no Evaluator among the components, so there is no eval_config to check against"
        )
    for node in blocks:
        if node not in nodes:
            raise UsageError(f"blocks: {getattr(node, 'id', node)} is not among the components")


def _expects_blessing(evaluator: Evaluator, pushers: Sequence[BaseNode]) -> bool:
    return any(ancestry.reads(pusher, evaluator.outputs["blessing"]) for pusher in pushers)


def _find_severities(evaluator: Evaluator, options: Mapping[str, Any]) -> object:
    """Those of this call, or else those that the Evaluator's guard has already. They may be a runtime parameter."""
    severities = options.get("severities")
    gate = _find_gate(evaluator)
    if severities is None and gate is not None:
        stored = _find_guard(gate).exec_properties.get("severities") or "{}"
        severities = json.loads(stored) if isinstance(stored, str) else stored
    return severities or {}


def _find_gate(evaluator: Evaluator) -> DtypeGate | None:
    """The gate that an earlier call, or the user, put on this Evaluator's own check."""
    for gate in _list_upstream_gates(evaluator):
        if _checks_the_same(_find_guard(gate), evaluator):
            return gate
    return None


def _list_upstream_gates(node: BaseNode) -> list[DtypeGate]:
    return [upstream for upstream in node.upstream_nodes if isinstance(upstream, DtypeGate)]


def _list_guards(gate: DtypeGate) -> list[BaseNode | None]:
    """The nodes whose results a gate reads. Only a backstop gate has several."""
    return tfx_private.producers(gate.inputs["validation_result"])


def _find_guard(gate: DtypeGate) -> BaseNode:
    return _list_guards(gate)[0]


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
    for upstream in evaluator.upstream_nodes:
        guard.add_upstream_node(upstream)
    gate = DtypeGate(guard.outputs["validation_result"], blocks=[evaluator])
    _place_beside(guard, evaluator, nodes)
    _place_beside(gate, evaluator, nodes)
    return gate


def _configure_guard(guard: DtypeGuard, options: Mapping[str, Any], expects_blessing: bool) -> None:
    """The guard may be an earlier call's or the user's, so it keeps what this call doesn't set."""
    changes = {name: value for name, value in options.items() if value is not None}
    if expects_blessing:
        changes["expects_blessing"] = True
    guard.exec_properties.update(parameters.encode_properties(changes))


def _hold_back(node: BaseNode, gates: Mapping[Evaluator, DtypeGate], nodes: list[BaseNode]) -> None:
    """Makes a node wait for the gates of these Evaluators."""
    if not gates:
        logging.info("%s waits for no DtypeGate, since no Evaluator checks its model", node.id)
        return
    for gate in gates.values():
        node.add_upstream_node(gate)

    # A gate that a Cond skips holds nothing back, and a pass for another model must not stand in for it.
    same_model_gates = [gate for evaluator, gate in gates.items() if ancestry.has_same_model(node, evaluator)]
    deciding_gates = same_model_gates or list(gates.values())
    if any(tfx_private.runs_whenever(gate, node) for gate in deciding_gates):
        return  # one of them is sure to run, and the others raise if they do
    backstop = _find_backstop(node, deciding_gates) or _create_backstop(node, deciding_gates, nodes)
    _insert_before(node, [backstop], nodes)


def _create_backstop(node: BaseNode, gates: Sequence[DtypeGate], nodes: Sequence[BaseNode]) -> DtypeGate:
    """A backstop is a gate that runs whenever `node` does, and raises if all the guards of `gates` were skipped."""
    results = [gate.inputs["validation_result"] for gate in gates]
    any_result = results[0] if len(results) == 1 else tfx_private.union(results)
    backstop = DtypeGate(any_result, blocks=[node])
    _place_beside(backstop, node, nodes)
    return backstop


def _find_backstop(node: BaseNode, gates: Sequence[DtypeGate]) -> DtypeGate | None:
    """The backstop that an earlier call, or the user, put before `node`."""
    guards = {_find_guard(gate) for gate in gates}
    for candidate in _list_upstream_gates(node):
        if set(_list_guards(candidate)) == guards and tfx_private.runs_whenever(candidate, node):
            return candidate
    return None


def _place_beside(node: BaseNode, neighbour: BaseNode, nodes: Sequence[BaseNode]) -> None:
    """Gives a new node an id of its own, and its neighbour's conditions."""
    taken_ids = {other.id for other in nodes}
    node_id = node.id
    if node_id in taken_ids or neighbour.id != "Evaluator":
        node_id = f"{node_id}_{neighbour.id}"
    while node_id in taken_ids:
        node_id = f"{node_id}_2"
    node.with_id(node_id)
    tfx_private.copy_conditions(neighbour, to=node)


def _insert_before(successor: BaseNode, additions: Sequence[BaseNode], nodes: list[BaseNode]) -> None:
    for node in additions:
        if node not in nodes:
            nodes.insert(nodes.index(successor), node)
