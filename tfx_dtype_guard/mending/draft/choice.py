"""Picks each output's label.

The column that fits the predictions best is the one on which the model looks best, and that may be no label at all. So
a sign that doesn't depend on the model decides first. The fit decides only among columns with the same sign.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.mending.draft.candidates import Candidate
from tfx_dtype_guard.mending.draft.misfits import find_split_label
from tfx_dtype_guard.mending.draft.naming import Sign
from tfx_dtype_guard.mending.draft.table import Output
from tfx_dtype_guard.words import batch_shape, names

_MIN_GAP = 0.02  # between two correlations; less tells nothing, however many rows show it
_RIVAL_SHARE = 0.5  # of the label's correlation; a column with more may be the label of a weaker model
_CONFIRM = "make sure that the config names the label that the model was trained on"
_WRITE_ONE = "write an `eval_config` that names the label"


@dataclass(frozen=True, kw_only=True)
class Choice:
    """An output's label, or the reason why it has none."""

    label: Candidate | None = None
    doubt: Doubt | None = None  # there is one wherever there is no label
    others: tuple[Candidate, ...] = ()  # that could be the label, the best fit first


def choose_labels(candidates: Mapping[Output, Sequence[Candidate]]) -> dict[Output, Choice]:
    """The output with the surest label picks first, and the later ones pick from what is left."""
    picks: dict[Output, Candidate | None] = {}

    def left_for(output: Output) -> list[Candidate]:
        taken = [pick for other, pick in picks.items() if pick and other is not output]
        return _not_taken(candidates[output], taken, keep=picks.get(output))

    while len(picks) < len(candidates):
        offers = {output: _pick(left_for(output)) for output in candidates if output not in picks}
        surest = max(offers, key=lambda output: _sureness(offers[output]))
        picks[surest] = offers[surest]
    subjects = {output: f"the output `{output.name}`" if len(picks) > 1 else "the prediction" for output in picks}
    return {output: _explain(picks[output], left_for(output), output, subjects[output]) for output in candidates}


def _not_taken(candidates: Sequence[Candidate], taken: Sequence[Candidate], keep: Candidate | None) -> list[Candidate]:
    """Two heads may learn one label, so a head with no other may share one that it follows about as well."""

    def owners(candidate: Candidate) -> list[Candidate]:
        return [other for other in taken if other.feature is candidate.feature or other.sources & candidate.sources]

    def is_free(candidate: Candidate) -> bool:
        return candidate is keep or candidate.sign is Sign.OUTPUT or not owners(candidate)

    def is_shared(candidate: Candidate) -> bool:
        return candidate.follows and all(candidate.strength > _RIVAL_SHARE * own.strength for own in owners(candidate))

    free = list(filter(is_free, candidates))
    if any(candidate.follows or candidate.sign >= Sign.HINT for candidate in free):
        return free
    return [candidate for candidate in candidates if is_free(candidate) or is_shared(candidate)]


def _sureness(pick: Candidate | None) -> tuple[bool, Sign, float]:
    return (not pick.obstacle, pick.sign, pick.strength) if pick else (False, Sign.NONE, 0)


def _pick(candidates: Sequence[Candidate]) -> Candidate | None:
    sign = max((candidate.sign for candidate in candidates), default=Sign.NONE)
    pool = [candidate for candidate in candidates if candidate.sign is sign]
    if sign >= Sign.HINT:
        return _best(_preferring(pool, lambda candidate: not candidate.obstacle))
    if followers := [candidate for candidate in pool if candidate.follows and not candidate.is_suspect]:
        return _best(_preferring(followers, lambda candidate: not candidate.is_set_by_an_input))
    if any(candidate.is_suspect for candidate in pool):
        return pool[0] if len(pool) == 1 else None
    # None of these makes the model look good. Even a weak model has learned its label's mean.
    return max(pool, key=lambda candidate: candidate.correlation + candidate.closeness, default=None)


