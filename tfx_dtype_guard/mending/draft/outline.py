"""Makes all the choices of a draft."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.evidence.draft import Doubt
from tfx_dtype_guard.mending.draft.candidates import Candidate, list_candidates
from tfx_dtype_guard.mending.draft.choice import Choice, choose_labels
from tfx_dtype_guard.mending.draft.metrics import DraftMetric, choose_metrics
from tfx_dtype_guard.mending.draft.misfits import doubt_logits
from tfx_dtype_guard.mending.draft.pairing import Task
from tfx_dtype_guard.mending.draft.refusal import NoDraft
from tfx_dtype_guard.mending.draft.relatives import without_other_forms
from tfx_dtype_guard.mending.draft.table import Feature, Output, Table
from tfx_dtype_guard.mending.draft.weights import Weighting, choose_weight
from tfx_dtype_guard.profiling.fit import as_probabilities
from tfx_dtype_guard.rules.core.export_advice import SIGNATURE

_SAME_SCORE = 1e-4  # float32 rounds by less


@dataclass(frozen=True, kw_only=True)
class Head:
    """An output that the draft scores."""

    output: Output
    task: Task
    label: Candidate
    others: tuple[Candidate, ...]  # that could be its label
    weighting: Weighting
    metrics: Sequence[DraftMetric]
    doubts: tuple[Doubt, ...]  # of its weight and its metrics

    @property
    def features(self) -> list[Feature]:
        """Those that the config names for it."""
        return [feature for feature in (self.label.feature, self.weighting.weight) if feature]


@dataclass(frozen=True, kw_only=True)
class Outline:
    """A draft, but for its wording."""

    table: Table
    heads: tuple[Head, ...]
    doubts: tuple[Doubt, ...]

    @property
    def features(self) -> list[Feature]:
        return [feature for head in self.heads for feature in head.features]

    @property
    def needs_signature(self) -> bool:
        return any(feature.in_graph_only for feature in self.features)

    @property
    def functions(self) -> list[str]:
        """For `preprocessing_function_names`."""
        return sorted({_function_of(feature) for feature in self.features} - {""})


def outline_config(table: Table) -> Outline:
    """Raises NoDraft where no output's label can be told."""
    outputs = _distinct_outputs(table)
    if not outputs:
        raise NoDraft("the model returns no numbers", "return its scores from the signature, or write an `eval_config`")
    choices = choose_labels({output: without_other_forms(list_candidates(output, table)) for output in outputs})
    doubts = [choice.doubt for choice in choices.values() if choice.label and choice.doubt]
    unlabelled = {output: choice.doubt for output, choice in choices.items() if choice.doubt and not choice.label}
    if len(unlabelled) == len(outputs):
        raise NoDraft(*next(iter(unlabelled.values())))
    for output, reason in unlabelled.items():
        doubts.append(Doubt(f"the draft doesn't score `{output.name}`: {reason.headline}", reason.help))

    labels = frozenset().union(*(choice.label.sources for choice in choices.values() if choice.label))
    heads = tuple(_head(output, choice, table, labels) for output, choice in choices.items() if choice.label)
    doubts += [doubt for head in heads for doubt in head.doubts]
    outline = Outline(table=table, heads=heads, doubts=tuple(doubts))
    _refuse_hidden_features(outline)
    return outline


def _head(output: Output, choice: Choice, table: Table, labels: frozenset[str]) -> Head:
    label = choice.label
    assert label is not None and label.pairing is not None
    weighting = choose_weight(label.pairing, output, table, labels)
    return Head(
        output=output,
        task=label.pairing.task,
        label=label,
        others=choice.others,
        weighting=weighting,
        metrics=choose_metrics(label.pairing, output, label.feature, weighting.weight),
        doubts=tuple(filter(None, (weighting.doubt, doubt_logits(label.pairing, output)))),
    )


def _distinct_outputs(table: Table) -> list[Output]:
    """Where a head returns logits or class ids beside its probabilities, only these are scored."""
    kept: list[Output] = []
    for output in sorted(table.outputs, key=lambda each: (each.holds_decisions, not each.profile.is_probabilities)):
        is_restated = any(_restates(output, other) for other in kept)
        is_key = bool(kept) and _hands_on_a_key(output, table)
        if not is_restated and not is_key:
            kept.append(output)
    return kept


def _hands_on_a_key(output: Output, table: Table) -> bool:
    """A signature may return an example's id beside its prediction."""
    inputs = (feature.column.values.ravel() for feature in table.raw_inputs)
    return output.holds_decisions and any(np.array_equal(output.scores.ravel(), values) for values in inputs)


def _restates(output: Output, other: Output) -> bool:
    scores = other.scores.astype(np.float64)
    if output.holds_decisions:
        cut = 0.5 if other.profile.is_probabilities else 0
        return any(_are_same(output.scores, decisions) for decisions in (scores > cut, scores.argmax(axis=-1)))
    # The labels only say whether the logits are those of a softmax or of sigmoids.
    labels = (np.eye(output.width)[:1], np.ones((1, output.width)))
    logits = output.scores.astype(np.float64)
    forms = [logits, *(as_probabilities(logits, each) for each in labels)]
    parts = (scores, scores[..., -1], scores.max(axis=-1))  # all classes, the positive one, or the winner
    return any(_are_same(form, part) for form in forms for part in parts)


def _are_same(one: np.ndarray, other: np.ndarray) -> bool:
    slack = _SAME_SCORE * min(1, np.abs(other).max())  # or all tiny numbers would be the same
    return one.size == other.size and np.allclose(one.ravel(), other.ravel(), atol=slack)


def _function_of(feature: Feature) -> str:
    return SIGNATURE if feature.in_graph_only else feature.function


def _refuse_hidden_features(outline: Outline) -> None:
    """The Evaluator takes a function's output in place of a raw feature of the same name."""
    raw = {feature.key: feature for feature in outline.features if not feature.function}
    for made in outline.table.features:
        is_called = made.key in raw and _function_of(made) in outline.functions
        if is_called and not np.array_equal(made.column.values.ravel(), raw[made.key].column.values.ravel()):
            raise NoDraft(
                f"the config needs the raw feature `{made.key}`, and {made.described} would hide it",
                "return that under another name, or write an `eval_config`",
            )
