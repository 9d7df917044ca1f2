"""How rows are cut into batches. These tests patch the guard's internals."""

import itertools
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.building import records, write
from tests.support import models
from tests.support.configs import WEIGHTED, config
from tests.support.data import COLUMNS, RECORDS, ROWS, spoil
from tests.support.examples import write_examples
from tests.support.exporting import export, parsing
from tests.support.folders import new_folder
from tests.support.inputs import check_arguments, run_check
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import sample
from tfx_dtype_guard.evaluator import extractor
from tfx_dtype_guard.evaluator.functions import ModelFunction
from tfx_dtype_guard.evaluator.graphs.row_cost import read_row_cost
from tfx_dtype_guard.evaluator.graphs.saved_graph import read_meta_graph
from tfx_dtype_guard.examples.arrow import infer_kinds, to_arrow
from tfx_dtype_guard.examples.decode import Decoder
from tfx_dtype_guard.examples.lengths import lengths_of_arrow
from tfx_dtype_guard.examples.read import read
from tfx_dtype_guard.examples.rows import Rows
from tfx_dtype_guard.request import CheckRequest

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


def batches_seen(monkeypatch):
    """A list that grows by the records' sizes of each batch that goes through the model."""
    batches, predict = [], extractor.BatchExtractor._predict

    def watched(self, batch):
        batches.append(batch.rows.sizes)
        return predict(self, batch)

    monkeypatch.setattr(extractor.BatchExtractor, "_predict", watched)
    return batches


@pytest.mark.parametrize("order", [1, -1], ids=["growing", "shrinking"])
def test_a_batch_is_sized_by_its_own_records_and_not_by_the_first(order, monkeypatch):
    small, large = RECORDS * 100, records(COLUMNS | {"photo": [b"x" * 1_000_000] * ROWS})
    batches = batches_seen(monkeypatch)
    assert run_check(examples=write_examples((small + large)[::order])).examples_checked == 101 * ROWS
    assert max(sizes.sum() for sizes in batches) <= 2 * sample.MAX_BATCH_BYTES
    assert max(map(len, batches)) > len(small) / 2


@pytest.mark.parametrize("payload", ["example", "parquet"])
def test_a_chunk_of_grown_records_is_handed_on_in_pieces(payload, tmp_path, monkeypatch):
    values = [b"a"] + [b"x" * 10_000] * 99
    if payload == "parquet":
        pq.write_table(pa.table({"text": values}), tmp_path / "data")
    else:
        write(tmp_path / "data", values)
    monkeypatch.setattr("tfx_dtype_guard.examples.read.MAX_BATCH_BYTES", 100_000)
    batches = list(read(CheckRequest(examples="", files=(f"{tmp_path}/data",), config=b"", payload=payload), 0, 1000))
    assert max(rows.sizes.sum() for rows in batches) <= 101_000
    assert Rows.joined(batches).record_ids[:, 1].tolist() == list(range(1, 101))


WIDTH = 256


def padding(*, splits_text, attends):
    """A model that pads each row to the longest of its batch."""
    root = tf.Module()
    root.embeddings = tf.Variable(tf.zeros([1, WIDTH]))

    def body(p, words):
        words = tf.strings.split(words.values).to_tensor() if splits_text else tf.sparse.to_dense(words)
        steps = tf.gather(root.embeddings, tf.strings.to_hash_bucket_fast(words, 1))
        if attends:
            steps = tf.matmul(steps[..., :1], steps[..., :1], transpose_b=True)
        return {"outputs": p + tf.reduce_max(steps, [1, 2])[:, None]}

    return export(root, serving_default=parsing(body, p=models.P3, words=tf.io.VarLenFeature(tf.string)))


@pytest.mark.parametrize(("splits_text", "attends"), [(False, False), (True, False), (False, True)])
def test_one_long_row_is_not_what_thousands_are_padded_to(splits_text, attends, monkeypatch):
    def with_words(count):
        return records(COLUMNS | {"words": [" ".join(["word"] * count) if splits_text else ["word"] * count] * ROWS})

    short, long = with_words(20), with_words(2000)[0]
    batches = batches_seen(monkeypatch)
    examples = write_examples([*short * 20, long, *short * 20])
    report = run_check(model=padding(splits_text=splits_text, attends=attends), examples=examples)
    assert report.passed
    assert report.examples_checked == 40 * ROWS + 1
    assert max(len(sizes) for sizes in batches if sizes.max() == len(long)) <= (8 if attends else 65)
    assert max(map(len, batches)) == 40 * ROWS


