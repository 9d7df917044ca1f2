"""How rows are cut into batches. These tests patch the guard's internals."""

import itertools

import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.building import records, write
from tests.support import models
from tests.support.configs import WEIGHTED, config
from tests.support.data import COLUMNS, ROWS, spoil
from tests.support.examples import write_examples
from tests.support.folders import new_folder
from tests.support.inputs import check_arguments, run_check
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import sample
from tfx_dtype_guard.evaluator import extractor
from tfx_dtype_guard.evaluator.functions import ModelFunction

FAULTY = COLUMNS | spoil("y", -1, rows=[3, 40]) | spoil("weight", -1.0) | spoil("p", None, rows=[9, 100])


@settings(max_examples=8)
@given(st.randoms(use_true_random=False), st.integers(1, 5), st.integers(1, 130))
def test_order_sharding_and_batch_size_change_no_verdict_code_or_count(dice, shards, batch_rows):
    serialized, folder = records(FAULTY), new_folder()
    dice.shuffle(serialized)
    for shard in range(shards):
        write(folder / f"{shard}.gz", itertools.islice(serialized, shard, None, shards))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sample, "MAX_BATCH_ROWS", batch_rows)
        report = run_check(eval_config=config(model_spec=WEIGHTED), examples=folder)
    assert sorted((finding.code, finding.rows) for finding in report.findings) == [
        ("bad-weight", 1),
        ("input-mismatch", 2),
        ("unknown-label", 2),
    ]
    assert not report.passed
    assert report.examples_checked == ROWS
    assert report.scan_complete


def sizes_seen(monkeypatch):
    """A list that grows by the size of each batch that is extracted."""
    sizes, extract = [], extractor.BatchExtractor.extract

    def watched(self, rows, **more):
        sizes.append(len(rows))
        return extract(self, rows, **more)

    monkeypatch.setattr(extractor.BatchExtractor, "extract", watched)
    return sizes


def test_batches_are_bounded_in_bytes(monkeypatch):
    sizes = sizes_seen(monkeypatch)
    big = check_arguments(data={"photo": [b"x" * 2_000_000] * ROWS})
    wide = check_arguments(eval_config=config("ExampleCount"), model=lambda: models.wide(2_000_000))
    for arguments, row_bytes in ((big, 2_000_000), (wide, 8_000_000)):
        sizes.clear()
        assert check(**arguments).examples_checked == ROWS
        assert max(sizes) * row_bytes <= 2 * sample.MAX_BATCH_BYTES


def test_batches_shrink_when_the_model_runs_out_of_memory(monkeypatch):
    """The error is injected: TensorFlow's allocator waits ten seconds before each real one."""
    failures, call = [], ModelFunction._call

    def hungry(self, name, inputs):
        if len(inputs) > 16:
            failures.append(len(inputs))
            raise tf.errors.ResourceExhaustedError(None, None, "OOM")
        return call(self, name, inputs)

    monkeypatch.setattr(ModelFunction, "_call", hungry)
    report = run_check(examples=write_examples(records(COLUMNS) * 50))
    assert report.passed
    assert report.examples_checked == 50 * ROWS
    assert report.scan_complete
    assert len(failures) < 20


@pytest.mark.parametrize(
    ("severity", "blocking"),
    [("error", "model-raises"), ("warning", "rows-not-checked"), ("ignore", "rows-not-checked")],
)
def test_where_every_row_fails_there_is_no_crawl(monkeypatch, severity, blocking):
    sizes = sizes_seen(monkeypatch)
    examples = write_examples(records({**COLUMNS, "text": ["x"] * ROWS}) * 400)
    report = run_check(model=models.parsing_a_number, examples=examples, severities={"model-raises": severity})
    assert {finding.code for finding in report.findings + report.waived} == {"model-raises", blocking}
    assert report.findings[0].code == blocking
    assert not report.passed
    assert not report.scan_complete
    assert len(sizes) < 1500
