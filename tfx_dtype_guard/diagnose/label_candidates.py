"""Finds the columns that could be an output's label, by how they correlate with its predictions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.diagnose.other_columns import NamedColumn, other_columns
from tfx_dtype_guard.diagnose.sample_outputs import GRAPH, SampleOutputs
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.extractor import BatchExtractor
from tfx_dtype_guard.evaluator.output_columns import OutputColumns, output_columns
from tfx_dtype_guard.evidence.plan import OutputKey
from tfx_dtype_guard.evidence.sample import LabelCandidate, LabelCandidates
from tfx_dtype_guard.profiling.column import Column
from tfx_dtype_guard.profiling.flattery import MeantLabel
from tfx_dtype_guard.profiling.pairing import correlation
from tfx_dtype_guard.profiling.profile import profile
from tfx_dtype_guard.rules.core.edits import TYPO_CUTOFF
from tfx_dtype_guard.words import nearest

_MAX_STRANGERS = 8  # for each output, of the columns that are not made from its configured label


def find_label_candidates(
    extractor: BatchExtractor, sample: SampleOutputs, batch: ExtractedBatch | None
) -> LabelCandidates:
    """`batch` holds the predictions for the sample."""
    output_keys = [key for key in extractor.output_keys if key.model == sample.name]
    if batch is None or len(batch.rows) != len(sample.rows) or not output_keys:
        return {}
    predicts_with = extractor.predictor.describe(sample.name, extractor.raw_features).function
    label_keys = {key: extractor.plan.candidate.key("label", key.output) for key in output_keys}
    columns = list(other_columns(sample, predicts_with))
    search = _Search(sample, predicts_with, label_keys, columns, extractor.request.untrained)
    return {key: tuple(search.candidates(key, output_columns(batch, extractor.plan, key))) for key in output_keys}


@dataclass(frozen=True)
class _Search:
    """What the searches for all outputs share."""

    sample: SampleOutputs
    predicts_with: str
    label_keys: dict[OutputKey, str]
    columns: list[NamedColumn]
    untrained: bool

    def candidates(self, key: OutputKey, output: OutputColumns) -> Iterator[LabelCandidate]:
        """The columns that correlate best, and all that are made from the configured label."""
        label_key = self.label_keys[key]
        model_inputs = self.sample.inputs_of(self.predicts_with)
        inputs_by_output = self.sample.sources(self.predicts_with) if self.predicts_with else {}
        prediction_inputs = inputs_by_output.get(output.lookup.chosen or key.output, model_inputs)
        meant_key, meant = self._meant_label(output, label_key)

        for rank, (score, named) in enumerate(self._rank(output, label_key)):
            sources = self._sources(named)
            if rank >= _MAX_STRANGERS and label_key not in (named.key, *sources) and not self.untrained:
                continue
            is_made_from_label = meant_key in (named.key, *sources)
            flatters = meant is not None and meant.is_flattered_by(
                named.key, named.column, is_made_from_label=is_made_from_label
            )
            yield LabelCandidate(
                key=named.key,
                function=named.function,
                profile=profile(named.column, self.sample.rows.record_ids, "label"),
                correlation=score,
                sources=sources,
                is_input=sources <= model_inputs,
                feeds_prediction=bool(sources) and sources <= prediction_inputs,
                flatters=flatters or (not is_made_from_label and self._copies(named, model_inputs)),
                in_graph_only=named.function == GRAPH,
            )

    def _rank(self, output: OutputColumns, label_key: str) -> list[tuple[float, NamedColumn]]:
        """Best first, each with its correlation. An untrained model has none, so then the label's offspring lead."""
        if self.untrained:
            ordered = sorted(self.columns, key=lambda named: label_key not in self._sources(named))
            return [(0, named) for named in ordered]
        scored = [(correlation(named.column, output.prediction), named) for named in self.columns]
        return sorted(scored, key=lambda pair: -pair[0])

    def _sources(self, named: NamedColumn) -> frozenset[str]:
        if not named.function:
            return frozenset([named.key])
        return self.sample.sources(named.function).get(named.key, frozenset())

    def _copies(self, named: NamedColumn, features: frozenset[str]) -> bool:
        """Whether it holds the same values as one of those raw features."""
        originals = (other.column for other in self.columns if not other.function and other.key in features)
        return any(np.array_equal(named.column.values, original.values) for original in originals)

    def _meant_label(self, output: OutputColumns, label_key: str) -> tuple[str, MeantLabel | None]:
        """A label that doesn't reach the metrics is looked for by its name. None without scores to judge it by."""
        scores, label = output.prediction.dense, output.label
        if scores is None or output.prediction.is_string:
            return label_key, None
        if list(self.label_keys.values()).count(label_key) > 1:
            label = Column.missing(len(scores))  # it may be meant for another output
        elif not label.values.size and (keys := nearest(label_key, {named.key for named in self.columns}, TYPO_CUTOFF)):
            label_key, _, label = next(named for named in self.columns if named.key == keys[0])
        return label_key, MeantLabel(label=label, scores=scores, weight=output.weight)
