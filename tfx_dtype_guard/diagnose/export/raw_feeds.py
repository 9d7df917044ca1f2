"""Finds a signature that feeds the model a raw feature in place of its transformed one.

The graph shows the suspects: raw features that reach the model, while a feature that Transform makes of them doesn't.
A model may want them raw, so the signature is run again with the transformed values, and the labels judge.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tfx_dtype_guard.diagnose.export.candidate import Candidate
from tfx_dtype_guard.diagnose.export.flat_signature import FlatSignature, Use, flatten_signature
from tfx_dtype_guard.diagnose.export.rewiring import RewiredSignature
from tfx_dtype_guard.diagnose.export.transformation import Transformation
from tfx_dtype_guard.evaluator.tensors import flat_values
from tfx_dtype_guard.evidence.export import RawFeed
from tfx_dtype_guard.evidence.models import SERVING
from tfx_dtype_guard.profiling.compare import difference, differs_much
from tfx_dtype_guard.profiling.fit import FitChange

# The ops of layers with weights. A model that preprocesses a feature itself reads it with others first.
_WEIGHING_OPS = frozenset({"MatMul", "BatchMatMulV2", "Einsum", "Conv2D", "ResourceGather"})
_MAX_TRIED_ALONE = 12  # each takes a few passes over the sample; the other suspects are tried together

_Choice = Mapping[str, str]  # for some raw features, the transformed one to feed in its place


@dataclass(frozen=True, kw_only=True)
class _Suspect:
    """A raw feature that the model reads."""

    uses: Sequence[Use]
    unused: Mapping[str, np.ndarray]  # the features that Transform makes of it, and the model doesn't read
    meets_weights: bool  # with no preprocessing of the model's own before them
    may_be_wanted: bool  # Transform's output has these same values, or this same name


def find_raw_feed(candidate: Candidate) -> RawFeed | None:
    """Looks at the signature that the Evaluator calls, and at serving_default."""
    transformation = candidate.transformation
    if transformation is None or candidate.stage.sign:
        return None
    for function in dict.fromkeys([candidate.info.predicts_with, SERVING]):
        if function not in candidate.info.signatures:
            continue
        signature = flatten_signature(candidate.sample.model.loaded.signatures[function])
        suspects = dict(_find_suspects(candidate, transformation, function, signature))
        if suspects and (feed := _Trial(candidate, function, signature, suspects).judge()):
            return feed
    return None


def _find_suspects(
    candidate: Candidate, transformation: Transformation, function: str, signature: FlatSignature
) -> Iterator[tuple[str, _Suspect]]:
    uses: defaultdict[str, list[Use]] = defaultdict(list)
    for name, edge in signature.list_features():
        if name in transformation.inputs and (places := signature.find_uses(edge)):
            uses[name] += places
    unread = [key for key in transformation.positions if not transformation.find_uses(signature, key)]
    if not uses or candidate.labels.issuperset(unread):
        return

    # A signature that never calls Transform, and reads names that Transform writes, may be meant for its output.
    skips_transform = not transformation.find_calls(signature)
    has_another_for_raw = candidate.info.predicts_with in candidate.info.signatures.keys() - {function}
    versions = _find_versions(candidate, transformation)
    for name, raw in candidate.sample.raw_values(uses).items():
        may_take_output = skips_transform and name in transformation.positions
        changed = {key: values for key, values in versions[name].items() if _can_replace(raw, values, candidate)}
        unused = {key: values for key, values in changed.items() if key in unread}
        if not unused or (may_take_output and has_another_for_raw):
            continue
        is_passed_through = any(not differs_much(raw, values) for values in versions[name].values())
        suspect = _Suspect(
            uses=uses[name],
            unused=unused,
            meets_weights=signature.find_first_ops(uses[name]) <= _WEIGHING_OPS,
            may_be_wanted=is_passed_through or may_take_output,
        )
        yield name, suspect


def _find_versions(candidate: Candidate, transformation: Transformation) -> Mapping[str, dict[str, np.ndarray]]:
    """For each raw feature, the outputs that Transform makes of it, floats first."""
    outputs = candidate.sample.outputs(transformation.function)
    sources = candidate.sample.sources(transformation.function)
    keys = (outputs.keys() & sources.keys() & transformation.positions.keys()) - candidate.labels
    versions: defaultdict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for key in sorted(keys, key=lambda key: (not outputs[key].dtype.is_floating, key)):
        # One that is scaled by key has two sources, and only its name tells it from a cross of the two.
        for name in sources[key]:
            if len(sources[key]) == 1 or key.startswith(name):
                versions[name][key] = flat_values(outputs[key])
    return versions


def _can_replace(raw: np.ndarray, values: np.ndarray, candidate: Candidate) -> bool:
    """Where rows lack a feature, the transformed one has a value for each row all the same."""
    fits = (raw.dtype == object) == (values.dtype == object) and values.size in (raw.size, len(candidate.sample.rows))
    return fits and differs_much(raw, values)


class _Trial:
    """Runs one signature with transformed features in the place of its suspects."""

    def __init__(
        self, candidate: Candidate, function: str, signature: FlatSignature, suspects: Mapping[str, _Suspect]
    ) -> None:
        self._candidate = candidate
        self._function = function
        self._suspects = suspects
        uses = {name: suspect.uses for name, suspect in suspects.items()}
        self._rewired = RewiredSignature(signature, uses, candidate.sample)
        self._served = self._rewired.score({})
        self._changes: dict[frozenset[tuple[str, str]], FitChange] = {}

    def judge(self) -> RawFeed | None:
        """The labels decide. The graph does only for a model that doesn't follow them as it is served."""
        bare = [name for name, suspect in self._suspects.items() if suspect.meets_weights]
        # One raw feature can drown the gain from mending another, so the search starts from several places.
        starts = [self._choose(names) for names in ((), bare, self._suspects)]
        best = max(map(self._improve, starts), key=self._gain)
        change = self._change(best)
        if change.is_better and self._needs_the_values(best):
            return RawFeed(function=self._function, transformed=best, correlations=change.correlations)

        sure = self._choose(name for name in bare if not self._suspects[name].may_be_wanted)
        if sure and not self._change(sure).followed_labels_before and self._moves_the_scores(sure):
            return RawFeed(function=self._function, transformed=sure)
        return None

    def _choose(self, names: Iterable[str]) -> _Choice:
        return {name: next(iter(self._suspects[name].unused)) for name in names}

    def _improve(self, choice: _Choice) -> _Choice:
        """Gives each of the likeliest suspects in turn the values that fit best."""
        likeliest_first = sorted(self._suspects, key=lambda name: not self._suspects[name].meets_weights)
        for name in likeliest_first[:_MAX_TRIED_ALONE]:
            others = {other: key for other, key in choice.items() if other != name}
            options = [others, *({**others, name: key} for key in self._suspects[name].unused)]
            choice = max(options, key=self._gain)
        return choice

    def _needs_the_values(self, choice: _Choice) -> bool:
        """A model's own preprocessing flattens transformed values, and a bad model may gain from just that."""
        if any(self._suspects[name].meets_weights for name in choice):
            return True
        change = self._change(choice)
        strength_gain = change.after.correlation - abs(change.before.correlation)
        if not change.after.is_good and strength_gain < change.correlation_by_chance:
            return False
        values = self._values(choice)
        shuffled = {name: np.random.default_rng(0).permutation(cells) for name, cells in values.items()}
        return self._candidate.compare_fit(self._rewired.score(shuffled), self._rewired.score(values)).is_better

    def _moves_the_scores(self, choice: _Choice) -> bool:
        """It doesn't where Transform only fills in missing values, as the signature does too."""
        scores = self._rewired.score(self._values(choice))
        return any(key not in self._served or difference(scores[key], self._served[key]) for key in scores)

    def _gain(self, choice: _Choice) -> float:
        return self._change(choice).gain

    def _change(self, choice: _Choice) -> FitChange:
        key = frozenset(choice.items())
        if key not in self._changes:
            self._changes[key] = self._candidate.compare_fit(self._served, self._rewired.score(self._values(choice)))
        return self._changes[key]

    def _values(self, choice: _Choice) -> dict[str, np.ndarray]:
        return {name: self._suspects[name].unused[key] for name, key in choice.items()}
