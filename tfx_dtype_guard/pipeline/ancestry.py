"""Where a pipeline's models come from."""

from typing import Any

from tfx import v1 as tfx

from tfx_dtype_guard.pipeline import tfx_private

_CARRIERS = ("Model", "InfraBlessing")  # an InfraBlessing can hold a copy of the model


def is_pusher(node: Any) -> bool:
    """By what it gives, so that the Vertex, BigQuery and other Pushers count."""
    return any(output.type_name == "PushedModel" for output in node.outputs.values())


def model_inputs(node: Any) -> list[Any]:
    return [source for source in node.inputs.values() if source.type_name in _CARRIERS]


def origins(sources: list[Any]) -> set[Any] | None:
    """The nodes that made these models, or the paths that they were imported from. None if it could be any."""
    found: set[Any] = set()
    for node in (node for source in sources for node in tfx_private.producers(source)):
        if node is None:
            return None
        if isinstance(node, tfx.dsl.Importer):
            if not isinstance(uri := node.exec_properties["artifact_uri"], str):
                return None
            found.add(uri.rstrip("/"))
        elif isinstance(node, tfx.components.Trainer) or not model_inputs(node):
            found.add(node)
        elif (earlier := origins(model_inputs(node))) is None:
            return None
        else:
            found |= earlier
    return found or None


def _model_origins(node: Any) -> set[Any] | None:
    return origins([node.inputs["model"]] if "model" in node.inputs else model_inputs(node))


def may_push(pusher: Any, evaluator: Any) -> bool:
    """False only where the Pusher is provably fed by another model."""
    pushed, evaluated = _model_origins(pusher), _model_origins(evaluator)
    return pushed is None or evaluated is None or bool(pushed & evaluated)


def same_model(node: Any, evaluator: Any) -> bool:
    """True only where that is certain."""
    return _model_origins(node) is not None and _model_origins(node) == _model_origins(evaluator)


def reads(node: Any, source: Any) -> bool:
    """Whether `node` takes this channel, directly or through a Resolver."""
    producers = [each for given in node.inputs.values() for each in tfx_private.producers(given)]
    resolvers = [each for each in producers if isinstance(each, tfx.dsl.Resolver)]
    return any(given is source for given in node.inputs.values()) or any(reads(each, source) for each in resolvers)


def transform_graph(evaluator: Any) -> Any:
    """The TransformGraph that the Evaluator's model was trained with, if that is certain."""
    pending = [evaluator.inputs["model"]] if "model" in evaluator.inputs else []
    while len(pending) == 1 and len(nodes := tfx_private.producers(pending[0])) == 1:
        node = nodes[0]
        if node is None or isinstance(node, tfx.dsl.Resolver):
            break  # it may yield an older model, which today's graph would show as skewed
        graphs = [source for source in node.inputs.values() if source.type_name == "TransformGraph"]
        if graphs or isinstance(node, tfx.components.Trainer):
            return graphs[0] if len(graphs) == 1 else None
        pending = model_inputs(node)
    return None
