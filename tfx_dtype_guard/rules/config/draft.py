"""Drafting a config"""

from collections.abc import Iterator

from tfx_dtype_guard.evidence.draft import DraftDoubts
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule


@rule("no-draft", waivable=False)
def no_draft(draft: DraftDoubts) -> Iterator[Problem]:
    """`mend` was given no config, and cannot tell the model's label.

    Any config would be a blind guess, so nothing is written.

    Bad: a label of strings, and no `transform_graph` that numbers them.
    Good: examples that hold the label, with the TransformGraph that the model was trained with.
    """
    if draft.refusal:
        yield Problem(headline=draft.refusal.headline, help=draft.refusal.help)


@rule("draft-in-doubt", "warning")
def draft_in_doubt(draft: DraftDoubts) -> Iterator[Problem]:
    """`mend` has drafted a config on a guess.

    The draft passes its check, but it may name the wrong label, take scores for logits, leave an output unscored, or
    count padding. The file has the same doubt in a comment marked CHOOSE. Make this an error to have no such draft
    written.

    Bad: `clicked` and `bought`, which both follow the prediction.
    Good: a column that is named like the output, or `label`.
    """
    for doubt in draft.choices:
        yield Problem(headline=doubt.headline, help=doubt.help)
