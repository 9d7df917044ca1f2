"""`max_predictions`: every row's label, weight and slice, and the predictions of a few."""

import functools
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tensorflow as tf

from benchmarks.building import records
from tests.evaluator.cases import CASES
from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, WEIGHTED, at_least, binarize_class, change_threshold, config
from tests.support.evaluator import RELABEL
from tests.support.examples import write_examples
from tests.support.exporting import echo, export, parsing
from tests.support.folders import new_folder
from tests.support.inputs import run_check
from tests.support.orders import orders_of
from tests.support.reports import codes, only_message
from tfx_dtype_guard import check
from tfx_dtype_guard.engine import tip
from tfx_dtype_guard.evaluator.predictors.saved_model import SavedModelPredictor

ROWS = 3000
LIMIT = 100
ODD_ROW = 2345
FEATURES = 4
WAYS_TO_STAND_OUT = 3  # lowest, highest, nearest to 0

_dice = np.random.default_rng(0)
IDS = _dice.integers(0, 3, ROWS)
_RAW_SCORES = 0.1 + np.eye(3)[IDS] + 0.2 * _dice.random((ROWS, 3))
COLUMNS = {
    "y": IDS,
    "p": _RAW_SCORES / _RAW_SCORES.sum(1, keepdims=True),
    "x": _dice.uniform(-1, 1, ROWS),
    "weight": np.ones(ROWS),
}


def with_odd_row(name, value):
    column = COLUMNS[name].tolist()
    column[ODD_ROW] = value
    return {name: column}


def check_some(data=None, **changes):
    arguments = {"eval_config": config(), "model": echo(3), "max_predictions": LIMIT} | changes
    return check(examples=write_examples(COLUMNS | (data or {})), **arguments)


@functools.cache
def reading_x():
    """It gives NaN where `x` is 0, NaN or beyond 50."""
    return export(
        serving_default=parsing(lambda p, x: {"outputs": p + 0 / x * tf.exp(2 * x)}, p=models.P3, x=models.P1)
    )


@pytest.fixture
def calls(monkeypatch):
    """The records of each call of the models."""
    seen = []
    predict = SavedModelPredictor.predict

    def counting(self, batch):
        seen.append(batch.rows.records.numpy().tolist())
        return predict(self, batch)

    monkeypatch.setattr(SavedModelPredictor, "predict", counting)
    return seen


def test_the_model_sees_about_so_many_rows_and_the_report_says_so(calls):
    report = check_some(eval_config=config(metric_config=at_least(0.9)))
    assert report.passed
    assert not report.findings
    assert report.scan_complete
    assert report.examples_checked == ROWS
    assert LIMIT <= report.predictions_checked <= LIMIT + FEATURES * WAYS_TO_STAND_OUT
    assert report.predictions_checked <= sum(map(len, calls)) <= 1.5 * LIMIT
    assert f"the predictions for {ROWS - report.predictions_checked:,} other examples" in report.not_checked[0]
    assert "`gate-tests-nothing`: this rule needs a prediction for every example" in report.not_checked
    assert report.thresholds[0].constant_score == pytest.approx(1 / 3, abs=0.15)


def test_more_predictions_than_the_sample_holds(calls):
    report = check_some(with_odd_row("x", 60.0), model=reading_x(), max_predictions=1500)
    assert report.predictions_checked == pytest.approx(1500, rel=0.1)
    assert len({record for call in calls for record in call}) < 1700
    assert codes(report) == ["prediction-not-finite"]
    assert report.findings[0].rows == 1


def test_a_limit_above_the_rows_changes_nothing():
    report = check_some(max_predictions=ROWS)
    assert report.predictions_checked is None
    assert not report.not_checked


@pytest.mark.parametrize(
    ("value", "code"),
    [
        (60.0, "prediction-not-finite"),
        (0.0, "prediction-not-finite"),
        (np.nan, "prediction-not-finite"),
        (None, "input-mismatch"),
        ([0.5, 0.5], "input-mismatch"),
    ],
)
def test_the_one_unusual_row_gets_a_prediction(value, code):
    report = check_some(with_odd_row("x", value), model=reading_x())
    message = only_message(report, code, "error")
    assert f"1 of the {report.predictions_checked} examples that the model was called on" in message
    assert f"record {ODD_ROW + 1:,}" in message


def test_a_row_that_is_unusual_only_once_transformed_gets_a_prediction():
    def transform(x):
        return 1 / (x - 0.25)

    model = export(
        serving_default=parsing(lambda p, x: {"outputs": p + 0 * transform(x)}, p=models.P3, x=models.P1),
        transformed_features=parsing(lambda x: {"x_xf": transform(x)}, x=models.P1),
    )
    assert codes(check_some(with_odd_row("x", 0.25), model=model)) == ["prediction-not-finite"]


def test_labels_and_weights_are_counted_on_every_row():
    data = {"y": np.where(np.arange(ROWS) % 50, IDS, 7)} | with_odd_row("weight", -1.0)
    report = check_some(data, eval_config=config(model_spec=WEIGHTED))
    assert {finding.code: finding.rows for finding in report.findings} == {"class-id-out-of-range": 60, "bad-weight": 1}
    assert "60 of 3,000 examples" in report.findings[0].headline


