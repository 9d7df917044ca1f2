"""What lies past the sample, and when the scan ends early."""

import numpy as np
import pytest

from tests.support import models
from tests.support.configs import config
from tests.support.inputs import check_arguments, run_check
from tests.support.many import MANY, write_many_examples
from tests.support.reports import codes
from tfx_dtype_guard import check


@pytest.mark.parametrize(
    ("last", "code"),
    [
        pytest.param({"y": 9}, "class-id-out-of-range", id="an id of 9"),
        pytest.param({"y": None}, "missing-label", id="no label"),
        pytest.param({"text": "x"}, "model-raises", id="a text that is no number"),
        pytest.param({"x": "high"}, "inconsistent-feature", id="a string among floats"),
        pytest.param({"p": [np.nan] * 3}, "prediction-not-finite", id="NaN scores"),
    ],
)
def test_one_bad_row_far_past_the_sample_is_found_counted_and_located(last, code):
    report = run_check(model=models.parsing_a_number, examples=write_many_examples(last))
    (finding,) = report.findings
    assert finding.code == code
    assert finding.rows == 1
    assert finding.samples[0].record == MANY
    assert report.scan_complete
    assert report.examples_checked == MANY


def test_a_slicing_key_that_only_a_late_row_has_is_found():
    eval_config = config(top_level='slicing_specs { feature_keys: "rare" }')
    report = run_check(examples=write_many_examples({"rare": "yes"}), eval_config=eval_config)
    assert codes(report) == []


def test_a_fault_in_the_signatures_ends_the_scan_unless_it_is_waived():
    arguments = check_arguments(eval_config=config("CategoricalAccuracy"), examples=write_many_examples({}))
    report = check(**arguments)
    assert not report.scan_complete
    assert report.examples_checked < 2000
    assert report.not_checked
    for severity, findings, waived in (("warning", 1, 0), ("ignore", 0, 1)):
        report = check(**arguments, severities={"class-ids-for-one-hot": severity})
        assert report.passed
        assert report.examples_checked == MANY
        assert len(report.findings) == findings
        assert len(report.waived) == waived