def _best(pool: Sequence[Candidate]) -> Candidate:
    """Of those that fit equally, the one on which the model looks worst."""
    pool = _preferring(pool, lambda candidate: candidate.is_in_range)
    strongest = max(pool, key=lambda candidate: candidate.strength)
    equals = [candidate for candidate in pool if _fit_equally(strongest, candidate)]
    equals = _preferring(equals, lambda candidate: not candidate.obstacle)
    equals = _preferring(equals, lambda candidate: candidate.follows and candidate.correlation > 0)
    return min(equals, key=lambda candidate: candidate.correlation)


def _preferring(pool: Sequence[Candidate], is_preferred: Callable[[Candidate], bool]) -> list[Candidate]:
    return list(filter(is_preferred, pool)) or list(pool)


def _fit_equally(one: Candidate, other: Candidate) -> bool:
    """Chance moves a strong correlation less than a weak one."""
    strength = max(one.strength, other.strength)
    by_chance = one.pairing.correlation_by_chance * (1 - strength**2) if one.pairing else 0
    return abs(one.strength - other.strength) <= max(_MIN_GAP, by_chance)


def _explain(label: Candidate | None, candidates: Sequence[Candidate], output: Output, subject: str) -> Choice:
    if label is None:
        return Choice(doubt=_why_none(candidates, output, subject))
    if label.obstacle:
        return Choice(doubt=label.obstacle)
    others = sorted((other for other in candidates if other is not label), key=lambda other: -other.strength)
    if split := find_split_label(label, others, output):
        return Choice(doubt=split)
    return Choice(
        label=label,
        doubt=_doubt(label, [other for other in others if _is_rival(other, label)], subject),
        others=tuple(others),
    )


def _why_none(candidates: Sequence[Candidate], output: Output, subject: str) -> Doubt:
    if candidates:
        keys = names(candidate.feature.key for candidate in candidates)
        return Doubt(f"{keys} could each be the label of {subject}, and nothing tells which", _WRITE_ONE)
    shape = batch_shape(output.scores.shape[1:])
    return Doubt(
        f"no column fits {subject}, of the shape {shape}, as its label, but for those that the model reads or predicts",
        f"give examples that hold the label, or the `transform_graph` that makes it; or {_WRITE_ONE}",
    )


def _is_rival(other: Candidate, label: Candidate) -> bool:
    if label.is_in_range and not other.is_in_range:
        return False
    is_equal = _fit_equally(label, other)
    if other.sign is label.sign and label.sign >= Sign.HINT:
        return is_equal or other.strength > _RIVAL_SHARE * label.strength
    if other.sign is label.sign:  # only the fit has decided
        is_sure = label.follows and not label.is_set_by_an_input and label.closeness > other.closeness
        return other.follows or not is_sure
    if not other.follows:
        return False
    if label.sign >= Sign.LABEL and label.follows:
        return is_equal and not other.is_suspect
    is_name_weak = label.sign is Sign.HINT and not other.is_suspect  # `sales_target` may be a plan for `sales`
    return is_equal or other.strength > (_RIVAL_SHARE if is_name_weak else 1) * label.strength


def _doubt(label: Candidate, rivals: Sequence[Candidate], subject: str) -> Doubt | None:
    key = label.feature.key
    if equals := [rival.feature.key for rival in rivals if _fit_equally(label, rival)]:
        how = "well" if label.follows else "badly"
        return Doubt(f"{names([key, *equals])} fit {subject} equally {how}; the draft names `{key}`", _CONFIRM)
    if rivals:
        keys = names(rival.feature.key for rival in rivals)
        return Doubt(f"the draft names `{key}` as the label of {subject}, but {keys} could be it too", _CONFIRM)
    if label.is_suspect:
        return Doubt(f"only `{key}` fits {subject}, and it may hold a model's answers and not the truth", _CONFIRM)
    if label.sign < Sign.HINT and not label.follows:
        return Doubt(f"only `{key}` could be the label of {subject}, which follows it no more than by chance", _CONFIRM)
    if label.feature.sources and not label.sources:
        return Doubt(
            f"the label `{key}` is made from {names(sorted(label.feature.sources))}, which the model reads too",
            "make sure that the model doesn't see the part that is the label",
        )
    return None
