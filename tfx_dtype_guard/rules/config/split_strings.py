"""A string in place of a list"""

from collections.abc import Iterator, Set
from dataclasses import replace

from tfx_dtype_guard.evidence.examples import ExamplesInfo
from tfx_dtype_guard.evidence.models import ModelInfo, Models
from tfx_dtype_guard.evidence.plan import Letters, Plan
from tfx_dtype_guard.evidence.scan import Scan
from tfx_dtype_guard.rules.core.edits import setting
from tfx_dtype_guard.rules.core.facts import config_fact
from tfx_dtype_guard.rules.core.problem import Problem
from tfx_dtype_guard.rules.core.rule import rule

_SHORT_WORD = 3  # fewer names could well be `f` and `g`, and as many `r`, `g` and `b`
_MOST_AXES = 4  # single letters name the axes of a box or a colour: `x`, `y`, `w` and `h`
_VOWELS = frozenset("aeiou")
_FUNCTIONS = "preprocessing_function_names"

_SLICE_EFFECTS = ("slice-key-not-found", "empty-slice", "threshold-slice-not-computed")
_OUTPUT_EFFECTS = (
    "output-not-found",
    "output-without-weight",
    "prediction-not-found",
    "label-key-unset",
    "label-not-found",
    "metric-crashes",
    "threshold-without-metric",
)


@rule("split-function-name", proved_by_sample=True)
def split_function_name(plan: Plan, models: Models | None) -> Iterator[Problem]:
    """`preprocessing_function_names` was given a string, and became one name for each letter.

    The field is a list, and protobuf takes a string for a list of its characters. The Evaluator then fails with
    "t not found in model signatures".

    Bad: `preprocessing_function_names="tft_layer"`
    Good: `preprocessing_function_names=["tft_layer"]`
    """
    for model_plan in plan.models:
        letters = next((letters for letters in plan.letters if letters.path == (*model_plan.path, _FUNCTIONS)), None)
        if letters is None:
            continue
        model = (models or {}).get(model_plan.name, ModelInfo())
        if models is not None and not model.missing_functions:
            continue  # the model does have a function for each letter
        if _were_one_name(letters, set(model.functions)):
            yield replace(_problem(letters), model=model_plan.role, step="function", explains=("function-not-found",))


@rule("split-string", proved_by_sample=True)
def split_string(
    plan: Plan, examples: ExamplesInfo | None, models: Models | None, scan: Scan | None
) -> Iterator[Problem]:
    """A list of names, such as `feature_keys` or `output_names`, was given a string, and holds its letters.

    Protobuf takes a string for a list of its characters. The Evaluator then drops the slices without a word, or fails
    to find the outputs or the models. Before training, up to four different letters are only a warning.

    Bad: `SlicingSpec(feature_keys="region")`
    Good: `SlicingSpec(feature_keys=["region"])`
    """
    for letters in plan.letters:
        problem = _problem(letters) if examples else _guessed_problem(letters)
        if letters.field == "feature_keys":
            if _were_one_name(letters, _known_features(examples, models)):
                yield replace(problem, explains=_SLICE_EFFECTS)
        elif letters.field == "output_names":
            if _were_one_name(letters, _known_outputs(plan, models, scan)):
                for model_plan in plan.models:
                    yield replace(problem, model=model_plan.role, explains=_OUTPUT_EFFECTS)
        elif letters.field != _FUNCTIONS and _were_one_name(letters, {model.name for model in plan.models}):
            yield _problem(letters)


def _known_features(examples: ExamplesInfo | None, models: Models | None) -> set[str]:
    transformed = {name for model in (models or {}).values() for name in model.transformed}
    return transformed.union(examples.features if examples else ())


def _known_outputs(plan: Plan, models: Models | None, scan: Scan | None) -> set[str]:
    known = {output for model_plan in plan.models for output in model_plan.keys_by_output("label")}
    for model in (models or {}).values():
        known.update(*model.signatures.values())
    if scan is not None:
        known.update(key.output for key, profile in scan.outputs.items() if profile.prediction)
    return known


def _were_one_name(letters: Letters, known_names: Set[str]) -> bool:
    """The names that exist decide it. Before training few are known, and the letters must speak for themselves."""
    if known_names >= set(letters.names):
        return False
    return letters.word in known_names or _looks_like_a_word(letters.word)


def _looks_like_a_word(word: str) -> bool:
    codes = sorted(map(ord, word))
    is_run = codes == list(range(codes[0], codes[0] + len(codes)))  # such as x, y and z
    if is_run or len(word) < _SHORT_WORD:
        return False
    return len(word) > _SHORT_WORD or not _VOWELS.isdisjoint(word.lower())


def _guessed_problem(letters: Letters) -> Problem:
    """Before training, where nothing shows which names exist."""
    could_be_names = len(set(letters.names)) == len(letters.names) <= _MOST_AXES
    if could_be_names:
        return replace(_problem(letters), severity="warning", notes=("that is, unless each letter is a name",))
    return _problem(letters)


def _problem(letters: Letters) -> Problem:
    field, word = letters.field, letters.word
    return Problem(
        headline=f"`{field}` was given the string `{word}`, and holds its {len(word)} letters",
        help=f'pass a list: {field}=["{word}"]',
        facts=config_fact(letters.path),
        edits=(setting(letters.path, [word]),),
    )
