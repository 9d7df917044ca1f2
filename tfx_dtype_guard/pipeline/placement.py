"""Where a node stands: its id, its place in the list, what comes before it, and the conditions under which it runs."""

from collections.abc import Sequence

from tfx import v1 as tfx
from tfx.dsl.components.base.base_node import BaseNode

from tfx_dtype_guard.pipeline import predicates, tfx_private

_PLAIN_IDS = ("Evaluator", "Trainer")  # beside these, a new node's id needs no ending


def place_beside(node: BaseNode, neighbour: BaseNode, nodes: Sequence[BaseNode]) -> None:
    """Gives a new node an id of its own, and its neighbour's conditions."""
    taken_ids = {other.id for other in nodes}
    node_id = node.id
    if node_id in taken_ids or neighbour.id not in _PLAIN_IDS:
        node_id = f"{node_id}_{neighbour.id}"
    while node_id in taken_ids:
        node_id = f"{node_id}_2"
    node.with_id(node_id)
    tfx_private.copy_conditions(neighbour, to=node)


def insert_before(successor: BaseNode, additions: Sequence[BaseNode], nodes: list[BaseNode]) -> None:
    for node in additions:
        if node not in nodes:
            nodes.insert(nodes.index(successor), node)


def comes_before(node: BaseNode, other: BaseNode) -> bool:
    """Whether `other` waits for `node`, directly or not."""
    return node in _list_ancestors(other, through_resolvers=True)


def runs_whenever(node: BaseNode, other: BaseNode) -> bool:
    """On the local runners, where only its own conditions skip a node."""
    return predicates.imply(tfx_private.list_predicates(other), tfx_private.list_predicates(node))


def can_run_together(node: BaseNode, other: BaseNode) -> bool:
    return predicates.can_all_hold([*tfx_private.list_predicates(node), *tfx_private.list_predicates(other)])


def can_wait_for(node: BaseNode, upstream: BaseNode) -> bool:
    """Whether Vertex would still run `node` as often as it does now."""
    return predicates.imply(list_vertex_predicates(node), list_vertex_predicates(upstream))


def list_vertex_predicates(node: BaseNode) -> list[tfx_private.Predicate]:
    """Vertex skips all that comes after a skipped task. TFX gives a Resolver's task no condition and no upstream."""
    lineage = [node, *_list_ancestors(node, through_resolvers=False)]
    tasks = [task for task in lineage if not isinstance(task, tfx.dsl.Resolver)]
    return [predicate for task in tasks for predicate in tfx_private.list_predicates(task)]


def _list_ancestors(node: BaseNode, through_resolvers: bool) -> set[BaseNode]:
    ancestors: set[BaseNode] = set()
    waiting = [node]
    while waiting:
        current = waiting.pop()
        if through_resolvers or not isinstance(current, tfx.dsl.Resolver):
            parents = tfx_private.list_parents(current) - ancestors
            ancestors |= parents
            waiting.extend(parents)
    return ancestors
