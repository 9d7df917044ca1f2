"""Each rule's case, at thousands of rows, gets one verdict in every order and sharding."""

import random
from pathlib import Path

import pytest
import tensorflow as tf
from google.protobuf.message import DecodeError

from tests.evaluator.cases import CASES
from tests.support.inputs import check_arguments
from tests.support.orders import orders_of, outcome_of
from tests.support.reports import codes
from tfx_dtype_guard import check

MIN_ROWS = 5000
QUICK_CASES = random.Random(0).sample([str(case) for case in CASES], 24)  # `make test-all` runs the others too


def numbered(record, number):
    """A copy that differs from every other, as rows of real data do."""
    try:
        example = tf.train.Example.FromString(record)
    except DecodeError:
        return record
    example.features.feature["row_number"].int64_list.value.append(number)
    return example.SerializeToString(deterministic=True)


def enlarged(examples):
    """Each record many times in a row, so that the first thousand show only the first few."""
    paths = sorted(map(str, Path(examples).glob("Split-eval/*.gz")))
    originals = list(tf.data.TFRecordDataset(paths, "GZIP").as_numpy_iterator()) if paths else []
    copies = MIN_ROWS // max(len(originals), 1) + 1
    repeated = [record for record in originals for _ in range(copies)]
    return [numbered(record, number) for number, record in enumerate(repeated)]


@pytest.mark.parametrize(
    "case", [pytest.param(case, marks=() if str(case) in QUICK_CASES else pytest.mark.slow) for case in CASES], ids=str
)
def test_order_and_sharding_change_no_verdict_code_or_suggestion(case):
    arguments = check_arguments(**case.bad)
    reports = [check(**arguments | {"examples": examples}) for examples in orders_of(enlarged(arguments["examples"]))]
    first, *others = map(outcome_of, reports)
    assert "guard-bug" not in codes(reports[0])
    assert others == [first] * len(others)
