"""Small helpers for the text of messages."""

import difflib
from collections.abc import Iterable, Sequence


def printable(text: str | bytes) -> str:
    """Spells out control characters and invalid UTF-8, so that no terminal or parser acts on them."""
    if isinstance(text, bytes):
        text = text.decode("utf-8", "backslashreplace")
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 3] + "..."


def names(items: Iterable[object], limit: int = 8) -> str:
    """`a`, `b` and 3 more."""
    quoted = [f"`{clip(str(item), 80)}`" for item in items]
    if len(quoted) > limit:
        quoted[limit:] = [f"{len(quoted) - limit} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]])) or "none"


def nearest(word: str, known: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """The known words that are spelled most like `word`, whatever the case; several only in a tie."""
    scores = {name: difflib.SequenceMatcher(None, word.lower(), name.lower()).ratio() for name in known}
    best = max(scores.values(), default=0)
    return sorted(name for name, score in scores.items() if score == best and score >= cutoff)


def did_you_mean(word: str, known: Iterable[str], otherwise: str) -> str:
    close = nearest(word, known)
    return f"did you mean {' or '.join(f'`{name}`' for name in close[:3])}?" if close else otherwise


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def batch_shape(row_shape: Sequence[int | None]) -> str:
    """[batch, 3] for rows of shape (3,)."""
    return "[" + ", ".join(["batch", *("?" if size is None else str(size) for size in row_shape)]) + "]"
