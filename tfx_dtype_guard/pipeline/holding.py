"""Makes a Pusher, or another node, wait for the verdicts on its model, whatever `Cond` blocks they stand in.

The runners differ on a gate that a `Cond` skips. The local ones go on without it, so it holds nothing back. Vertex
skips all that waits for it. A backstop suits both: a gate under the node's own conditions, on guards that always run.
"""

from collections.abc import Mapping, Sequence

from absl import logging
from tfx.dsl.components.base.base_node import BaseNode

from tfx_dtype_guard.pipeline import ancestry, lifting, placement, tfx_private
from tfx_dtype_guard.pipeline.gate import DtypeGate


def hold_back(node: BaseNode, gates_by_evaluator: Mapping[BaseNode, DtypeGate], nodes: list[BaseNode]) -> None:
    """`node` then runs only if no guard of these gates blocks, and one that decides on its model has run."""
    gates = [gate for gate in gates_by_evaluator.values() if _can_come_first(gate, node)]
    if not gates:
        logging.info("%s waits for no DtypeGate, since no Evaluator checks its model before it", node.id)
        return

    # A pass for another model must not stand in for a skipped check of this one.
    same_model = [gate for evaluator, gate in gates_by_evaluator.items() if ancestry.has_same_model(node, evaluator)]
    deciding = [gate for gate in gates if gate in same_model] or gates
    concurrent = [gate for gate in gates if placement.can_run_together(gate, node)]
    deciding = [gate for gate in deciding if gate in concurrent] or deciding

    skippable = [gate for gate in gates if gate in (*concurrent, *deciding) and not placement.can_wait_for(node, gate)]
    lifted = [gate for gate in skippable if _lift_guard(gate, node)]
    is_decided = any(placement.runs_whenever(gate, node) for gate in deciding)
    if lifted or not is_decided:
        _add_backstop(node, deciding, [gate for gate in lifted if gate not in deciding], nodes)
    for gate in concurrent:
        if gate not in lifted:
            gate.hold(node)


def _can_come_first(gate: DtypeGate, node: BaseNode) -> bool:
    if placement.comes_before(node, gate):
        logging.warning("%s cannot wait for %s, since the pipeline runs it before that check", node.id, gate.id)
        return False
    return True


def _lift_guard(gate: DtypeGate, node: BaseNode) -> bool:
    """Has the gate's guard run whenever `node` does. That is impossible where a Cond may skip its inputs too."""
    (guard,) = gate.guards
    for parent in sorted(tfx_private.list_parents(guard), key=lambda parent: parent.id):
        if not placement.can_wait_for(node, parent):
            logging.warning(
                "%s waits for %s, which needs %s. On Vertex it is skipped whenever a Cond skips that.",
                *(node.id, guard.id, parent.id),
            )
            return False
    lifting.lift(guard)
    return True


def _add_backstop(
    node: BaseNode, deciding: Sequence[DtypeGate], others: Sequence[DtypeGate], nodes: list[BaseNode]
) -> None:
    backstop = _find_backstop(node, [*deciding, *others])
    if backstop is None:
        backstop = DtypeGate.of_several(deciding, others)
        placement.place_beside(backstop, node, nodes)
        # Where Vertex skips the node for a skipped parent, the backstop has nothing to stop, and must not raise.
        backstop.add_upstream_nodes(list(filter(placement.list_vertex_predicates, tfx_private.list_parents(node))))
    backstop.hold(node)
    placement.insert_before(node, [backstop], nodes)


def _find_backstop(node: BaseNode, gates: Sequence[DtypeGate]) -> DtypeGate | None:
    """The backstop that an earlier call, or the user, put before `node`."""
    guards = {guard for gate in gates for guard in gate.guards}
    for candidate in list_upstream_gates(node):
        if guards <= set(candidate.guards) and placement.runs_whenever(candidate, node):
            return candidate
    return None


def list_upstream_gates(node: BaseNode) -> list[DtypeGate]:
    return [upstream for upstream in node.upstream_nodes if isinstance(upstream, DtypeGate)]
