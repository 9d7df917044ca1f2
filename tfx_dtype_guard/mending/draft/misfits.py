"""Finds where a label has the right shape for a task, and the model's scores speak against that task."""

from collections.abc import Sequence

import numpy as np

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.mending.draft.candidates import Candidate
from tfx_dtype_guard.mending.draft.naming import Sign
from tfx_dtype_guard.mending.draft.pairing import Pairing, Task
from tfx_dtype_guard.mending.draft.table import Output
from tfx_dtype_guard.profiling.pairing import correlate
from tfx_dtype_guard.words import names

_BINARY_CLASSES = 2
_MOSTLY = 2 / 3  # of the scores; logits that were trained with class weights are positive about half the time
_MAX_EXCESS = 0.3  # of the share of positive logits over that of positive labels


def find_split_label(label: Candidate, others: Sequence[Candidate], output: Output) -> Doubt | None:
    """Each score may have a column of flags to itself. Any one of them would pass for class ids."""
    are_sigmoids = output.profile.is_probabilities and not output.profile.is_softmax
    is_binary = output.width == _BINARY_CLASSES and not are_sigmoids
    if is_binary or label.sign >= Sign.LABEL or not _could_be_one_flag(label):
        return None
    flags = list(filter(_could_be_one_flag, [label, *others]))
    followers = (_find_follower(flags, place) for place in range(output.width))
    keys = list(dict.fromkeys(filter(None, followers)))
    if len(keys) == 1 or label.feature.key not in keys:
        return None
    return Doubt(
        f"{names(keys)} each follow one of the {output.width} scores, and the Evaluator takes only one label for them",
        "stack the flags of all the scores into one label, in a preprocessing function",
    )


def _could_be_one_flag(candidate: Candidate) -> bool:
    pairing = candidate.pairing
    return pairing is not None and pairing.task is Task.CLASS_IDS and bool(np.isin(pairing.label.values, (0, 1)).all())


def _find_follower(flags: Sequence[Candidate], place: int) -> str | None:
    """The key of the flag that goes best with the score in that place, if any does by more than chance."""
    fits = {}
    for flag in flags:
        assert flag.pairing is not None
        fit = correlate(flag.pairing.label.values[:, 0], flag.pairing.prediction.values[:, place])
        if fit > flag.pairing.correlation_by_chance:
            fits[flag.feature.key] = fit
    return max(fits, key=fits.__getitem__, default=None)


def doubt_logits(pairing: Pairing, output: Output) -> Doubt | None:
    """Scores of flags that leave 0 to 1 are drafted as logits. Percentages and a linear fit leave it too."""
    if pairing.task not in (Task.BINARY, Task.MULTI_LABEL) or output.profile.is_probabilities:
        return None
    of_scores = (pairing.prediction.values > 0).mean()
    of_labels = (pairing.label.values > 0).mean()
    if of_scores < _MOSTLY or of_scores - of_labels < _MAX_EXCESS:
        return None
    return Doubt(
        f"the draft takes `{output.name}` for logits, but {of_scores:.0%} of them are above 0, "
        f"and only {of_labels:.0%} of the labels are",
        "if they are no logits, return probabilities from the signature, or choose other metrics",
    )