def test_a_class_that_the_predicted_rows_lack_is_not_called_absent():
    ids = np.where(np.arange(ROWS) == ODD_ROW, 1, IDS // 2 * 2)
    eval_config = config("AUC", metrics_spec=binarize_class(1))
    assert codes(check_some({"y": ids}, eval_config=eval_config)) == []
    assert codes(check_some({"y": IDS // 2 * 2}, eval_config=eval_config)) == ["one-class-only"]


def test_no_claim_is_made_on_the_range_of_all_predictions():
    """The drawn logits lie within 0 to 1, but one of the others doesn't."""
    model = export(serving_default=parsing(lambda x: {"outputs": 0.5 + 9 * tf.cast(x == 0.25, x.dtype)}, x=models.P1))
    eval_config = config("BinaryCrossentropy", metric_config="""config: '"from_logits": true'""")
    assert codes(check_some(with_odd_row("x", 0.25) | {"y": IDS % 2}, model=model, eval_config=eval_config)) == []


def test_every_order_gives_the_same_predictions():
    optional = {"late": [None] * 2000 + _dice.random(1000).tolist()}
    reports = [
        check(examples=examples, model=echo(3), eval_config=config("AUC"), max_predictions=LIMIT)
        for examples in orders_of(records(COLUMNS | optional))
    ]
    assert len({(report.predictions_checked, report.outputs, report.findings) for report in reports}) == 1
    assert reports[0].outputs[0].predictions


def test_a_model_that_pads_to_its_longest_row_gets_the_same_verdict():
    tags = {"tags": [[0, 1] * (1 + row % 7 + row // 2990) for row in range(ROWS)]}
    ragged = tf.io.RaggedFeature(tf.int64)
    model = export(
        serving_default=parsing(
            lambda tags: {"outputs": 0.1 + 0.8 * tf.cast(tags.to_tensor(), tf.float32)}, tags=ragged
        ),
        transformed_labels=parsing(lambda tags: {"padded": tags.to_tensor()}, tags=ragged),
    )
    arguments = {"model": model, "eval_config": config("MeanSquaredError", label="padded")}
    assert codes(check_some(tags, **arguments)) == codes(check_some(tags, **arguments, max_predictions=None)) == []


def test_parquet_with_a_baseline():
    folder = new_folder()
    table = {name: np.reshape(values, (ROWS, -1)).tolist() for name, values in (COLUMNS | with_odd_row("y", 7)).items()}
    table["p"] = pa.array(table["p"], pa.list_(pa.float32()))
    pq.write_table(pa.table(table), folder / "data.parquet")
    named = tf.function(lambda p: {"outputs": p}, input_signature=[tf.TensorSpec([None, 3], tf.float32, "p")])
    model = export(serving_default=named, transform_features=named)
    eval_config = config(model_spec=CALLS_TRANSFORM, metric_config=change_threshold("HIGHER_IS_BETTER", absolute=0))
    arguments = {"examples": folder, "payload_format": "parquet", "model": model, "baseline_model": model}
    for limit in (LIMIT, 1500):
        report = check(**arguments, eval_config=eval_config, max_predictions=limit)
        assert codes(report) == ["class-id-out-of-range"]
        assert report.predictions_checked == pytest.approx(limit, rel=0.15)


def test_a_long_check_without_the_option_says_what_it_would_save(monkeypatch):
    predict = SavedModelPredictor.predict

    def slowly(self, batch):
        time.sleep(2 * (len(batch.rows) == ROWS))
        return predict(self, batch)

    monkeypatch.setattr(SavedModelPredictor, "predict", slowly)
    monkeypatch.setattr(tip, "_LONG_SECONDS", 1)
    monkeypatch.setattr(tip, "_MOST", 0.1)  # on a busy machine, the rest takes long too
    assert "`max_predictions=200` would save" in check_some(max_predictions=None).tip
    assert not check_some().tip


def test_custom_extractors_make_the_labels_too_so_they_get_every_row():
    module = new_folder() / "relabel_some.py"
    module.write_text(RELABEL)
    report = run_check(eval_config=config(label="name"), module_file=str(module), max_predictions=10)
    assert report.passed
    assert report.predictions_checked is None


@pytest.mark.slow
def test_workers_in_other_processes_spare_the_model():
    workers = ["--direct_num_workers=2", "--direct_running_mode=multi_processing"]
    data = with_odd_row("x", np.nan)
    there = check_some(data, model=reading_x(), beam_pipeline_args=workers, max_predictions=1500)
    here = check_some(data, model=reading_x(), max_predictions=1500)
    assert (there.findings[0].headline, there.predictions_checked) == (
        here.findings[0].headline,
        here.predictions_checked,
    )


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES, ids=str)
def test_each_case_keeps_its_verdict(case):
    report = run_check(**case.bad, max_predictions=40)
    assert [(finding.code, finding.severity) for finding in report.findings] == [(case.code, case.severity)]
    if case.near_miss:
        assert codes(run_check(**case.bad | case.near_miss, max_predictions=40)) == []
