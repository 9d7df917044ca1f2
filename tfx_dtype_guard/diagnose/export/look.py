"""Runs the candidate and the TransformGraph side by side on the sample."""

from collections.abc import Iterator, Mapping
from typing import Any

import tensorflow as tf

from tfx_dtype_guard.diagnose import lineage
from tfx_dtype_guard.diagnose.export import narrowing, saved_graph, skew
from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.evaluator.functions import Uneven
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.evidence import Evidence
from tfx_dtype_guard.evidence.export import Narrowing, Skew
from tfx_dtype_guard.evidence.models import SERVING, all_metrics
from tfx_dtype_guard.examples.rows import RowError
from tfx_dtype_guard.profiling.compare import difference, reranked
from tfx_dtype_guard.request import CheckRequest


class Look:
    def __init__(self, job: CheckRequest, survey: SampleOutputs, evidence: Evidence, keras: Any) -> None:
        self._job, self._survey, self._keras = job, survey, keras
        assert evidence.models and evidence.sample and evidence.examples
        self._loaded = evidence.models[survey.name]
        self.not_checked: list[str] = []
        self._labels = evidence.plan.model(survey.name).all_keys("label")
        raw = {key for key in self._labels if key not in self._loaded.transformed}
        self._raw_labels = (
            raw.union(*(o.sources for o in evidence.sample.label_origins.values())) & evidence.examples.features
        )

        self._scores_classes = not any(
            metric.requirements and metric.requirements.same_scale
            for metric in all_metrics(evidence.plan, evidence.models)
        )

        self._graph: Mapping[str, Any] = {}
        # Transform's own output can have the raw names, and would then be transformed twice.
        already_transformed = "/transformed_examples" in job.files[0]
        if survey.graph and job.payload == "example" and not already_transformed:
            self._graph = survey.outputs(GRAPH)
        if survey.graph and not self._graph:
            self.not_checked.append("skew: the TransformGraph cannot be applied to these examples")
        self.transformed = self._graph or {
            key: survey.outputs(f)[key]
            for key, f in self._loaded.transformed.items()
            if f in self._functions() and key in survey.outputs(f)
        }

    def _functions(self) -> list[str]:
        return [name for name in self._loaded.signatures if name not in (SERVING, self._loaded.predicts_with)]

    def _label_outputs(self) -> set[str]:
        """The graph's outputs that are labels, or made from one."""
        sources = self._survey.sources(GRAPH) if self._graph else {}
        inputs = self._survey.inputs_of(self._loaded.predicts_with)
        raw = self._raw_labels.union(*(sources.get(label, ()) for label in self._labels)) - inputs
        return self._labels | {key for key, made_from in sources.items() if made_from & raw}

    def narrowings(self) -> Iterator[Narrowing]:
        features = self.transformed
        if self._keras is not None:
            casts = list(narrowing.keras_casts(self._keras))
            features = features or {key: value for key, value in self._survey.features.items() if self._takes_raw}
        elif self._graph and SERVING in self._loaded.signatures:
            meta = saved_graph.meta_graph(self._loaded.path)
            casts = list(narrowing.graph_casts(meta, SERVING, self._graph, self._label_outputs()))
        else:
            casts = []
        for cast in dict.fromkeys(casts):
            if cast[0] in features and (found := narrowing.narrowing(cast, self._survey.column(features[cast[0]]))):
                yield found

    @property
    def _takes_raw(self) -> bool:
        """With no Transform in between, or with its output as the examples, the features are the model's inputs."""
        return not hasattr(self._keras, "tft_layer") or "/transformed_examples" in self._job.files[0]

    def skews(self) -> Iterator[Skew]:
        if not self._graph:
            return
        survey, compared = self._survey, False
        for functions in (self._functions(), self._loaded.layers):  # a layer only where no signature will do
            for name in functions if not compared else ():
                ours = survey.outputs(name)
                if not ours or not (name in skew.WHOLE or set(ours) & set(self._graph)):
                    continue
                compared = True
                inputs = set(self._keras.input_names) if self._keras is not None else set()
                if not any(skew.differences(name, ours, self._graph, self._labels, inputs)):
                    continue
                random = self._random(name)
                ours, graph = ({k: v for k, v in each.items() if k not in random} for each in (ours, self._graph))
                if found := tuple(skew.differences(name, ours, graph, self._label_outputs(), inputs)):
                    yield Skew(name, found)
        if not compared:
            self.not_checked.append(
                "skew in preprocessing: the model exports no function that returns the graph's outputs"
            )

    def _random(self, name: str) -> set[str]:
        """The outputs that differ from one call to the next, and so cannot be compared."""
        first, second = self._survey.outputs(name), self._survey.call(name, self._survey.rows)
        random = {key for key in first if difference(dense(first[key]), dense(second[key]))}
        if random:
            self.not_checked.append(f"skew in {len(random)} outputs of `{name}`, which are random")
        return random

    def reranked(self) -> float:
        if not self._graph:
            return 0
        served = (
            [dense(each) for each in self._survey.outputs(SERVING).values()]
            if SERVING in self._loaded.signatures
            else []
        )
        try:
            direct = skew.keras_outputs(self._keras, self._graph)
        except (AttributeError, KeyError, ValueError, TypeError, tf.errors.OpError):
            direct = []
        shares = [
            min(reranked(each.reshape(own.shape), own, self._scores_classes) for each in alike)
            for own in direct
            if own.dtype.kind == "f" and (alike := [e for e in served if e.size == own.size and e.dtype.kind == "f"])
        ]
        if not shares:
            self.not_checked.append("skew in serving: it takes a Keras 2 export whose inputs are the graph's outputs")
        return 0 if not shares or (max(shares) and self._random(SERVING)) else max(shares)

    def labels_needed_to_serve(self) -> tuple[str, ...]:
        if self._job.payload != "example" or SERVING not in self._loaded.signatures:
            return ()
        rows = self._survey.rows.first(2)

        def serves_without(labels: set[str]) -> bool:
            try:
                self._survey.serve(lineage.without(rows, labels))
            except (RowError, Uneven):
                return False
            return True

        needed = [label for label in sorted(self._raw_labels) if not serves_without({label})]
        return tuple(needed) if needed and serves_without(set()) else ()
