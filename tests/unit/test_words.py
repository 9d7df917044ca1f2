"""The helpers that word messages."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfx_dtype_guard import words


@pytest.mark.parametrize(
    ("text", "shown"),
    [("Adélie 🐧", "Adélie 🐧"), ("a\nb", r"a\nb"), ("\x1b[31m", r"\x1b[31m"), (b"caf\xc3\xa9\xff", r"café\xff")],
)
def test_printable_spells_out_only_what_cannot_be_printed(text, shown):
    assert words.printable(text) == shown


@given(st.text() | st.binary())
def test_any_text_becomes_printable(text):
    assert words.printable(text).isprintable()


@pytest.mark.parametrize(("text", "clipped"), [("abcdef", "abcdef"), ("abcdefg", "abc...")])
def test_clip_counts_its_dots_in_the_limit(text, clipped):
    assert words.clip(text, 6) == clipped


@pytest.mark.parametrize(
    ("items", "listed"),
    [
        ("", "none"),
        ("a", "`a`"),
        ("ab", "`a` and `b`"),
        ("abc", "`a`, `b` and `c`"),
        ("abcde", "`a`, `b`, `c` and 2 more"),
    ],
)
def test_names_reads_as_a_sentence(items, listed):
    assert words.names(items, limit=3) == listed


def test_names_clips_a_long_name():
    assert words.names(["x" * 500]) == f"`{'x' * 77}...`"


@pytest.mark.parametrize(
    ("word", "advice"),
    [
        ("lable", "did you mean `label`?"),
        ("LABEL", "did you mean `label`?"),
        ("tag", "did you mean `tag1` or `tag2`?"),
        ("weight", "no idea"),
    ],
)
def test_did_you_mean_offers_only_the_nearest(word, advice):
    assert words.did_you_mean(word, ["tag2", "tag1", "label", "labels_id"], "no idea") == advice


def test_nothing_is_near_in_an_empty_list():
    assert words.nearest("label", []) == []


@pytest.mark.parametrize(("number", "counted"), [(0, "0 rows"), (1, "1 row"), (1200, "1,200 rows")])
def test_count(number, counted):
    assert words.count(number, "row") == counted


@pytest.mark.parametrize(("row_shape", "shown"), [((), "[batch]"), ((None, 3), "[batch, ?, 3]")])
def test_batch_shape(row_shape, shown):
    assert words.batch_shape(row_shape) == shown
