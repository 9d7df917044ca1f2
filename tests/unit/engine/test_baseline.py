"""What the engine makes of a fault in the baseline."""

import numpy as np
import pytest

from tests.unit.builder import evidence
from tests.unit.builder.columns import SIGMOID
from tests.unit.rules.case import BINARY, CRASH
from tests.unit.rules.cases.baseline import COMPARED, NO_DROP, NOT_COMPARED, scoring
from tfx_dtype_guard.engine.judge import judge
from tfx_dtype_guard.engine.merge import BASELINE_NOTE

PERCENT = SIGMOID * 100


def verdicts(severities=None, **keywords):
    return judge(evidence(**BINARY | COMPARED | keywords), severities or {})


def test_it_is_waived_alone():
    (verdict,) = verdicts({"meaningless-baseline": "ignore"}, **scoring(PERCENT))
    assert verdict.waived
    (verdict,) = verdicts({"logits-as-probabilities": "ignore"}, **scoring(PERCENT))
    assert verdict.blocks
    (verdict,) = verdicts({"meaningless-baseline": "ignore"}, predictions=PERCENT, **scoring(SIGMOID))
    assert verdict.blocks


def test_a_fault_of_both_models_is_the_candidates():
    (verdict,) = verdicts({"logits-as-probabilities": "ignore"}, predictions=PERCENT, **scoring(PERCENT))
    assert (verdict.rule.code, verdict.waived) == ("logits-as-probabilities", True)
    assert verdict.problem.notes == (BASELINE_NOTE,)


@pytest.mark.parametrize(("gives_nan", "severity"), [(False, "warning"), (True, "error")])
def test_rare_nan_blocks_only_if_it_spoils_the_result(gives_nan, severity):
    baseline = {"predictions": np.append(SIGMOID[:-1], np.nan), "gives_nan": gives_nan}
    (verdict,) = verdicts(baseline=baseline, scan={"rows": 1000})
    assert (verdict.rule.code, verdict.severity) == ("meaningless-baseline", severity)


@pytest.mark.parametrize(
    ("thresholds", "start"),
    [(COMPARED, "run once without"), (NOT_COMPARED, "remove the"), ({"thresholds": [NO_DROP]}, "add a `value_")],
)
def test_a_crash_keeps_its_code_and_gets_a_way_out(thresholds, start):
    (verdict,) = verdicts(baseline={"crash": CRASH}, **thresholds)
    assert verdict.rule.code == "metric-crashes"
    assert verdict.problem.help.startswith(start)
