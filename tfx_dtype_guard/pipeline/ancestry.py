"""Where a pipeline's models come from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from tfx import v1 as tfx
from tfx.dsl.components.base.base_node import BaseNode
from tfx.types import BaseChannel

from tfx_dtype_guard.options import ExamplesStage
from tfx_dtype_guard.pipeline import tfx_private

Origin: TypeAlias = BaseNode | str  # the node that made a model, or the path that it was imported from

_MODEL_CARRIERS = ("Model", "InfraBlessing")  # an InfraBlessing can hold a copy of the model


def is_pusher(node: BaseNode) -> bool:
    """Judges by the node's outputs, so that the Vertex, BigQuery and other Pushers count."""
    return any(output.type_name == "PushedModel" for output in node.outputs.values())


def may_push(pusher: BaseNode, evaluator: BaseNode) -> bool:
    """Whether the Pusher may get the Evaluator's model. False only where it is provably fed by another."""
    pushed = _trace_model(pusher)
    evaluated = _trace_model(evaluator)
    if pushed is None or evaluated is None:
        return True
    return not pushed.isdisjoint(evaluated)


def has_same_model(node: BaseNode, evaluator: BaseNode) -> bool:
    """True only where that is certain."""
    origins = _trace_model(node)
    return origins is not None and origins == _trace_model(evaluator)


def reads(node: BaseNode, channel: BaseChannel) -> bool:
    """Whether `node` takes this channel, or stands in a `Cond` on it, directly or through a Resolver."""
    return _lead_to([*node.inputs.values(), *tfx_private.list_condition_channels(node)], channel)


def _lead_to(sources: Iterable[BaseChannel], channel: BaseChannel) -> bool:
    for source in sources:
        if source is channel:
            return True
        for producer in tfx_private.producers(source):
            if isinstance(producer, tfx.dsl.Resolver) and _lead_to(tfx_private.resolver_inputs(producer), channel):
                return True
    return False


def find_transform_graph(evaluator: BaseNode) -> BaseChannel | None:
    """The TransformGraph that the Evaluator's model was trained with, if that is certain."""
    if "model" not in evaluator.inputs:
        return None
    return find_graph_behind(evaluator.inputs["model"])


def find_graph_behind(model: BaseChannel) -> BaseChannel | None:
    """The TransformGraph of the Trainer or SignatureGen that made this model, if that is certain."""
    producers = tfx_private.producers(model)
    if len(producers) != 1:
        return None
    producer = producers[0]
    # A Resolver may yield an older model, which today's graph would show as skewed.
    if producer is None or isinstance(producer, tfx.dsl.Resolver):
        return None

    graphs = [channel for channel in producer.inputs.values() if channel.type_name == "TransformGraph"]
    if graphs or isinstance(producer, tfx.components.Trainer):
        return graphs[0] if len(graphs) == 1 else None
    earlier_models = _list_model_inputs(producer)
    return find_graph_behind(earlier_models[0]) if len(earlier_models) == 1 else None


def find_examples_stage(inputs: Mapping[str, BaseChannel | None]) -> ExamplesStage | None:
    """Whether a guard's examples are the input or the output of its model's Transform, if that is certain."""
    examples, model, graph = inputs.get("examples"), inputs.get("model"), inputs.get("transform_graph")
    if graph is None and model is not None:
        graph = find_graph_behind(model)
    if examples is None or graph is None:
        return None
    transform, *others = tfx_private.producers(graph)
    if others or not isinstance(transform, tfx.components.Transform):
        return None

    sources = _list_sources(examples)
    for stage, channel in [
        (ExamplesStage.TRANSFORMED, transform.outputs.get("transformed_examples")),
        (ExamplesStage.RAW, transform.inputs["examples"]),
    ]:
        known = [] if channel is None else _list_sources(channel)
        if all(any(source is other for other in known) for source in sources):
            return stage
    return None


def _list_sources(examples: BaseChannel) -> list[BaseChannel]:
    """The channel itself, or those that a Resolver picks its examples from."""
    producer, *others = tfx_private.producers(examples)
    if others or not isinstance(producer, tfx.dsl.Resolver):
        return [examples]
    given = [channel for channel in tfx_private.resolver_inputs(producer) if channel.type_name == examples.type_name]
    return [source for channel in given for source in _list_sources(channel)] or [examples]


def _list_model_inputs(node: BaseNode) -> list[BaseChannel]:
    return [channel for channel in node.inputs.values() if channel.type_name in _MODEL_CARRIERS]


def _trace_model(node: BaseNode) -> set[Origin] | None:
    """The origins of the model that a node takes. None, here and below, means that it could be any model."""
    if "model" in node.inputs:
        return _trace_channels([node.inputs["model"]])
    return _trace_channels(_list_model_inputs(node))


def _trace_channels(channels: Sequence[BaseChannel]) -> set[Origin] | None:
    origins: set[Origin] = set()
    for channel in channels:
        for producer in tfx_private.producers(channel):
            traced = _trace_producer(producer)
            if traced is None:
                return None
            origins |= traced
    return origins or None


def _trace_producer(producer: BaseNode | None) -> set[Origin] | None:
    if producer is None:
        return None
    if isinstance(producer, tfx.dsl.Importer):
        uri = producer.exec_properties["artifact_uri"]
        return {uri.rstrip("/")} if isinstance(uri, str) else None  # it may be a runtime parameter

    # A Trainer makes a new model even where it starts from another. Any other node passes its model on.
    earlier_models = _list_model_inputs(producer)
    if isinstance(producer, tfx.components.Trainer) or not earlier_models:
        return {producer}
    return _trace_channels(earlier_models)
