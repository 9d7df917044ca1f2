"""Data whose first thousand rows are unlike the others."""

import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from benchmarks.building import records
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, config
from tests.support.evaluator import evaluate
from tests.support.exporting import echo, export, parsing
from tests.support.orders import orders_of, outcome_of, write_shards
from tests.support.reports import codes, only_message
from tests.support.transformed import behind_transform, transform_graph
from tfx_dtype_guard import check
from tfx_dtype_guard.examples import draw

ROWS = 3000
FLAGS = np.repeat([0, 1], ROWS // 2)
NOISE = np.random.default_rng(0).random(ROWS)
ONE_FLOAT = ([1], tf.float32)


def in_every_order(columns, **arguments):
    """The report on the rows as given, once the other orders are seen to get the same."""
    first, *others = [check(examples=examples, **arguments) for examples in orders_of(records(columns))]
    assert [outcome_of(report) for report in others] == [outcome_of(first)] * len(others)
    return first


def sigmoid_model(scale=lambda x: x, dropout=0.0):
    """A Keras 2 model that the Evaluator calls directly. Only its serving signature applies `scale`."""
    x = tf_keras.Input((1,), name="x")
    kept = tf_keras.layers.Dropout(dropout)(x, training=True)
    weight = tf_keras.initializers.Constant(3)
    model = tf_keras.Model(x, tf_keras.layers.Dense(1, "sigmoid", kernel_initializer=weight)(kept))
    return models.save_keras(model, serving_default=parsing(lambda x: {"outputs": model(scale(x))}, x=ONE_FLOAT))


def test_a_bypassed_signature_is_found_in_rows_sorted_by_class():
    columns = {"y": FLAGS, "x": 100 + 20 * FLAGS + NOISE}
    report = in_every_order(columns, model=sigmoid_model(lambda x: (x - 110) / 10), eval_config=config("AUC"))
    only_message(report, "signature-bypassed")


def test_dropout_that_is_left_on_is_never_taken_for_a_bypassed_signature():
    examples = write_shards(records({"y": FLAGS[::75], "x": 2.0 * FLAGS[::75] - 1}))
    model = sigmoid_model(dropout=0.5)
    for _ in range(12):
        assert codes(check(model=model, examples=examples, eval_config=config("AUC"))) == []


@pytest.mark.parametrize("distinct", [True, False], ids=["distinct rows", "three rows, repeated"])
def test_a_string_label_sorted_by_class_gets_its_suggestion(distinct):
    ids = np.repeat(np.arange(3), 1500)
    columns = {
        "name": np.array(["a", "b", "c"])[ids],
        "p": 0.1 + 0.7 * np.eye(3)[ids],
        "x": np.arange(len(ids)) * float(distinct),
    }
    report = in_every_order(columns, model=models.with_labels("name_xf"), eval_config=config(label="name"))
    assert codes(report) == ["string-label"]
    assert 'label_key: "name_xf"' in report.suggested_eval_config


def test_rows_that_repeat_count_as_often_as_they_occur():
    """Taken once each, the four distinct rows would show no relation between label and prediction."""
    names, scores = ["a", "b", "a", "b"], [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.8, 0.1], [0.8, 0.1, 0.1]]
    picks = np.repeat(np.arange(4), [2000, 2000, 50, 50])
    columns = {"name": np.array(names)[picks], "p": np.array(scores)[picks], "x": picks * 0.0}
    report = in_every_order(columns, model=models.with_labels("name_xf"), eval_config=config(label="name"))
    assert 'label_key: "name_xf"' in report.suggested_eval_config


def test_past_the_bytes_that_it_reads_the_sample_comes_from_every_file(monkeypatch):
    monkeypatch.setattr(draw, "MAX_READ_BYTES", 1)
    shards = [
        records({"name": [name] * 1200, "p": [0.1 + 0.7 * np.eye(3)[index]] * 1200, "x": NOISE[:1200]})
        for index, name in enumerate("abc")
    ]
    report = check(
        model=models.with_labels("name_xf"), examples=write_shards(*shards), eval_config=config(label="name")
    )
    assert [name for name, _ in report.outputs[0].labels] == ["a", "b", "c"]


def test_ratings_that_start_with_whole_numbers_pass_under_exact_match():
    ratings = np.repeat([1.0, 2.0, 1.5], [1500, 1499, 1])
    predictions = np.where(np.arange(ROWS) % 10, ratings, 1.5)
    report = in_every_order(
        {"y": ratings, "p": predictions, "x": NOISE}, model=echo(1), eval_config=config("ExactMatch")
    )
    assert codes(report) == []


def check_late(model, **changes):
    """Behind the TransformGraph: rows of the class "a", then what `changes` says of the last ones."""
    columns = {"name": ["a"] * ROWS, "size": 500 + NOISE, "user": list(range(ROWS))}
    for name, values in changes.items():
        columns[name] = [*columns[name][: -len(values)], *values]
    eval_config = config(
        "ExampleCount", label="name_xf", model_spec=f'{CALLS_TRANSFORM} signature_name: "serving_default"'
    )
    return in_every_order(columns, model=model, eval_config=eval_config, transform_graph=transform_graph())


