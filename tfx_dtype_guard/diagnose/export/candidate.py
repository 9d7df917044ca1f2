"""The facts about the candidate model that the looks at narrowing, skew and serving share."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import tf_keras
from tensorflow.core.protobuf.meta_graph_pb2 import MetaGraphDef

from tfx_dtype_guard.diagnose.export.stage import Stage, find_stage
from tfx_dtype_guard.diagnose.export.transformation import Transformation, describe_graph, describe_signature
from tfx_dtype_guard.diagnose.sample_outputs import SampleOutputs
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.models import SERVING, ModelInfo, UnnamedFunction, all_metrics
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.fit import FitChange, compare_fit
from tfx_dtype_guard.request import CheckRequest

Tensors = Mapping[str, Any]  # by name: dense, sparse or ragged


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A candidate model that loads, with the sample that it can be called on."""

    sample: SampleOutputs
    info: ModelInfo
    meta_graph: MetaGraphDef | None
    keras: tf_keras.Model | None  # only a Keras 2 model whose inputs are known
    scores_classes: bool  # no metric takes its output for a regression's

    labels: frozenset[str]  # the config's label keys
    raw_labels: frozenset[str]  # the raw features that are labels, or that one is made from

    reads_tf_examples: bool
    transformation: Transformation | None
    stage: Stage
    graph_outputs: Tensors  # the TransformGraph's, for the sample; empty if there is none, or it can't be applied

    @property
    def has_serving_signature(self) -> bool:
        return SERVING in self.info.signatures

    @property
    def other_signatures(self) -> list[str]:
        """Those that neither serve nor predict, and so may preprocess."""
        return _list_other_signatures(self.info)

    def transformed_features(self) -> Tensors:
        """The sample's transformed features: the TransformGraph's, or else those of the model's own signatures."""
        if self.graph_outputs:
            return self.graph_outputs
        features = {}
        for key, function in self.info.transformed.items():
            if function in self.other_signatures and key in self.sample.outputs(function):
                features[key] = self.sample.outputs(function)[key]
        return features

    def compare_fit(self, before: Mapping[str, np.ndarray], after: Mapping[str, np.ndarray]) -> FitChange:
        """Takes scores by output. Each label goes with the output that follows it best. The largest change counts."""
        changes = []
        for label in self._label_columns:
            by_output = [compare_fit(label, before[key], after[key]) for key in before if key in after]
            changes.append(max(by_output, key=lambda change: max(change.correlations), default=FitChange()))
        return max(changes, key=lambda change: abs(change.gain), default=FitChange())

    @cached_property
    def _label_columns(self) -> list[Column]:
        columns = []
        for key in sorted(self.labels):
            function = self.info.transformed.get(key)
            if function in self.info.functions:
                columns.append(self.sample.column(self.sample.outputs(function).get(key)))
            else:
                columns.append(self.sample.column(self.sample.features.get(key)))
        return columns

    def trace_label_outputs(self) -> frozenset[str]:
        """The labels, and the graph's outputs that are made from one. It is slow the first time, so ask late."""
        sources = self.sample.sources(UnnamedFunction.TRANSFORM_GRAPH)
        label_sources = self.raw_labels.union(*(sources.get(label, ()) for label in self.labels))
        label_sources -= self.sample.inputs_of(self.info.predicts_with)  # what the model reads is an input as well
        return self.labels | {key for key, made_from in sources.items() if made_from & label_sources}


def describe_candidate(
    request: CheckRequest,
    sample: SampleOutputs,
    evidence: Evidence,
    keras: tf_keras.Model | None,
    meta_graph: MetaGraphDef | None,
) -> Candidate:
    """Gathers the facts, for which it applies the TransformGraph to the sample."""
    assert evidence.models and evidence.sample and evidence.examples
    info = evidence.models[sample.name]
    metrics = all_metrics(evidence.plan, evidence.models)

    labels = frozenset(evidence.plan.model(sample.name).all_keys("label"))
    raw_labels = labels.difference(info.transformed)
    for origin in evidence.sample.label_origins.values():
        raw_labels = raw_labels.union(origin.sources)

    reads_tf_examples = request.payload == "example"
    graph = sample.graph if reads_tf_examples else None
    transformation = describe_graph(graph) if graph else _find_own_transformation(sample, info)
    stage = find_stage(request.examples_stage, sample, evidence.examples.features, transformation)
    graph_outputs = sample.outputs(UnnamedFunction.TRANSFORM_GRAPH) if graph and not stage.sign else {}

    return Candidate(
        sample=sample,
        info=info,
        meta_graph=meta_graph,
        keras=keras if getattr(keras, "inputs", None) else None,
        scores_classes=not any(metric.requirements and metric.requirements.same_scale for metric in metrics),
        labels=labels,
        raw_labels=raw_labels & evidence.examples.features,
        reads_tf_examples=reads_tf_examples,
        transformation=transformation,
        stage=stage,
        graph_outputs=graph_outputs,
    )


def _find_own_transformation(sample: SampleOutputs, info: ModelInfo) -> Transformation | None:
    described = (describe_signature(sample, function) for function in _list_other_signatures(info))
    return max(filter(None, described), key=lambda transformation: len(transformation.positions), default=None)


def _list_other_signatures(info: ModelInfo) -> list[str]:
    return [name for name in info.signatures if name not in (SERVING, info.predicts_with)]
