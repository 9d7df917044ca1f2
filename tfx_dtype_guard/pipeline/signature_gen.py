"""The component that mends an export."""

import logging
from typing import Any, ClassVar

from tfx import types
from tfx.dsl.components.base import base_executor, executor_spec
from tfx.types import standard_artifacts
from tfx.types.component_spec import ChannelParameter

from tfx_dtype_guard.errors import UsageError
from tfx_dtype_guard.model_copy import write_mended_artifact
from tfx_dtype_guard.pipeline import tfx_private
from tfx_dtype_guard.pipeline.artifact import Artifacts
from tfx_dtype_guard.pipeline.shipping import ShippedComponent, verify_release


class SignatureGenSpec(types.ComponentSpec):
    """The inputs are optional only to TFX: where a required one resolves to nothing, it fails the node in silence."""

    PARAMETERS: ClassVar[dict[str, Any]] = {}
    INPUTS: ClassVar = {
        "trained_model": ChannelParameter(type=standard_artifacts.Model, optional=True),  # no output may share its key
        "transform_graph": ChannelParameter(type=standard_artifacts.TransformGraph, optional=True),
    }
    OUTPUTS: ClassVar = {"model": ChannelParameter(type=standard_artifacts.Model)}


class Executor(base_executor.BaseExecutor):
    """Writes the copy. Where it raises, TFX publishes no model."""

    def Do(self, input_dict: Artifacts, output_dict: Artifacts, exec_properties: dict[str, Any]) -> None:
        verify_release(exec_properties)
        model = _take_one(input_dict, "trained_model")
        graph = _take_one(input_dict, "transform_graph")
        (copy,) = output_dict["model"]

        saved_model = tfx_private.serving_model_path(model.uri, tfx_private.is_old_model_artifact(model))
        write_mended_artifact(model.uri, saved_model, graph.uri, copy.uri)
        logging.info("SignatureGen: %s is the copy of %s", copy.uri, model.uri)


def _take_one(inputs: Artifacts, name: str) -> types.Artifact:
    artifacts = inputs.get(name) or []
    if len(artifacts) != 1:
        raise UsageError(f"SignatureGen: expected one artifact for `{name}`, but its channel gives {len(artifacts)}")
    return artifacts[0]


class SignatureGen(ShippedComponent):
    """Publishes a copy of a trained model with the signature `transform_features`, which returns Transform's label.

    Give its output `model` to the Evaluator and the Pusher. It fails if the model was not trained with this graph.
    """

    SPEC_CLASS = SignatureGenSpec
    EXECUTOR_SPEC = executor_spec.ExecutorClassSpec(Executor)

    def __init__(self, model: types.BaseChannel, transform_graph: types.BaseChannel) -> None:
        if model is None or transform_graph is None:
            raise UsageError("SignatureGen needs a channel for `model`, and one for `transform_graph`")
        copy = types.Channel(type=standard_artifacts.Model)
        super().__init__(spec=SignatureGenSpec(trained_model=model, transform_graph=transform_graph, model=copy))
