"""Of a metric that we haven't classified, a rule says only what its crash shows."""

import numpy as np
import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import IDS, MISSING
from tests.unit.builder.pieces import metric, threshold
from tests.unit.rules.case import CRASH
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.evidence.output import LookupFault
from tfx_dtype_guard.evidence.replay import CrashCause

TEXT_LABELS = {"labels": np.array([b"a", b"b", b"c"], object)[IDS]}
NO_LABEL = {"labels": MISSING, "label_key": ""}
SEVERAL_PREDICTIONS = {"lookup": {"fault": LookupFault.UNKNOWN_KEY, "offered": ("boxes", "classes")}}
OWN_CLASS_ID = {"metrics": [metric("Own", class_ids=(17,))]}


def codes_for(setup, cause):
    verdicts = judge(evidence(**{"metrics": ["Own"], **setup}, crash=CRASH, crash_cause=cause), severities={})
    return [verdict.rule.code for verdict in verdicts]


@pytest.mark.parametrize("setup", [TEXT_LABELS, NO_LABEL, SEVERAL_PREDICTIONS, OWN_CLASS_ID])
def test_a_crash_of_unknown_cause_is_not_explained_by_a_guess(setup):
    assert codes_for(setup, CrashCause.UNKNOWN) == ["metric-crashes"]


@pytest.mark.parametrize(
    ("setup", "cause", "code"),
    [
        (TEXT_LABELS, CrashCause.TEXT_FOR_NUMBER, "string-label"),
        (TEXT_LABELS, CrashCause.PAIRING, "metric-crashes"),
        (NO_LABEL, CrashCause.PAIRING, "label-key-unset"),
        (SEVERAL_PREDICTIONS, CrashCause.PAIRING, "prediction-not-found"),
        (OWN_CLASS_ID, CrashCause.PAIRING, "class-beyond-output"),
    ],
)
def test_a_crash_is_explained_by_the_cause_that_it_shows(setup, cause, code):
    assert codes_for(setup, cause) == [code]


def test_a_threshold_is_not_faulted_while_its_metric_has_had_too_few_rows():
    setup = {"metrics": ["Own"], "thresholds": [threshold()]}
    undecided = frozenset(evidence(**setup).plan.metrics)
    assert judge(evidence(**setup, replay={"results": {}, "undecided": undecided}), severities={}) == []
