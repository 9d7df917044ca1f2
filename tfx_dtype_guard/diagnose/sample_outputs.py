"""A closer look at the sample: where labels come from, and which other columns could be the label."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.lineage import Call, FeatureLineage
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.evaluator.extractor import BatchExtractor, ExtractedBatch
from tfx_dtype_guard.evaluator.functions import KERAS_CALL, ModelFunction, Uneven
from tfx_dtype_guard.evaluator.tensors import dense, to_column
from tfx_dtype_guard.evidence import LabelCandidate
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.profile import Profile
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.compare import difference, reranked
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.profiling.profile import profile
from tfx_dtype_guard.scan.batch import by_length
from tfx_dtype_guard.words import clip, printable

GRAPH = "the TransformGraph"
SERVING = "serving_default"
_OPTIONS = 8
_DENSE_CELLS = 1 << 24


def extract_most(session: BatchExtractor, rows: Rows) -> ExtractedBatch | None:
    """The rows as one batch; the most of them that can be, where a dense input has several lengths."""
    try:
        return session.extract(rows) if len(rows) else None
    except Uneven as uneven:
        return extract_most(session, max(by_length(rows, uneven), key=len))
    except RowError:
        return None


class SampleOutputs:
    """The candidate model on the sample's good rows. Whatever is computed here is kept, whichever config asks."""

    def __init__(self, session: BatchExtractor, rows: Rows, graph: TransformGraph | None, batch_rows: int) -> None:
        self.rows, self.graph, self._session, self._batch_rows = rows, graph, session, batch_rows
        self.name = next(model.name for model in session.plan.models if model.role == "candidate")
        self.model = session.models[self.name]
        self._outputs: dict[str, Mapping[str, Any]] = {}
        self._sources: dict[str, dict[str, frozenset[str]]] = {}

    def call(self, name: str) -> Call:
        """A function on rows. It leaves out sparse outputs that are too large to compare as dense."""
        graph, decoder, has_schema = self.graph, self._session.decoder, self._session.job.schema is not None
        function = (
            None
            if name == GRAPH
            else ModelFunction(self.name, self.model.loaded, "" if name == KERAS_CALL else name, has_schema)
        )

        def call(rows: Rows) -> dict[str, Any]:
            outputs = function(decoder(rows, function.wanted), rows) if function else graph(rows) if graph else {}
            large = {
                key
                for key, each in outputs.items()
                if isinstance(each, tf.SparseTensor) and each.shape.num_elements() > _DENSE_CELLS
            }
            return {key: each for key, each in outputs.items() if key not in large}

        return call

    def serve(self, rows: Rows) -> None:
        """Calls serving_default as a server would: no schema stands between a request and the model."""
        function = ModelFunction(self.name, self.model.loaded, SERVING)
        plain = Decoder(self._session.job, self._session.decoder.kinds, use_schema=False)
        function(plain(rows, function.wanted), rows)

    def outputs(self, name: str) -> Mapping[str, Any]:
        """What a function gives for the sample; nothing if it fails."""
        if name not in self._outputs:
            self._outputs[name] = {}
            with contextlib.suppress(RowError, Uneven):
                self._outputs[name] = self.call(name)(self.rows) if len(self.rows) else {}
        return self._outputs[name]

    def sources(self, name: str) -> dict[str, frozenset[str]]:
        if name not in self._sources:
            self._sources[name] = self._swaps.sources(self.call(name)) if self._swaps else {}
        return self._sources[name]

    @cached_property
    def _swaps(self) -> FeatureLineage | None:
        usable = self._session.job.payload == "example" and len(self.rows) > 1
        return FeatureLineage(self.rows, self._batch_rows) if usable else None

    @cached_property
    def features(self) -> dict[str, Any]:
        with contextlib.suppress(RowError):
            return self._session.decoder(self.rows) if len(self.rows) else {}
        return {}

    def column(self, value: Any) -> Column:
        return to_column(value, len(self.rows))

    def _raw(self, name: str) -> Column:
        return self.column(self._session.decoder(self.rows, [name]).get(name))

    def raw_profile(self, name: str) -> Profile:
        return profile(self._raw(name), self.rows.record_ids, "label")

    def inputs_of(self, function: str) -> frozenset[str]:
        return frozenset().union(*self.sources(function).values()) if function else frozenset()

    def class_names(self, function: str, key: str) -> dict[int, str]:
        """For class ids that are made from one string feature."""
        sources = self.sources(function).get(key, ())
        if len(sources) != 1 or key not in self.outputs(function):
            return {}
        (source,) = sources
        raw = self._raw(source)
        names, ids = raw.dense, self.column(self.outputs(function)[key]).dense
        if names is None or ids is None or raw.dtype != "string" or names.size != ids.size or ids.dtype.kind != "i":
            return {}
        pairs = set(zip(ids.ravel().tolist(), names.ravel().tolist(), strict=True))
        once = [i for i, _ in pairs]
        return {i: clip(printable(name), 60) for i, name in pairs if once.count(i) == 1}

    def served_correlation(self, output: str, label: Column, scores: Column) -> float | None:
        """How serving_default agrees with the label, where it returns what `scores` are, but with other values."""
        if SERVING not in self.model.signatures or (own := scores.dense) is None or len(own) != len(self.rows):
            return None
        outputs = self.outputs(SERVING)
        served = [dense(each) for each in ([outputs[output]] if output in outputs else outputs.values())]
        alike = [
            each.reshape(own.shape)
            for each in served
            if each.size == own.size and each.dtype.kind == own.dtype.kind == "f"
        ]

        def differs(other: np.ndarray) -> bool:  # by more than a softmax or an un-scaling
            both_probabilities = all(each.min() >= 0 and each.max() <= 1 for each in (own, other))
            return bool(difference(other, own)) if both_probabilities else reranked(other, own, True) > 0.02

        return (
            max((correlation(label, Column(each)) for each in alike), default=None)
            if all(map(differs, alike))
            else None
        )

    def options(
        self, session: BatchExtractor, done: ExtractedBatch, key: OutputKey, predicts_with: str
    ) -> tuple[LabelCandidate, ...]:
        """The columns that agree best with an output's predictions, and those made from its configured label."""
        scores = session.columns(done, key)[1]
        label = session.plan.model(key[0]).key("label", key[1])
        if len(done.rows) != len(self.rows):
            return ()
        scored = [
            (correlation(column, scores), function, name, column)
            for function, name, column in self._columns(predicts_with)
        ]
        scored.sort(key=lambda each: -each[0])
        inputs, options = self.inputs_of(predicts_with), []
        for rank, (score, function, name, column) in enumerate(scored):
            sources = self.sources(function).get(name, frozenset()) if function else frozenset([name])
            is_input = sources <= inputs
            if label in (name, *sources) or rank < _OPTIONS:
                seen = profile(column, self.rows.record_ids, "label")
                options.append(LabelCandidate(name, function, seen, score, sources, is_input, function == GRAPH))
        return tuple(options)

    def _columns(self, predicts_with: str) -> Iterator[tuple[str, str, Column]]:
        yield from (("", name, self.column(value)) for name, value in self.features.items())
        signatures = [name for name in self.model.signatures if name not in (predicts_with, SERVING)]
        seen: set[str] = set()
        # A layer works only where the model loads as Keras, and the graph not at all: each is a last resort.
        for functions in (signatures, self.model.layers, [GRAPH] if self.graph else []):
            found = [(f, name, value) for f in functions for name, value in self.outputs(f).items() if name not in seen]
            yield from ((function, name, to_column(dense(value), 0)) for function, name, value in found)
            seen |= {name for _, name, _ in found}
