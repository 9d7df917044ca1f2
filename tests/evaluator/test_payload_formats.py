"""Examples that are not tf.Example records."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from tests.support import models
from tests.support.configs import config
from tests.support.data import IDS, RECORDS, ROWS, SCORES
from tests.support.evaluator import evaluate
from tests.support.examples import write_examples
from tests.support.exporting import export
from tests.support.inputs import check_arguments, echoing
from tests.support.reports import codes
from tfx_dtype_guard import check


def write_sequence_examples(rows=ROWS, floats_at=()):
    """The usual columns as the context, and one feature list, `steps`."""
    serialized = []
    for row in range(rows):
        context = tf.train.Example.FromString(RECORDS[row % len(RECORDS)]).features
        message = tf.train.SequenceExample(context=context)
        step = message.feature_lists.feature_list["steps"].feature.add()
        (step.float_list if row in floats_at else step.int64_list).value.append(row)
        serialized.append(message.SerializeToString())
    return write_examples(serialized)


def sequence_arguments(label="y", examples=write_sequence_examples):
    return check_arguments(
        eval_config=config(label=label), examples=examples, payload_format="FORMAT_TF_SEQUENCE_EXAMPLE"
    )


def test_a_label_in_a_sequence_examples_context_is_found():
    arguments = sequence_arguments(label="y")
    assert codes(check(**arguments)) == []
    assert not evaluate(**arguments).crash


def test_a_label_in_a_sequence_examples_feature_lists_is_not_found():
    arguments = sequence_arguments(label="steps")
    assert codes(check(**arguments)) == ["label-not-found"]
    assert "'labels': None" in evaluate(**arguments).crash


@pytest.mark.parametrize("row", [500, 2500])
def test_a_feature_list_of_another_type_blocks_wherever_its_row_is(row):
    arguments = sequence_arguments(examples=write_sequence_examples(3000, floats_at=[row]))
    (finding,) = check(**arguments).findings
    assert (finding.code, finding.rows) == ("inconsistent-feature", 1)
    assert "steps" in evaluate(**arguments).crash


def test_a_feature_list_may_have_another_type_in_another_artifact():
    artifacts = [write_sequence_examples(1500), write_sequence_examples(1500, floats_at=range(1500))]
    arguments = sequence_arguments(examples=artifacts)
    assert codes(check(**arguments)) == []
    assert not evaluate(**arguments).crash


def named_throughout():
    """A model whose functions all take named tensors."""
    labels = tf.function(lambda y: {"y_xf": y}, input_signature=[tf.TensorSpec([None, 1], tf.int64, "y")])
    scores = tf.function(lambda p: {"outputs": p}, input_signature=[tf.TensorSpec([None, 3], tf.float32, "p")])
    return export(serving_default=scores, labels=labels)


def parquet_arguments(folder, model, model_spec=""):
    (folder / "Split-eval").mkdir()
    table = pa.table({"y": IDS[:, None].tolist(), "p": pa.array(SCORES.tolist(), pa.list_(pa.float32()))})
    pq.write_table(table, folder / "Split-eval/data.parquet")
    return check_arguments(
        eval_config=config(model_spec=model_spec), model=model, examples=str(folder), payload_format="FORMAT_PARQUET"
    )


@pytest.mark.parametrize("model", [echoing(3), models.named], ids=["records", "named"])
def test_parquet_blocks_where_the_evaluator_asks_for_raw_records(tmp_path, model):
    arguments = parquet_arguments(tmp_path, model)
    assert codes(check(**arguments)) == ["no-raw-records"]
    assert "Raw examples not found" in evaluate(**arguments).crash


@pytest.mark.parametrize(
    ("model", "model_spec"),
    [
        pytest.param(named_throughout, 'preprocessing_function_names: "labels"', id="named-throughout"),
        pytest.param(None, 'prediction_key: "p"', id="stored"),
    ],
)
def test_parquet_passes_where_nothing_asks_for_them(tmp_path, model, model_spec):
    arguments = parquet_arguments(tmp_path, model, model_spec)
    assert codes(check(**arguments)) == []
    assert not evaluate(**arguments).crash


def test_parquet_with_the_ending_of_a_compression_blocks(tmp_path):
    arguments = parquet_arguments(tmp_path, None, 'prediction_key: "p"')
    (tmp_path / "Split-eval/data.parquet").rename(tmp_path / "Split-eval/data.parquet.gz")
    assert codes(check(**arguments)) == ["unreadable-file"]
    assert evaluate(**arguments).crash