def test_two_late_ids_that_float32_merges_are_found():
    def as_id(layers, user):
        return layers.Flatten()(layers.Embedding(2**24 + 9, 1, embeddings_initializer="zeros")(user))

    message = only_message(check_late(behind_transform(user=as_id), user=[2**24 + 4, 2**24 + 5]), "narrowed-input")
    assert "distinct ids become one" in message


def test_a_stale_vocabulary_is_found_though_no_row_has_a_word_that_moved():
    """Only "a" and "c" have changed places."""
    only_message(check_late(behind_transform(stale="vocabulary"), name=["b"] * ROWS), "transform-skew")


def scored(count, **columns):
    return records({"y": FLAGS[-count:], "p": NOISE[:count], **columns})


def counting(examples, **more):
    return {"model": echo(1), "examples": examples, "eval_config": config("ExampleCount")} | more


def test_an_unused_feature_with_two_types_that_starts_in_the_second_file():
    arguments = counting(write_shards(scored(1500), scored(300, late=[1, "one", 2] * 100)))
    report = check(**arguments)
    assert "`late` has another type than the int64" in only_message(report, "inconsistent-feature")
    assert "late" in evaluate(**arguments).crash


def test_one_late_row_of_each_type_in_files_of_their_own_is_found():
    first, second = (scored(2000, late=[None] * 1999 + [value]) for value in (1, "one"))
    report = check(**counting(write_shards(scored(1500), first, second)))
    assert "`late`" in only_message(report, "inconsistent-feature")


def test_a_late_feature_of_one_type_is_no_fault():
    assert codes(check(**counting(write_shards(scored(1500), scored(300, late=[1, None, []] * 100))))) == []


def test_a_bad_label_is_found_behind_first_rows_of_the_rarer_type():
    ages = [0.5] * 1010 + [1] * 29_000
    labels = [0, 1] * 15_004 + [0, 7]
    columns = {"y": labels, "p": np.resize(NOISE, len(ages)), "age": ages, "id": range(len(ages))}
    report = check(model=echo(1), examples=write_shards(records(columns)), eval_config=config("AUC"))
    assert codes(report) == ["inconsistent-feature", "label-outside-0-1"]
    assert "another type than the int64" in report.findings[0].message


@pytest.mark.parametrize("severity", ["warning", "ignore"])
def test_lowering_a_rule_on_hundreds_of_rows_lets_no_bad_label_pass(severity):
    columns = {"y": [0, 1] * 1499 + [0, 7], "p": NOISE, "age": [1, 1, 0.5] * (ROWS // 3)}
    arguments = {"model": echo(1), "eval_config": config("AUC"), "severities": {"inconsistent-feature": severity}}
    assert not check(examples=write_shards(records(columns)), **arguments).passed


@pytest.mark.parametrize("count", [100, 1500], ids=["all in the sample", "more"])
@pytest.mark.parametrize("feature", ["unused", "y"])
def test_each_artifact_has_its_own_types(count, feature):
    as_ints, as_floats = (scored(count, **{feature: FLAGS[:count] * one}) for one in (1, 1.0))
    arguments = counting([write_shards(as_ints), write_shards(as_floats)], eval_config=config("MeanAbsoluteError"))
    report = check(**arguments)
    assert codes(report) == []
    assert report.examples_checked == 2 * count
    if count == 100:
        assert not evaluate(**arguments).crash


def squeezing_optional():
    def body(p, extra):
        return {"outputs": p + 0 * tf.squeeze(tf.sparse.to_dense(extra), 1)[:, None]}

    return export(serving_default=parsing(body, p=ONE_FLOAT, extra=tf.io.VarLenFeature(tf.float32)))


@pytest.mark.parametrize(
    "missing", [[1], range(1500), range(1, ROWS, 2)], ids=["one row", "the first half", "every other"]
)
def test_a_function_that_fails_where_no_row_of_a_batch_has_a_feature(missing):
    extra = [None if row in missing else 1.0 for row in range(ROWS)]
    columns = {"y": FLAGS, "p": NOISE, "extra": extra, "other": [None, 1, 1] * (ROWS // 3)}
    report = in_every_order(columns, model=squeezing_optional(), eval_config=config("AUC"))
    assert "raises on examples that lack `extra`\n" in only_message(report, "model-raises")


def test_the_evaluator_crashes_on_that_function():
    examples = write_shards(scored(20, extra=[1.0, None] + [1.0] * 18))
    assert evaluate(**counting(examples, model=squeezing_optional())).crash


def test_a_function_that_fills_in_a_missing_feature_is_no_fault():
    feature = tf.io.FixedLenFeature([1], tf.float32, default_value=[0])
    model = export(serving_default=parsing(lambda p, extra: {"outputs": p + 0 * extra}, p=ONE_FLOAT, extra=feature))
    assert codes(check(**counting(write_shards(scored(ROWS, extra=[1.0, None] * 1500)), model=model))) == []
