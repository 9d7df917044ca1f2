"""Makes a batch of what the user's extractors gave. They may have dropped, repeated or merged rows."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import tensorflow_model_analysis as tfma
from tensorflow_model_analysis import constants
from tensorflow_model_analysis.extractors import slice_key_extractor
from tensorflow_model_analysis.proto.config_pb2 import EvalConfig

from tfx_dtype_guard import tfma_private
from tfx_dtype_guard.evaluator import layouts
from tfx_dtype_guard.evaluator.batch import ExtractedBatch
from tfx_dtype_guard.evaluator.layouts import Extracts
from tfx_dtype_guard.evaluator.predictors.extractor_steps import ROW_NUMBERS
from tfx_dtype_guard.examples.rows import Rows, Uneven
from tfx_dtype_guard.profiling.counting import packed
from tfx_dtype_guard.trouble import user_code

_SCORED = (constants.LABELS_KEY, constants.PREDICTIONS_KEY)
_SLICED = (constants.FEATURES_KEY, constants.TRANSFORMED_FEATURES_KEY)


def as_batch(rows: Rows, results: list[Extracts], config: EvalConfig, *, give_batches: bool) -> ExtractedBatch:
    """`results` are those of a run on just these rows."""
    if len(results) == 1 and _are_batches(results, give_batches):
        extracts = dict(results[0])
        kept = np.ravel(extracts.pop(ROW_NUMBERS, np.arange(len(rows))))
        if layouts.is_batch_of_arrays(extracts, len(kept)):
            return ExtractedBatch(rows.take(kept), extracts)
    numbered = _number_rows(results, len(rows), give_batches)
    return _stack(rows, numbered, config)


@dataclass(frozen=True)
class ResultsByRow:
    """The results of one run on all rows, from which any batch can be answered."""

    results: Mapping[int, Sequence[Extracts]]  # by packed record id

    @classmethod
    def of(cls, record_ids: np.ndarray, results: list[Extracts], *, give_batches: bool) -> "ResultsByRow":
        ids = packed(record_ids).tolist()
        by_row = defaultdict(list)
        for number, result in _number_rows(results, len(ids), give_batches):
            by_row[ids[number]].append(result)
        return cls(dict(by_row))

    def as_batch(self, rows: Rows, config: EvalConfig) -> ExtractedBatch:
        ids = enumerate(packed(rows.record_ids).tolist())
        numbered = [(number, result) for number, row_id in ids for result in self.results.get(row_id, ())]
        return _stack(rows, numbered, config)


def _are_batches(results: list[Extracts], give_batches: bool) -> bool:
    """They are where TFMA's step to unbatch them would follow, and as a rule otherwise rows."""
    return give_batches or any(np.size(result.get(ROW_NUMBERS, 0)) > 1 for result in results)


def _number_rows(results: list[Extracts], row_count: int, give_batches: bool) -> list[tuple[int, Extracts]]:
    """Each single result, with the position of the row that it came from."""
    if _are_batches(results, give_batches):
        with user_code(sees_features=True):  # the Evaluator fails here too, on a layout that it doesn't take
            results = [row for result in results for row in tfma_private.unbatch(result)]
    numbered = []
    for position, result in enumerate(results):
        number = result.pop(ROW_NUMBERS, position % row_count)  # where it was dropped, the order is all that is known
        numbered.append((int(np.min(number)), result))
    return numbered


def _stack(rows: Rows, numbered: Sequence[tuple[int, Extracts]], config: EvalConfig) -> ExtractedBatch:
    if not numbered:
        return ExtractedBatch(rows.take([]))
    results = [result for _, result in numbered]
    _try_slicing(results[0], config)
    _require_even_shapes(rows, numbered)
    return ExtractedBatch(rows.take([number for number, _ in numbered]), layouts.stack(results))


def _try_slicing(row: Extracts, config: EvalConfig) -> None:
    """Stacking makes an array of a bare value, by which TFMA's slicer may refuse to slice."""
    if layouts.has_bare_values({key: row.get(key) for key in _SLICED}):
        with user_code(sees_features=True):
            specs = [tfma.slicer.SingleSliceSpec(spec=spec) for spec in config.slicing_specs]
            slice_key_extractor.ExtractSliceKeysFn(config, materialize=False).process(row, specs)


def _require_even_shapes(rows: Rows, numbered: Sequence[tuple[int, Extracts]]) -> None:
    """Raises Uneven where labels or predictions are matrices of several shapes, as for sequences of several lengths."""
    groups: dict[Hashable, int] = {}
    group_of_row = np.zeros(len(rows), np.int64)
    for number, result in numbered:
        shapes = layouts.matrix_shapes({key: result.get(key) for key in _SCORED})
        group_of_row[number] = groups.setdefault(shapes, len(groups))
    if group_of_row.min() != group_of_row.max():
        raise Uneven(group_of_row)
