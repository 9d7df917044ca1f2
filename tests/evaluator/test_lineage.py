"""Which raw features an output is made from."""

import numpy as np
import tensorflow as tf

from benchmarks.building import records
from tfx_dtype_guard.diagnose.lineage import FeatureLineage
from tfx_dtype_guard.examples.rows import Rows


def test_a_feature_that_the_first_and_the_last_example_lack_is_a_source():
    serialized = records({"x": [1.0, 2.0, 3.0, 4.0], "optional": [None, 5.0, 6.0, None]})
    rows = Rows(np.zeros((len(serialized), 2), np.int64), tf.constant(serialized))
    spec = dict.fromkeys(["x", "optional"], tf.io.FixedLenFeature([], tf.float32, default_value=0))
    sources = FeatureLineage(rows, batch_rows=100).sources(lambda rows: tf.io.parse_example(rows.records, spec))
    assert sources == {"x": {"x"}, "optional": {"optional"}}