def test_a_length_is_that_of_lists_and_texts_and_not_of_a_photos_bytes_or_an_embedding():
    columns = {"photo": [b"\xff" * 9000] * 3, "vector": [[0.5] * 500] * 3, "ids": [[1], [1] * 7, None]}
    rows = Rows.of({(0, row): record for row, record in enumerate(records(columns | {"text": ["", "", "word " * 9]}))})
    request = CheckRequest(examples="", files=("eval/0",), config=b"")
    decoded = Decoder(request, infer_kinds(request, rows)).decode(rows)
    assert decoded.measure_lengths().tolist() == [1, 7, 9]
    assert lengths_of_arrow(to_arrow(rows, "example")).tolist() == [1, 7, 9]


@pytest.mark.parametrize(
    ("columns", "lengths"),
    [
        ({"text": [b"tea", b"caf\xe9 " * 40]}, [1, 40]),
        ({"tokens": [[1] * 50] * 2, "ids": [[1], [1, 2]]}, [50, 50]),
        ({"series": [[0.5] * 50] * 2, "optional": [1, None]}, [50, 50]),
    ],
    ids=["latin-1", "tokens of one length", "beside a missing feature"],
)
def test_a_long_feature_is_not_overlooked(columns, lengths):
    rows = Rows.of({(0, row): record for row, record in enumerate(records(columns))})
    assert lengths_of_arrow(to_arrow(rows, "example")).tolist() == lengths


def cost_of(body):
    model = export(serving_default=parsing(lambda text: {"outputs": body(text)}, text=([], tf.string)))
    return read_row_cost(read_meta_graph(f"{model}/Format-Serving"), "serving_default")


def embed(strings):
    return tf.gather(tf.zeros([1, WIDTH]), tf.strings.to_hash_bucket_fast(strings, 1))


def test_a_model_of_characters_takes_several_steps_a_word():
    assert cost_of(lambda text: embed(tf.strings.bytes_split(text).to_tensor())).per_step == 5 * 4 * WIDTH


def test_a_bag_of_embeddings_costs_by_its_length_though_it_is_not_padded():
    def bag(text):
        words = tf.strings.split(text)
        return tf.math.segment_sum(embed(words.values), words.value_rowids())

    assert cost_of(bag).per_step == 4 * WIDTH


def test_remote_parquet_is_read_in_pieces(tmp_path, monkeypatch):
    photos = [[random.Random(row).randbytes(10_000)] for row in range(2000)]
    pq.write_table(pa.table({"photo": photos}), tmp_path / "data", use_dictionary=False, write_batch_size=10)
    pieces, read_piece = [], tf.io.gfile.GFile.read

    def watched(self, size=-1):
        pieces.append(len(content := read_piece(self, size)))
        return content

    monkeypatch.setattr(tf.io.gfile.GFile, "read", watched)
    request = CheckRequest(examples="", files=(f"file://{tmp_path}/data",), config=b"", payload="parquet")
    assert [photo for rows in read(request, 0, 100) for photo in rows.data["photo"].to_pylist()] == photos
    assert 0 < max(pieces) < (tmp_path / "data").stat().st_size / 4


def calls_seen(monkeypatch):
    """A list that grows by the rows of each call of a model."""
    sizes, call = [], ModelFunction.__call__

    def watched(self, features, rows, *more):
        sizes.append(len(rows))
        return call(self, features, rows, *more)

    monkeypatch.setattr(ModelFunction, "__call__", watched)
    return sizes


def test_a_wide_model_is_called_about_once_on_each_of_a_few_rows(monkeypatch):
    def body(p):
        return {"outputs": tf.tile(p, [1, 5000])[:, :3]}

    sizes = calls_seen(monkeypatch)
    assert run_check(model=export(serving_default=parsing(body, p=models.P3))).passed
    assert ROWS <= sum(sizes) < 1.2 * ROWS


def test_a_wide_model_gets_few_rows_at_a_time_though_more_would_fit(monkeypatch):
    def body(p):
        return {"outputs": tf.tile(p, [1, 20_000])[:, :3]}

    sizes = calls_seen(monkeypatch)
    model = export(serving_default=parsing(body, p=models.P3))
    assert run_check(model=model, examples=write_examples(RECORDS * 10)).examples_checked == 10 * ROWS
    assert max(sizes) * 60_000 * 4 <= 16 << 20
