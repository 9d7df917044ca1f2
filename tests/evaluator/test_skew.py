"""Exports that preprocess otherwise than the TransformGraph does."""

import pytest
import tensorflow as tf

from tests.support.configs import config
from tests.support.data import ROWS
from tests.support.inputs import run_check
from tests.support.reports import codes, only_message
from tests.support.transformed import RAW_COLUMNS, behind_transform, check_behind_transform, transform_graph
from tfx_dtype_guard.diagnose.export import serving


@pytest.mark.parametrize(
    ("stale", "words"),
    [
        ("vocabulary", "`name_xf` has other values in 80 of 120"),
        ("statistics", "`size_xf` has other values"),
        ("keys", "lacks `user_xf`"),
    ],
)
def test_a_model_exported_with_another_runs_graph_is_skewed(stale, words):
    assert words in only_message(check_behind_transform(behind_transform(stale=stale)), "transform-skew")


def test_a_signature_that_skips_the_preprocessing_is_a_warning():
    only_message(
        check_behind_transform(behind_transform(serve=lambda model, raw, fed: model({"size_xf": raw["size"]}))),
        "serving-skew",
        "warning",
    )


@pytest.mark.parametrize(
    "finish",
    [
        tf.nn.softmax,
        lambda scores: scores * 40 + 7,
        lambda scores: scores + tf.random.normal(tf.shape(scores), stddev=3),
    ],
    ids=["softmax", "un-scaled", "random"],
)
def test_a_softmax_an_unscaling_or_randomness_in_the_signature_is_no_fault(finish):
    assert codes(check_behind_transform(behind_transform(serve=lambda model, raw, fed: finish(model(fed))))) == []


def test_where_the_export_allows_no_comparison_that_is_listed():
    report = run_check(data=RAW_COLUMNS, transform_graph=transform_graph())
    assert report.passed
    assert [line.partition(":")[0] for line in report.not_checked] == ["skew in preprocessing"]


def test_a_serving_signature_that_needs_the_label_is_a_warning():
    assert "`name`" in only_message(
        check_behind_transform(behind_transform(keep_label=True)), "serving-needs-label", "warning"
    )


def test_the_baseline_is_not_held_to_todays_graph():
    report = check_behind_transform(behind_transform(), baseline_model=behind_transform(stale="vocabulary"))
    assert codes(report) == []


def test_a_graph_that_cannot_be_read_is_listed_and_hides_no_finding(tmp_path):
    (tmp_path / "transform_fn").mkdir()
    report = run_check(eval_config=config(label="name"), transform_graph=tmp_path)
    assert codes(report) == ["string-label"]
    assert "the TransformGraph cannot be applied" in report.not_checked[0]


@pytest.mark.parametrize(("sign", "rows", "found"), [(1, [16], []), (-1, [16, ROWS], ["serving-skew"])])
def test_a_costly_model_is_called_on_the_whole_sample_only_if_it_serves_other_values(sign, rows, found, monkeypatch):
    called, call = [], serving._call_keras

    def watched(candidate, transformed):
        called.append(len(transformed["size_xf"]))
        return call(candidate, transformed)

    monkeypatch.setattr(serving, "_call_keras", watched)
    monkeypatch.setattr(serving, "_FIRST_ROWS", 16)
    monkeypatch.setattr(serving, "count_quick_rows", lambda cost: 1)
    report = check_behind_transform(behind_transform(serve=lambda model, raw, fed: sign * model(fed)))
    assert [code for code in codes(report) if code == "serving-skew"] == found
    assert called == rows
