"""Finds which raw features each output is made from, by swapping one feature at a time between examples."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tfx_dtype_guard.evaluator.functions import Uneven
from tfx_dtype_guard.evaluator.tensors import dense
from tfx_dtype_guard.examples.rows import RowError, Rows

Call = Callable[[Rows], Mapping[str, Any]]
_DONORS = 48


def without(rows: Rows, features: set[str]) -> Rows:
    records = {}
    for place, record in rows.by_place().items():
        example = tf.train.Example.FromString(record)
        for name in features & set(example.features.feature):
            del example.features.feature[name]
        records[place] = example.SerializeToString()
    return Rows.of(records)


class FeatureLineage:
    """A few examples, each followed by copies of it that differ in one feature."""

    def __init__(self, sample: Rows, batch_rows: int) -> None:
        spread = np.unique(np.linspace(0, len(sample) - 1, _DONORS).astype(int))
        examples = [tf.train.Example.FromString(record) for record in sample.take(spread).records.numpy()]
        self._features = sorted(examples[0].features.feature.keys() | examples[-1].features.feature.keys())
        bases = max(1, min(16, len(examples), min(batch_rows, 600) // (len(self._features) + 1)))
        records = []
        for i in range(bases):
            base = examples[i * len(examples) // bases]
            donors = [examples[(i * 7 + step * 5) % len(examples)].features.feature for step in range(len(examples))]
            own, copy = base.features.feature, tf.train.Example()
            records.append(base.SerializeToString())
            for name in self._features:
                copy.CopyFrom(base)
                other = next((d[name] for d in donors if name in d and (name not in own or d[name] != own[name])), None)
                if other is not None:
                    copy.features.feature[name].CopyFrom(other)
                records.append(copy.SerializeToString())
        self._rows = Rows(np.zeros((len(records), 2), np.int64), tf.constant(records))

    def sources(self, call: Call) -> dict[str, frozenset[str]]:
        try:
            outputs = call(self._rows)
        except (RowError, Uneven):
            return {}
        found = {}
        for key, tensor in outputs.items():
            values = dense(tensor)
            values = values.reshape(len(values) // (len(self._features) + 1), len(self._features) + 1, values[:1].size)
            base, copies = values[:, :1], values[:, 1:]
            same = np.isclose(copies, base, 1e-5, 1e-7, equal_nan=True) if values.dtype.kind == "f" else copies == base
            found[key] = frozenset(np.array(self._features, object)[~same.all(axis=(0, 2))])
        return found
