"""The check of an untrained model, which a rehearsal makes."""

import numpy as np
import pytest

from tests.evaluator.cases import CASES
from tests.support.configs import binarize_class, config, parse_config
from tests.support.data import ROWS
from tests.support.evaluator import evaluate
from tests.support.inputs import EXPORTS_LABEL, Inputs, check_arguments
from tests.support.many import MANY, write_many_examples
from tests.support.reports import codes
from tests.support.untrained import check_untrained, untrained_arguments
from tfx_dtype_guard.examples.draw import SAMPLE_ROWS
from tfx_dtype_guard.rules import RULES

STRING_LABEL = EXPORTS_LABEL | Inputs(eval_config=config(label="name"))


def waits_for_training(case):
    return RULES[case.code].needs_training or (case.code, case.severity) == ("logits-as-probabilities", "warning")


def test_a_suggestion_comes_from_the_labels_origin_and_suits_the_trained_model():
    report = check_untrained(**untrained_arguments(STRING_LABEL, seed=0))
    (finding,) = report.findings
    assert report.rehearsal
    assert "by origin and shape only" in finding.help

    trained = check_arguments(**STRING_LABEL | Inputs(eval_config=parse_config(report.suggested_eval_config)))
    assert evaluate(**trained).metrics == {"sparse_categorical_accuracy": 1}


def test_a_column_that_an_untrained_model_follows_by_luck_is_not_offered():
    luck = np.arange(ROWS) % 7 % 3
    inputs = Inputs(data={"p": np.eye(3)[luck] * 0.7 + 0.1, "shelf": luck}, eval_config=config(label=""))
    report = check_untrained(**check_arguments(**inputs))
    assert codes(report) == ["label-key-unset"]
    assert "shelf" not in report.findings[0].message


def test_every_label_is_checked_and_the_model_is_called_on_the_sample_only():
    report = check_untrained(**check_arguments(examples=write_many_examples({"y": 7})), max_predictions=MANY)
    assert codes(report) == ["class-id-out-of-range"]
    assert report.examples_checked == MANY
    assert report.predictions_checked <= SAMPLE_ROWS


def test_weights_that_are_nan_after_one_step_do_not_block():
    inputs = Inputs(data={"p": np.full((ROWS, 3), np.nan)}, eval_config=config("AUC", metrics_spec=binarize_class(1)))
    report = check_untrained(**check_arguments(**inputs))
    assert report.passed
    assert not report.findings
    assert "whether the metrics run: the untrained model predicts NaN or infinity" in report.not_checked


def test_nine_in_ten_faults_need_no_training():
    """The slow test below shows that all those are found."""
    found = [case for case in CASES if not waits_for_training(case)]
    assert len(found) >= 0.9 * len(CASES)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", CASES, ids=str)
def test_an_untrained_model_shows_the_fault_and_its_near_miss_is_clean(case, seed):
    report = check_untrained(**untrained_arguments(case.bad, seed))
    expected = [] if waits_for_training(case) else [(case.code, case.severity)]
    assert [(finding.code, finding.severity) for finding in report.findings] == expected
    if case.near_miss:
        healthy = check_untrained(**untrained_arguments(case.bad | case.near_miss, seed))
        assert not healthy.findings, healthy.findings[0].message
        assert healthy.passed
