"""The Evaluator's steps on one batch: decode, preprocess, pick labels and weights, predict."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from tensorflow_model_analysis import constants
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.batch_size import refuse_costly_padding
from tfx_dtype_guard.evaluator.compiled_metrics import CompiledMetrics, read_compiled_metrics
from tfx_dtype_guard.evaluator.config import resolved_config
from tfx_dtype_guard.evaluator.graphs.row_cost import RowCost
from tfx_dtype_guard.evaluator.known_names import list_known_names
from tfx_dtype_guard.evaluator.models import Model
from tfx_dtype_guard.evaluator.prediction_memory import PredictionMemory
from tfx_dtype_guard.evaluator.predictors import choose_predictor
from tfx_dtype_guard.evaluator.predictors.base import Predictor
from tfx_dtype_guard.evaluator.preprocessing import Preprocessing, with_labels_and_weights
from tfx_dtype_guard.evaluator.shortcut import Pruning
from tfx_dtype_guard.evaluator.stand_in import StandIn
from tfx_dtype_guard.evidence.plan import OutputKey, Plan
from tfx_dtype_guard.examples.arrow import KindsByFolder
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven
from tfx_dtype_guard.redact.logs import muting_libraries
from tfx_dtype_guard.request import CheckRequest


@dataclass(frozen=True, kw_only=True)
class Sparing:
    """How a pass over the files spares the models. By default it calls them on every row."""

    stand_in: StandIn | None = None  # then it calls them on none
    share: float = 1  # of the rows, by their hashes; it skips the others


@dataclass(frozen=True, kw_only=True)
class BatchExtractor:
    """Does to a batch what TFMA's extractors do, for one config and its loaded models. Threads can share it."""

    request: CheckRequest
    plan: Plan
    config: EvalConfig  # resolved
    models: Mapping[str, Model]
    compiled: Mapping[str, CompiledMetrics]  # by model
    decoder: Decoder
    preprocessing: Preprocessing
    predictor: Predictor
    takes_shortcuts: bool = False  # see `shortcut/`; they take time to set up
    sparing: Sparing = Sparing()
    memory: PredictionMemory | None = None  # for the looks at the sample, where the model may be costly

    @property
    def spares_models(self) -> bool:
        """Whether they are called on some rows only."""
        return self.request.spares_models and self.predictor.can_be_spared

    @property
    def output_keys(self) -> list[OutputKey]:
        """The outputs that some metric scores."""
        compiled = [metric for of_model in self.compiled.values() for metric in of_model.metrics]
        return list(dict.fromkeys(metric.output_key for metric in (*self.plan.metrics, *compiled)))

    @property
    def raw_features(self) -> frozenset[str]:
        """Those of the schema, or with none, those of the sample."""
        return frozenset(self.decoder.kinds) | frozenset(self.decoder.representations)

    @property
    def named_features(self) -> set[str]:
        """Those that the config names, raw or transformed."""
        return self.plan.feature_keys | self.predictor.named_features

    @property
    def known_names(self) -> set[str]:
        """What an error's text may show, for `redact.without_data`."""
        return list_known_names(self.config, self.models.values(), self.decoder)

    @property
    def feeds_metrics(self) -> bool:
        """Whether the metrics get all that they would get in the Evaluator."""
        if any(model.error or self.preprocessing.missing_functions(name) for name, model in self.models.items()):
            return False
        return self.predictor.covers_all_models

    @property
    def row_cost(self) -> RowCost:
        """Of any signature of the models. With a stand-in, only the preprocessing is called."""
        return RowCost.highest(
            cost
            for name, model in self.models.items()
            for signature, cost in model.row_costs.items()
            if not self.sparing.stand_in or signature in (each.name for each in self.preprocessing.functions(name))
        )

    def extract(self, rows: Rows, *, every_feature: bool = False) -> ExtractedBatch:
        """Raises RowError where the Evaluator would fail, and Uneven where the rows can't be one batch.

        To save time it keeps only the features that the config and the models read, unless `every_feature` is set.
        """
        if self.predictor.replaces_all_steps:
            counts = self.decoder.decode(rows, ()).counts
            return replace(self._predict(ExtractedBatch(rows)), feature_counts=counts)

        config_keys = None if every_feature else self.named_features
        wanted = None if config_keys is None else config_keys | self.preprocessing.features | self.predictor.features
        stand_in = self.sparing.stand_in  # the scan then looks for unusual rows, in every feature
        decoded = self.decoder.decode(rows, None if stand_in else wanted)
        refuse_costly_padding(self.row_cost, rows, decoded)
        features, counts, parsed, _ = decoded
        batch = ExtractedBatch(rows, {constants.FEATURES_KEY: features}, feature_counts=counts)
        prunings = {}
        if self.takes_shortcuts:
            batch = replace(batch, parsed=parsed)
            prunings = {} if every_feature or stand_in else self._find_prunings(features)
        batch = self.preprocessing.apply(batch, config_keys, prunings, keeps_tensors=stand_in is not None)
        batch = with_labels_and_weights(batch, self.config)
        return stand_in.add_to(batch) if stand_in else self._predict(batch)

    def _find_prunings(self, features: Collection[str]) -> dict[str, Pruning]:
        signatures = self.predictor.signatures_for_records(features)
        return {model: Pruning(self.named_features, signature) for model, signature in signatures.items()}

    def _predict(self, batch: ExtractedBatch) -> ExtractedBatch:
        started = time.perf_counter()
        with muting_libraries():  # a predictor may run TFMA's own steps, in a Beam pipeline
            batch = self.memory.predict(self.predictor, batch) if self.memory else self.predictor.predict(batch)
        return replace(batch, model_seconds=time.perf_counter() - started)

    def with_kinds(self, kinds: KindsByFolder) -> "BatchExtractor":
        """The same, for features of these types."""
        return replace(self, decoder=Decoder(self.request, kinds))

    def extract_most(self, rows: Rows) -> ExtractedBatch | None:
        """As many of the rows as can be one batch. None if they fail."""
        try:
            return self.extract(rows) if len(rows) else None
        except Uneven as uneven:
            return self.extract_most(max(uneven.split(rows), key=len))
        except RowError:
            return None


def make_extractor(
    request: CheckRequest,
    plan: Plan,
    models: Mapping[str, Model],
    kinds: KindsByFolder,
) -> BatchExtractor:
    """`kinds` are the types of the features, as the sample showed them."""
    config = resolved_config(request)
    decoder = Decoder(request, kinds)
    predictor = choose_predictor(request, config, models, decoder)
    to_preprocess = {} if predictor.replaces_all_steps else models
    return BatchExtractor(
        request=request,
        plan=plan,
        config=config,
        models=models,
        compiled={
            name: read_compiled_metrics(name, model, config) if plan.includes_compiled_metrics else CompiledMetrics()
            for name, model in models.items()
        },
        decoder=decoder,
        preprocessing=Preprocessing(plan, to_preprocess, has_schema=request.schema is not None),
        predictor=predictor,
    )
