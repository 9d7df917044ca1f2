"""Turns rows into features, in the values that TFMA would give them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from tensorflow_metadata.proto.v0 import schema_pb2
from tensorflow_model_analysis.utils import util
from tfx_bsl.tfxio import tensor_representation_util

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evidence.failure import FailureKind, RowFailure
from tfx_dtype_guard.evidence.features import FeatureCounts
from tfx_dtype_guard.examples import entries
from tfx_dtype_guard.examples.arrow import (
    KindsByFolder,
    commonest_kinds,
    count_types,
    feature_names,
    to_arrow,
    types_in,
)
from tfx_dtype_guard.examples.lengths import lengths_of_arrow, lengths_of_parsed
from tfx_dtype_guard.examples.parse import SCHEMA_KINDS, ExampleParser, Kinds, Parsed, ParsedFeatures, Representations
from tfx_dtype_guard.examples.rows import MAX_RECORD_BYTES, RowError, Rows, Uneven
from tfx_dtype_guard.profiling.features import count_features
from tfx_dtype_guard.request import CheckRequest


class Decoded(NamedTuple):
    """The features of a batch, and what was counted on the way."""

    features: dict[str, Any]
    counts: FeatureCounts
    parsed: ParsedFeatures  # wanted or not; empty for other payloads than tf.Example
    measure_lengths: Callable[[], np.ndarray]  # of the rows, for a model that pads them


class Decoder:
    """Verifies every feature, as the Evaluator's decoder does, but builds only those that are wanted.

    The features' types are the schema's where the request has one and `use_schema` is true. Otherwise they are those in
    `kinds_by_folder`, and a feature that is not there has the type that its batch shows.
    """

    def __init__(self, request: CheckRequest, kinds_by_folder: KindsByFolder, use_schema: bool = True) -> None:
        self._request = request
        self._schema = request.schema if use_schema else None
        self.kinds_by_folder = kinds_by_folder
        self.kinds: Kinds = {name: kind for kinds in kinds_by_folder.values() for name, kind in kinds.items()}
        self.representations: Representations = {}
        if self._schema is not None:
            schema = schema_pb2.Schema.FromString(self._schema)
            self.kinds = {each.name: SCHEMA_KINDS[each.type] for each in schema.feature if each.type in SCHEMA_KINDS}
            self.representations = tensor_representation_util.InferTensorRepresentationsFromMixedSchema(schema)
        self._parser = self._new_parser(self.kinds) if request.payload == "example" else None

    def __call__(self, rows: Rows, wanted: Collection[str] | None = None) -> dict[str, Any]:
        return self.decode(rows, wanted).features

    def decode(self, rows: Rows, wanted: Collection[str] | None = None) -> Decoded:
        """The `wanted` features, or all, and perhaps others.

        Raises RowError where the Evaluator's decoder would fail, and Uneven for rows of folders whose types differ.
        """
        if rows.sizes.max() > MAX_RECORD_BYTES:
            raise RowError(RowFailure(FailureKind.TOO_LARGE, f"a record is larger than {MAX_RECORD_BYTES >> 20} MiB"))
        if self._parser is None:
            batch, counts = self._decode_all(rows)
            tensors: ParsedFeatures = {}
            measure = partial(lengths_of_arrow, tfma_private.usable_columns(batch))
        else:
            columns = None if wanted is None else self._source_columns(wanted)
            parsed, counts = self._parse(self._parser_for(rows, self._parser), rows, columns)
            batch, tensors = pa.RecordBatch.from_pydict(parsed.columns), parsed.tensors
            measure = partial(lengths_of_parsed, tensors.values(), len(rows))
        try:
            features = util.record_batch_to_tensor_values(tfma_private.usable_columns(batch), self.representations)
        except ValueError:
            detail = "has another number of values than the schema gives"
            misshapen = self._find_misshapen(batch)
            raise RowError(RowFailure(FailureKind.INCONSISTENT_FEATURE, detail, features=misshapen)) from None
        return Decoded(features, counts, tensors, measure)

    def arrow(self, rows: Rows) -> pa.RecordBatch:
        """Every feature, as the Evaluator's extractors get them."""
        if rows.records is None and self._schema is not None:
            rows = replace(rows, data=rows.data.select([name for name in rows.data.column_names if name in self.kinds]))
        return to_arrow(rows, self._request.payload, self._schema)

    def agrees_with(self, other: "Decoder") -> bool:
        """Whether no feature of any folder has one type here, and another there."""
        shared = self.kinds_by_folder.keys() & other.kinds_by_folder.keys()
        return self._schema is not None or all(
            _are_compatible([self.kinds_by_folder[folder], other.kinds_by_folder[folder]]) for folder in shared
        )

    def _parser_for(self, rows: Rows, usual: ExampleParser) -> ExampleParser:
        """One for the types that the rows are held to."""
        if self._schema is not None:
            return usual
        folders = rows.by_folder(self._request.files)
        of_folders = [self.kinds_by_folder.get(folder, {}) for folder in folders]
        if len(folders) > 1 and not _are_compatible(of_folders):
            raise _uneven(folders)
        kinds = {name: kind for of_folder in of_folders for name, kind in of_folder.items()}
        return usual if kinds == usual.kinds else self._new_parser(kinds)

    def _new_parser(self, kinds: Kinds) -> ExampleParser:
        return ExampleParser(kinds, self.representations, keeps_empty=self._schema is not None)

    def _decode_all(self, rows: Rows) -> tuple[pa.RecordBatch, FeatureCounts]:
        folders = rows.by_folder(self._request.files)
        try:
            batch = self.arrow(rows)
        except RowError:
            if len(folders) > 1:  # they may only differ in a type, and the Evaluator decodes each apart
                raise _uneven(folders) from None
            raise
        if rows.records is None or self._schema is not None or len(folders) > 1:
            return batch, FeatureCounts()
        (folder,) = folders
        return batch, FeatureCounts(types=types_in(batch, rows, folder))

    def _parse(self, parser: ExampleParser, rows: Rows, wanted: Collection[str] | None) -> tuple[Parsed, FeatureCounts]:
        entry_counts = entries.count_entries(rows.end_to_end(), rows.sizes)
        is_uncounted = entry_counts == entries.UNKNOWN
        # Before the parser, which would log a record that is no example.
        names = feature_names(rows.take(np.flatnonzero(is_uncounted))) if is_uncounted.any() else set()
        parsed = parser(rows, wanted)

        has_others = entry_counts > parsed.present.sum(axis=0)
        if not names.issubset(parser.kinds):
            has_others |= is_uncounted
        counts = FeatureCounts()
        if self._schema is None and has_others.any():  # with a schema, the Evaluator drops other features unread
            counts, parsed = self._parse_others(parser, rows, has_others, wanted, parsed)
        counts += count_features(parsed.names, parsed.present, parsed.integers, rows.record_ids)
        return parsed, counts

    def _parse_others(
        self, parser: ExampleParser, rows: Rows, has_others: np.ndarray, wanted: Collection[str] | None, parsed: Parsed
    ) -> tuple[FeatureCounts, Parsed]:
        """Counts the types of the features that the parser doesn't know, and parses the rows again with them."""
        all_types = count_types(self._request, rows.take(np.flatnonzero(has_others)))
        types = {key: count for key, count in all_types.items() if key.feature not in parser.kinds}
        others = {name: kind for kinds in commonest_kinds(types).values() for name, kind in kinds.items()}
        # The counts already show a feature with two types, so it is parsed only if something reads it.
        mixed = {key.feature for key in types if key.dtype != others[key.feature]}
        others = {name: kind for name, kind in others.items() if name not in mixed or name in (wanted or ())}
        if others:
            parsed = self._new_parser({**parser.kinds, **others})(rows, wanted)
        return FeatureCounts(types=types), parsed

    def _source_columns(self, wanted: Collection[str]) -> set[str]:
        """The columns that the wanted features are made of. A sparse feature has several."""
        columns = set(wanted)
        for name in wanted:
            if name in self.representations:
                paths = tensor_representation_util.GetSourceColumnsFromTensorRepresentation(self.representations[name])
                columns.update(path.initial_step() for path in paths)
        return columns

    def _find_misshapen(self, batch: pa.RecordBatch) -> tuple[str, ...]:
        """TFMA's error names no feature, so each is converted on its own."""
        misshapen = []
        for name in sorted(set(batch.schema.names) & set(self.representations)):
            try:
                util.record_batch_to_tensor_values(pa.record_batch([batch[name]], [name]), self.representations)
            except ValueError:
                misshapen.append(name)
        return tuple(misshapen)


def _uneven(masks_by_folder: Mapping[str, np.ndarray]) -> Uneven:
    return Uneven(np.argmax(list(masks_by_folder.values()), axis=0))


def _are_compatible(several: Iterable[Kinds]) -> bool:
    """Whether no feature has two types among them."""
    pairs = {pair for kinds in several for pair in kinds.items()}
    return len(pairs) == len({name for name, _ in pairs})
