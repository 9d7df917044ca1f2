"""Slices that are written in SQL."""

import tensorflow as tf

from tests.support.configs import at_least, config
from tests.support.evaluator import evaluate
from tests.support.inputs import check_arguments
from tests.support.reports import codes
from tfx_dtype_guard import check


def test_sql_slices_block_where_tfx_drops_them():
    arguments = check_arguments(
        eval_config=config(
            metric_config=at_least(0),
            top_level='slicing_specs { slice_keys_sql: "SELECT STRUCT(city) FROM example.city" }',
        )
    )
    outcome = evaluate(**arguments)
    assert not outcome.crash
    dropped = outcome.slices < 2
    assert codes(check(**arguments)) == (["sql-slice-dropped"] if dropped else [])
    assert dropped == (tf.__version__ >= "2.21")
