"""Small helpers for the text of messages."""

import datetime
import difflib
import math
import re
from collections.abc import Iterable, Sequence

_ELLIPSIS = "..."
_MAX_NAME_LENGTH = 80  # a name may be a user's label, of any length
_MAX_NAMES = 8  # a longer list hides the sentence around it
_MAX_GUESSES = 3  # more are no longer a hint
_WHOLE_SCORES = 1000  # from here on, four digits leave none for a fraction
_MIN_SIMILARITY = 0.6  # difflib's own cutoff for a close match


def printable(text: str | bytes) -> str:
    """Spells out control characters and invalid UTF-8, so that no terminal or parser acts on them."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "backslashreplace")
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def clip(text: str, limit: int) -> str:
    """The text in at most `limit` characters, ending in dots if it was cut."""
    if len(text) <= limit:
        return text
    return text[: limit - len(_ELLIPSIS)] + _ELLIPSIS


def names(items: Iterable[object], limit: int = _MAX_NAMES) -> str:
    """`a`, `b` and 3 more."""
    quoted = [f"`{clip(str(item), _MAX_NAME_LENGTH)}`" for item in items]
    if not quoted:
        return "none"
    if len(quoted) > limit:
        quoted = [*quoted[:limit], f"{len(quoted) - limit} more"]
    *others, last = quoted
    return f"{', '.join(others)} and {last}" if others else last


def nearest(word: str, known: Iterable[str], cutoff: float = _MIN_SIMILARITY) -> list[str]:
    """The known words that are spelled most like `word`, whatever the case; several only in a tie."""
    scores = {name: difflib.SequenceMatcher(None, word.lower(), name.lower()).ratio() for name in known}
    best = max(scores.values(), default=0)
    return sorted(name for name, score in scores.items() if score == best and score >= cutoff)


def words_in(name: str) -> set[str]:
    """The words of a name such as `input_mask` or `inputMask`, in lower case."""
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    """A question that offers the nearest known words, or `otherwise` where none is near."""
    guesses = [f"`{name}`" for name in nearest(word, known)[:_MAX_GUESSES]]
    return f"did you mean {' or '.join(guesses)}?" if guesses else otherwise


def count(number: int, noun: str) -> str:
    """1 row, or 1,000 rows."""
    ending = "" if number == 1 else "s"
    return f"{number:,} {noun}{ending}"


def score(number: float) -> str:
    """0.9991 or 12,346: enough digits to tell a rare class from none."""
    if math.isnan(number):
        return "NaN"
    return f"{number:,.0f}" if abs(number) >= _WHOLE_SCORES else f"{number:.4g}"


def now() -> str:
    """2027-01-04T14:40:37Z"""
    return datetime.datetime.now(datetime.timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def batch_shape(row_shape: Sequence[int | None]) -> str:
    """[batch, 3] for rows of shape (3,)."""
    sizes = ["?" if size is None else str(size) for size in row_shape]
    return f"[{', '.join(['batch', *sizes])}]"
