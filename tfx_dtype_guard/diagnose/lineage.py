"""Finds which raw features each output is made from, by swapping one feature at a time between examples.

A base example is followed by one copy for each feature, which has a donor example's value of that feature. An output
that differs between a base and a copy is made from the copy's feature.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.examples.rows import RowError, Rows, Uneven

Call = Callable[[Rows], Mapping[str, Any]]

_MAX_EXAMPLES = 48  # parsed in Python, from all over the sample: enough that most features take a second value
_MAX_BASES = 16  # one swap can leave an output as it was, such as within a bucket, so each is tried on several
_MAX_ROWS = 600  # bases with their copies; each row is built in Python, so many features mean fewer bases

# The order in which a base tries its donors. Both numbers are coprime with _MAX_EXAMPLES.
_FIRST_DONOR_STRIDE = 7  # each base starts at another donor, so that the bases try different values
_NEXT_DONOR_STRIDE = 5  # and skips that donor's neighbours, which are alike in sorted data

# Less than this is rounding, which can vary with a row's position in the batch.
_RELATIVE_TOLERANCE = 1e-5
_ABSOLUTE_TOLERANCE = 1e-7


class FeatureLineage:
    """A few examples, each followed by copies of it that differ in one feature."""

    def __init__(self, sample: Rows, batch_rows: int) -> None:
        examples = _spread_examples(sample)
        self._features = sorted({name for example in examples for name in example.features.feature})
        self._rows_per_base = 1 + len(self._features)

        bases_that_fit = min(batch_rows, _MAX_ROWS) // self._rows_per_base
        base_count = max(1, min(_MAX_BASES, len(examples), bases_that_fit))
        records = []
        for number in range(base_count):
            base = examples[number * len(examples) // base_count]  # evenly spaced
            donors = _order_donors(examples, number)
            records.append(base.SerializeToString())
            records += [_swap_feature(base, name, donors).SerializeToString() for name in self._features]
        record_ids = np.repeat(sample.record_ids[:1], len(records), axis=0)  # whose file says how they are decoded
        self._rows = Rows(record_ids, tf.constant(records))

    def sources(self, call: Call) -> dict[str, frozenset[str]]:
        """The raw features that each output of `call` is made from; nothing if it fails."""
        try:
            outputs = call(self._rows)
        except (RowError, Uneven):
            return {}
        return {key: self._find_sources(dense(tensor)) for key, tensor in outputs.items()}

    def _find_sources(self, output: np.ndarray) -> frozenset[str]:
        base_count = len(output) // self._rows_per_base
        cells_per_row = output[:1].size
        by_base = output.reshape(base_count, self._rows_per_base, cells_per_row)
        bases, copies = by_base[:, :1], by_base[:, 1:]
        if output.dtype.kind == "f":
            same = np.isclose(copies, bases, rtol=_RELATIVE_TOLERANCE, atol=_ABSOLUTE_TOLERANCE, equal_nan=True)
        else:
            same = copies == bases
        changes_output = ~same.all(axis=(0, 2))  # for each feature: in any base, and any cell
        return frozenset(self._features[position] for position in np.flatnonzero(changes_output))


def _spread_examples(sample: Rows) -> list[tf.train.Example]:
    positions = np.unique(np.linspace(0, len(sample) - 1, _MAX_EXAMPLES).astype(int))
    return [tf.train.Example.FromString(record) for record in sample.take(positions).data.numpy()]


def _order_donors(examples: Sequence[tf.train.Example], base_number: int) -> list[tf.train.Example]:
    first = base_number * _FIRST_DONOR_STRIDE
    return [examples[(first + step * _NEXT_DONOR_STRIDE) % len(examples)] for step in range(len(examples))]


def _swap_feature(base: tf.train.Example, name: str, donors: Sequence[tf.train.Example]) -> tf.train.Example:
    """A copy with the first other value that a donor has of the feature; the base itself if none has one."""
    own = base.features.feature.get(name)
    for donor in donors:
        other = donor.features.feature.get(name)
        if other is not None and other != own:
            copy = tf.train.Example()
            copy.CopyFrom(base)
            copy.features.feature[name].CopyFrom(other)
            return copy
    return base
