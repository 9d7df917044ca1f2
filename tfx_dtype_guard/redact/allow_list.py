"""Keeps of a text only what is known to be no data.

The text is first cut at each phrase of the program's. What lies between two phrases stays only if all of it is known.
A single known word inside a user's sentence therefore goes with that sentence.
"""

import re
from dataclasses import dataclass
from functools import cached_property

_LEFT_OUT = "…"
_MIN_PHRASE_WORDS = 2  # one word, such as "in", turns up in the data by chance

_PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+#.\d]*[a-z]")
_WORD = re.compile(r"[^\W\d]\w*")
_TOKEN = re.compile(r"[^\s,:;=()\[\]<>'\"`]+")  # all that is not the punctuation around a name
_LEADING_NAME = re.compile(r"[\s:]*(?:(['\"`])(?P<quoted>[^'\"`]+)\1|(?P<bare>[\w/.-]+)[:=])")
_EMPTY_VALUE = re.compile(r"''|(?<=:)[ .]*$")
_SHAPE = re.compile(r"[\[(][\w?, ]*[\])]")
_ABOUT_SHAPES = re.compile(r"shape", re.IGNORECASE)
_OPEN_SIZES = frozenset({"None", "?", "1"})  # a failing row is tried alone, so 1 is the size of its batch
_TYPE = re.compile(
    r"(tf\.|numpy\.|DT_)?(u?int(8|16|32|64)?|b?float(16|32|64)?|double|half|bool|string|str|bytes|object|dtype"
    r"|list|tuple|dict|NoneType|ndarray|(Eager|Sparse|Ragged)?Tensor(Value)?|VarLenTensorValue)",
    re.IGNORECASE,
)


@dataclass(frozen=True, kw_only=True)
class AllowList:
    """What may be shown of a text."""

    templates: frozenset[str]  # the names, and the program's wording, with {} or %s where it fills something in
    names: frozenset[str]  # also the sizes of axes, which count only inside a shape

    def filter(self, text: str) -> str:
        """The text, with "…" for each part that is not allowed."""
        about_shapes = bool(_ABOUT_SHAPES.search(text))
        parts = []
        position = 0
        for start, end in self._find_phrases(text):
            parts.append(self._filter_gap(text[position:start], about_shapes))
            parts.append(text[start:end])
            position = end
        parts.append(self._filter_gap(text[position:], about_shapes))
        return _tidy("".join(parts))

    def _find_phrases(self, text: str) -> list[tuple[int, int]]:
        """Where the program's wording starts and ends. Phrases that overlap are joined."""
        lines = {line for template in self.templates for line in template.splitlines()}
        spans: list[tuple[int, int]] = []
        for start, end in sorted(span for line in lines for span in _match_template(line, text)):
            if spans and start <= spans[-1][1]:
                start, earlier_end = spans.pop()
                end = max(end, earlier_end)
            spans.append((start, end))
        return spans

    def _filter_gap(self, gap: str, about_shapes: bool) -> str:
        rest = _SHAPE.sub(self._drop_known_shape, gap) if about_shapes else gap
        if self._is_word(rest.strip(" .:'\"`")) or all(self._is_word(token) for token in _TOKEN.findall(rest)):
            return gap
        leading = _LEADING_NAME.match(gap)
        if leading and (leading["quoted"] or leading["bare"]) in self.names:
            return f"{leading[0]} {_LEFT_OUT} "
        colon = ":" if gap.startswith(":") else ""
        return f"{colon} {_LEFT_OUT} "

    def _drop_known_shape(self, shape: re.Match[str]) -> str:
        sizes = set(_TOKEN.findall(shape[0]))
        return "" if sizes <= self.names | _OPEN_SIZES else shape[0]

    def _is_word(self, token: str) -> bool:
        token = token.rstrip(".")
        return not token or token in self._words or bool(_TYPE.fullmatch(token))

    @cached_property
    def _words(self) -> frozenset[str]:
        """The names and constants as wholes, such as a dict's key. A number is never one."""
        return frozenset(word.strip() for word in self.templates if _WORD.search(word))


def _tidy(text: str) -> str:
    """An empty value also becomes "…", so that its row fails with the same words as the others."""
    text = _EMPTY_VALUE.sub(f" {_LEFT_OUT} ", text)
    return " ".join(text.split()).replace(f"{_LEFT_OUT} ,", f"{_LEFT_OUT},")


def _match_template(template: str, text: str) -> list[tuple[int, int]]:
    """Where the template's fixed parts are in the text. Nowhere, unless all are there, and in their order."""
    fragments = [fragment.strip() for fragment in _PLACEHOLDER.split(template)]
    fragments = [fragment for fragment in fragments if _WORD.search(fragment)]
    spans = []
    position = 0
    for fragment in fragments:
        start = _find_whole_words(fragment, text, position)
        if start is None:
            return []
        position = start + len(fragment)
        spans.append((start, position))

    word_count = sum(len(fragment.split()) for fragment in fragments)
    opens_the_text = bool(spans) and spans[0][0] == 0 and not template.isidentifier()
    return spans if word_count >= _MIN_PHRASE_WORDS or opens_the_text else []


def _find_whole_words(fragment: str, text: str, position: int) -> int | None:
    if fragment not in text:  # most are not, and this is far quicker than a pattern
        return None
    before = r"(?<!\w)" if fragment[0].isalnum() else ""
    after = r"(?!\w)" if fragment[-1].isalnum() else ""
    match = re.compile(before + re.escape(fragment) + after).search(text, position)
    return match.start() if match else None
