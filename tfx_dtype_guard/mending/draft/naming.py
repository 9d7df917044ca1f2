"""What a name says of a column or a function. Unlike a correlation, it says the same for a good model and a bad one."""

from enum import IntEnum

from tfx_dtype_guard.profiling.flattery import LABEL_WORDS, PREDICTION_WORDS
from tfx_dtype_guard.profiling.padding import MASK_WORDS
from tfx_dtype_guard.words import words_in

_LABEL_WORDS = LABEL_WORDS | {"targets"}
_LABEL_AFFIXES = frozenset({"xf", "transformed", "raw", "id", "ids", "index", "true", "ground", "class"})
_SCORE_WORDS = frozenset(
    {"decision", "estimate", "forecast", "logit", "logits", "model", "output", "outputs"}
    | {"prob", "proba", "probabilities", "probability", "probs", "score", "scores"}
)
_OUTPUT_AFFIXES = _SCORE_WORDS | PREDICTION_WORDS | {"out", "head"}
_WEIGHT_WORDS = frozenset({"weight", "weights"})
_WEIGHED = frozenset({"example", "sample", "instance", "row", "loss", "label", "class"})
_PREPROCESSING_WORDS = frozenset({"transform", "transformed", "preprocess", "preprocessing", "tft", "label", "labels"})


class Sign(IntEnum):
    """What speaks for a column as the label, whatever the model predicts. The stronger sign wins."""

    NONE = 0
    TRANSFORMED = 1  # the TransformGraph hands it to the Trainer, and the model doesn't read it
    HINT = 2  # `old_label`
    LABEL = 3  # `label_xf`
    OUTPUT = 4  # `price`, for the output `price_output`


def sign_of_name(key: str, output: str) -> Sign:
    words = words_in(key)
    subject = words - _LABEL_AFFIXES - _LABEL_WORDS
    if subject and subject == words_in(output) - _OUTPUT_AFFIXES - _LABEL_AFFIXES:
        return Sign.OUTPUT
    if words & _LABEL_WORDS:
        return Sign.HINT if subject else Sign.LABEL
    return Sign.NONE


def is_no_label(key: str) -> bool:
    """Whether the name says that it holds some model's predictions, or weights."""
    words = words_in(key)
    return bool(words & PREDICTION_WORDS or (words & _WEIGHT_WORDS and words & _WEIGHED))


def names_a_score(key: str) -> bool:
    return bool(words_in(key) & _SCORE_WORDS)


def names_a_mask(key: str) -> bool:
    return bool(words_in(key) & MASK_WORDS)


def names_a_weight(key: str, output: str) -> bool:
    """`sample_weight` does, and so does `price_weight` for the output `price`. `body_weight` doesn't."""
    words = words_in(key)
    return bool(words & _WEIGHT_WORDS) and words <= _WEIGHT_WORDS | _WEIGHED | _LABEL_AFFIXES | words_in(output)


def preprocesses(function: str) -> bool:
    return bool(words_in(function) & _PREPROCESSING_WORDS)
