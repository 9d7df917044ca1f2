"""Calls any function of the candidate model, or the TransformGraph, on the sample."""

from collections.abc import Collection, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.diagnose.lineage import FeatureLineage
from tfx_dtype_guard.diagnose.transform_graph import TransformGraph
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evaluator.tensors import to_column
from tfx_dtype_guard.evidence.models import SERVING, UnnamedFunction
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven
from tfx_dtype_guard.profiling.column import Column

GRAPH = UnnamedFunction.TRANSFORM_GRAPH
_MAX_DECODES = 6  # for some features each; then all are built, as for the labels of many outputs
_MAX_DENSE_CELLS = 1 << 24  # a sparse output is compared as a dense one, which must fit in memory


class SampleOutputs:
    """What the candidate model's functions give for the sample's good rows.

    Nothing here depends on the config, so each function is called once, however many trials ask.
    """

    def __init__(self, extractor: BatchExtractor, rows: Rows, graph: TransformGraph | None, batch_rows: int) -> None:
        self.rows = rows
        self.graph = graph
        self.name = extractor.plan.candidate.name
        self.model = extractor.models[self.name]
        self._request = extractor.request
        self._decoder = extractor.decoder
        self._batch_rows = batch_rows
        self._decoded: dict[frozenset[str], dict[str, Any]] = {}  # the sample's features, by those that were wanted
        self._outputs: dict[str, Mapping[str, Any]] = {}
        self._sources: dict[str, dict[str, frozenset[str]]] = {}

    def call(self, function: str, rows: Rows) -> dict[str, Any]:
        """Calls a function on any rows. Sparse outputs that are too large to compare are left out."""
        if function == GRAPH:
            outputs = self.graph(rows) if self.graph else {}
        else:
            name = "" if function == UnnamedFunction.KERAS_MODEL else function
            called = ModelFunction(self.name, self.model.loaded, name, has_schema=self._request.schema is not None)
            outputs = called(self._decode(rows, called.features), rows)
        return {key: tensor for key, tensor in outputs.items() if not _is_too_large(tensor)}

    def _decode(self, rows: Rows, wanted: Collection[str]) -> dict[str, Any]:
        """Decoding verifies every feature, however few are wanted, so it is seldom done for the sample."""
        if rows is not self.rows:
            return self._decoder(rows, wanted)
        key = frozenset(wanted)
        if key not in self._decoded:
            self._decoded[key] = self._decoder(rows, wanted) if len(self._decoded) < _MAX_DECODES else self.features
        return self._decoded[key]

    def serve(self, rows: Rows) -> None:
        """Calls serving_default as a server would: no schema stands between a request and the model."""
        function = ModelFunction(self.name, self.model.loaded, SERVING)
        plain = Decoder(self._request, self._decoder.kinds_by_folder, use_schema=False)
        function(plain(rows, function.features), rows)

    def outputs(self, function: str) -> Mapping[str, Any]:
        """What a function gives for the sample; nothing if it fails."""
        if function not in self._outputs:
            try:
                self._outputs[function] = self.call(function, self.rows) if len(self.rows) else {}
            except (RowError, Uneven):
                self._outputs[function] = {}
        return self._outputs[function]

    def note_predictions(self, extractor: BatchExtractor, batch: ExtractedBatch) -> None:
        """Takes a signature's outputs from the sample's own batch, since the model may be costly to call again."""
        function = extractor.predictor.describe(self.name, batch.features).function
        if not extractor.predictor.can_be_spared or function not in self.model.signatures:
            return
        specs = self.model.loaded.signatures[function].structured_outputs
        if all(isinstance(spec, tf.Tensor | tf.TensorSpec) for spec in specs.values()):  # the batch has padded others
            predictions = batch.predictions(self.name)
            by_key = predictions if len(specs) > 1 else dict.fromkeys(specs, predictions)
            self._outputs[function] = {key: tf.constant(array, specs[key].dtype) for key, array in by_key.items()}

    def takes_one_row(self, function: str) -> bool:
        """The Evaluator's first batch has one. Its lists then arrive dense, which a layer for sparse ones refuses."""
        if not self.outputs(function):
            return False
        try:
            return bool(self.call(function, self.rows.take(np.arange(1))))
        except (RowError, Uneven):
            return False

    def outputs_of_signature(self, signature: Any) -> Mapping[str, Any]:
        """The same for a signature that the model doesn't have. It is called each time."""
        model = SimpleNamespace(signatures={SERVING: signature})
        called = ModelFunction(self.name, model, SERVING, has_schema=self._request.schema is not None)
        try:
            return called(self._decode(self.rows, called.features), self.rows)
        except (RowError, Uneven):
            return {}

    def sources(self, function: str) -> dict[str, frozenset[str]]:
        """The raw features that each output of a function is made from."""
        if self._lineage is None:
            return {}
        if function not in self._sources:
            self._sources[function] = self._lineage.sources(lambda rows: self.call(function, rows))
        return self._sources[function]

    def inputs_of(self, function: str) -> frozenset[str]:
        """The raw features that any of its outputs is made from."""
        return frozenset().union(*self.sources(function).values()) if function else frozenset()

    @cached_property
    def _lineage(self) -> FeatureLineage | None:
        can_swap_features = self._request.payload == "example" and len(self.rows) > 1
        return FeatureLineage(self.rows, self._batch_rows) if can_swap_features else None

    @cached_property
    def features(self) -> dict[str, Any]:
        """Every raw feature."""
        try:
            return self._decoder(self.rows) if len(self.rows) else {}
        except (RowError, Uneven):
            return {}

    def raw_column(self, feature: str) -> Column:
        """One raw feature, without building the others."""
        return self.column(self._decode(self.rows, [feature]).get(feature))

    def raw_values(self, names: Collection[str]) -> dict[str, np.ndarray]:
        """The values of some raw features, end to end. One that no row has is left out."""
        try:
            features = self._decode(self.rows, names) if names else {}
        except (RowError, Uneven):
            return {}
        values = {name: self.column(features.get(name)).values.ravel() for name in names}
        return {name: cells for name, cells in values.items() if cells.size}

    def column(self, value: Any) -> Column:
        return to_column(value, len(self.rows))


def _is_too_large(tensor: Any) -> bool:
    return isinstance(tensor, tf.SparseTensor) and tensor.shape.num_elements() > _MAX_DENSE_CELLS
