"""guarded(): adds guards and gates to a list of components."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tensorflow_model_analysis.proto import config_pb2
from tfx import v1 as tfx

from tfx_dtype_guard import request as job
from tfx_dtype_guard import rules
from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.evaluator.config import make_plan
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.pipeline import ancestry, tfx_private
from tfx_dtype_guard.pipeline.gate import DtypeGate
from tfx_dtype_guard.pipeline.guard import DtypeGuard, as_parameter


def guarded(
    components: Iterable[Any],
    *,
    blocks: Sequence[Any] = (),
    severities: Mapping[str, str] | None = None,
    targets: Mapping[str, str] | None = None,
) -> list[Any]:
    """Returns `components` with a DtypeGuard and a DtypeGate for each Evaluator.

    The Evaluator, every Pusher that may push its model, and the nodes in `blocks` wait for the gate. Faults that the
    EvalConfig alone shows raise UsageError now, before any training. Call it before `Pipeline(...)`.
    """
    nodes = list(dict.fromkeys(components))
    evaluators = [node for node in nodes if isinstance(node, tfx.components.Evaluator)]
    if not evaluators:
        raise UsageError(
            "guarded() found no Evaluator among the components, so there is no eval_config to check against"
        )
    if strangers := [node for node in blocks if node not in nodes]:
        raise UsageError(f"blocks: {getattr(strangers[0], 'id', strangers[0])} is not among the components")
    rules.verify(severities if isinstance(severities, Mapping) else {})
    job.target_names(targets if isinstance(targets, Mapping) else {})
    pushers = [node for node in nodes if ancestry.is_pusher(node)]
    blessing = {each: _expects_blessing(each, pushers) for each in evaluators}
    for evaluator in evaluators:  # before any node is added or changed
        tfx_private.conditions(evaluator)
        _verify_config(evaluator, blessing[evaluator], severities)

    gates = {}
    for evaluator in evaluators:
        gates[evaluator] = gate = _gate_before(evaluator) or _add_guard(evaluator, nodes)
        guard = _guard_of(gate)
        settings = {
            "severities": as_parameter(severities),
            "targets": as_parameter(targets),
            "expects_blessing": int(blessing[evaluator]),
        }
        guard.exec_properties.update({name: value for name, value in settings.items() if value})
        at = nodes.index(evaluator)
        nodes[at:at] = [node for node in (guard, gate) if node not in nodes]
    for node in dict.fromkeys([*pushers, *blocks]):
        concerned = [each for each in evaluators if node in blocks or ancestry.may_push(node, each)]
        for evaluator in concerned:
            node.add_upstream_node(gates[evaluator])
        own = [each for each in concerned if ancestry.same_model(node, each)]
        _stand_in(node, [gates[each] for each in own or concerned], nodes)
    return nodes


def _expects_blessing(evaluator: Any, pushers: list[Any]) -> bool:
    return any(ancestry.reads(pusher, evaluator.outputs["blessing"]) for pusher in pushers)


def _verify_config(evaluator: Any, expects_blessing: bool, severities: Mapping[str, str] | None) -> None:
    settings = evaluator.exec_properties
    given = settings.get("eval_config")
    if not given:
        raise UsageError(f"{evaluator.id} has no eval_config, and the guard needs one to know the labels and metrics")
    if severities is None and (gate := _gate_before(evaluator)):
        earlier = _guard_of(gate).exec_properties.get("severities") or "{}"
        severities = json.loads(earlier) if isinstance(earlier, str) else earlier
    if not isinstance(given, str) or not isinstance(severities or {}, Mapping):
        return  # a runtime parameter, which the guard checks once it has a value
    config = job.parse(given, config_pb2.EvalConfig, f"the eval_config of {evaluator.id}")
    plan = make_plan(config, "model" in evaluator.inputs, "baseline_model" in evaluator.inputs, expects_blessing)
    has_module = bool(settings.get("module_file") or settings.get("module_path"))
    # A metric's module may exist only where the pipeline runs, and the Evaluator's module may register metrics.
    faults = tuple(f for f in plan.faults if not (f.kind == "unknown-metric" and (f.module or has_module)))
    plan = replace(plan, faults=faults, expects_blessing=expects_blessing and faults == plan.faults)
    if errors := [
        v.finding() for v in rules.judge(Evidence(plan, has_module=has_module), severities or {}) if v.blocks
    ]:
        raise UsageError("\n\n".join([f"the eval_config of {evaluator.id} cannot work:", *map(str, errors)]))


def _guard_of(gate: Any) -> Any:
    return tfx_private.producers(gate.inputs["validation_result"])[0]


def _gate_before(evaluator: Any) -> Any:
    """The gate that an earlier call, or the user, put on this Evaluator's own check."""
    for gate in (node for node in evaluator.upstream_nodes if isinstance(node, DtypeGate)):
        guard = _guard_of(gate)
        same_inputs = isinstance(guard, DtypeGuard) and all(
            guard.inputs.get(key) is each for key, each in evaluator.inputs.items()
        )
        if same_inputs and guard.exec_properties["eval_config"] == evaluator.exec_properties["eval_config"]:
            return gate
    return None


def _add_guard(evaluator: Any, nodes: list[Any]) -> Any:
    settings = {
        key: evaluator.exec_properties.get(key)
        for key in ("eval_config", "example_splits", "module_file", "module_path")
    }
    guard = DtypeGuard(
        **evaluator.inputs,
        **settings,
        transform_graph=ancestry.transform_graph(evaluator),
        beam_pipeline_args=tfx_private.beam_arguments(evaluator),
    )
    guard.platform_config = evaluator.platform_config
    for earlier in evaluator.upstream_nodes:
        guard.add_upstream_node(earlier)
    gate = DtypeGate(guard.outputs["validation_result"], blocks=[evaluator])
    for node in (guard, gate):
        _settle(node, evaluator, nodes)
    return gate


def _settle(node: Any, neighbour: Any, nodes: list[Any]) -> None:
    """Gives a new node an id of its own, and its neighbour's conditions."""
    taken = {each.id for each in nodes}
    node.with_id(node.id if node.id not in taken and neighbour.id == "Evaluator" else f"{node.id}_{neighbour.id}")
    while node.id in taken:
        node.with_id(f"{node.id}_2")
    tfx_private.place_beside(node, neighbour)


def _stand_in(node: Any, gates: list[Any], nodes: list[Any]) -> None:
    """A skipped gate holds nothing back. Where all of a node's gates may be skipped, it gets one of its own."""
    results = [gate.inputs["validation_result"] for gate in gates]
    if not gates or any(tfx_private.runs_whenever(gate, node) for gate in gates):
        return  # one of them is sure to run, and the others raise if they do
    guards = {_guard_of(gate) for gate in gates}
    for own in (each for each in node.upstream_nodes if isinstance(each, DtypeGate) and each not in gates):
        if set(tfx_private.producers(own.inputs["validation_result"])) == guards and tfx_private.runs_whenever(
            own, node
        ):
            break
    else:
        own = DtypeGate(results[0] if len(results) == 1 else tfx_private.union(results), blocks=[node])
        _settle(own, node, nodes)
    if own not in nodes:
        nodes.insert(nodes.index(node), own)
