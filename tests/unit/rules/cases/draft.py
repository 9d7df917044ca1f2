"""A config that `mend` drafts."""

from tests.unit.rules.case import Case
from tfx_dtype_guard.evidence.draft import Doubt, DraftDoubts

NO_LABEL = Doubt("no column fits the prediction as its label", "write an `eval_config` that names the label")
TWO_LABELS = Doubt("`bought` and `clicked` fit the prediction equally well", "make sure that it is `bought`")


def drafted(**doubts):
    return {"parts": {"draft": DraftDoubts(**doubts)}}


CASES = [
    Case("no-draft", "no label", bad=drafted(refusal=NO_LABEL), near_misses=[drafted()]),
    Case(
        "draft-in-doubt", "two labels", bad=drafted(choices=(TWO_LABELS,)), near_misses=[drafted()], severity="warning"
    ),
]
