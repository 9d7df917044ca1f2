"""Which mended config is offered, and when none is."""

import numpy as np
import tensorflow as tf

from tests.support import models
from tests.support.configs import CALLS_TRANSFORM, WEIGHTED, config, parse_config
from tests.support.data import IDS, SCORES
from tests.support.exporting import export, parsing
from tests.support.inputs import run_check
from tests.support.many import write_many_examples
from tests.support.reports import codes


def test_a_fix_is_checked_on_the_late_row_that_failed():
    report = run_check(model=lambda: models.with_labels("name_xf"), examples=write_many_examples({"y": 9}))
    assert codes(report) == ["class-id-out-of-range"]
    assert "name_xf" in report.suggested_eval_config
    assert "checked on 12" in report.findings[0].help


def test_two_equally_good_labels_are_both_named_and_neither_offered():
    report = run_check(model=lambda: models.with_labels("first_xf", "second_xf"), eval_config=config(label="name"))
    assert report.suggested_eval_config is None
    assert "first_xf" in report.findings[0].help
    assert "second_xf" in report.findings[0].help


def test_a_label_that_fits_but_is_not_what_the_model_predicts_is_not_offered():
    shuffled = np.random.default_rng(0).permutation(IDS)
    for data in ({"p": SCORES[:, [1, 2, 0]]}, {"p": np.eye(3)[shuffled] * 0.7 + 0.1}):
        report = run_check(model=lambda: models.with_labels("name_xf"), eval_config=config(label="name"), data=data)
        assert codes(report) == ["string-label"]
        assert report.suggested_eval_config is None


def test_several_faults_are_mended_in_one_config_and_the_users_own_is_untouched():
    given = config(
        "CategoricalAccuracy",
        label="name",
        model_spec='example_weight_key: "wieght"',
        top_level='slicing_specs { feature_keys: "citty" }',
    )
    before = str(given)
    report = run_check(model=lambda: models.with_labels("name_xf"), eval_config=given)
    assert sorted(codes(report)) == ["slice-key-not-found", "string-label", "weight-not-found"]
    assert str(given) == before
    assert parse_config(report.suggested_eval_config) == config(
        label="name_xf", model_spec=f"{WEIGHTED} {CALLS_TRANSFORM}", top_level='slicing_specs { feature_keys: "city" }'
    )


def test_a_signature_that_returns_the_label_is_never_offered_for_the_predictions():
    labels = parsing(lambda flag: {"flag_xf": flag}, flag=([1], tf.int64))
    model = export(serving_default=models.scores(absent=models.P1), transform_features=labels)
    report = run_check(
        model=model, eval_config=config("MeanAbsoluteError", label="flag_xf", model_spec=CALLS_TRANSFORM)
    )
    assert codes(report) == ["input-mismatch"]
    assert report.suggested_eval_config is None
